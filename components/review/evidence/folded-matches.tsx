import type { ReactNode } from "react";
import { formatCount, plural } from "@/components/ui/format";
import { VisibleText } from "@/components/ui/visible-text";
import { listOf } from "@/lib/domain/common/wording";
import type { FoldedMatches as Matches } from "@/lib/domain/review/folded";

/** What a filter found among the folded files, and which of them it could not look at. */
export function FoldedMatches({ paths, total, unnamed }: Matches): ReactNode {
  const unsearched = unnamed.reduce((sum, { count }) => sum + count, 0);
  return (
    <>
      <ul>
        {paths.map((path) => (
          <li key={path} className="flex gap-x-3 border-t py-2.5 pr-4 pl-8.5 text-xs first:border-t-0">
            <span className="-mr-1 w-14 shrink-0 font-medium text-muted">Folded</span>
            <span className="wrap-anywhere min-w-0 font-medium font-mono">
              <VisibleText oneLine>{path}</VisibleText>
            </span>
          </li>
        ))}
      </ul>
      {total > paths.length && (
        <p className="border-t px-4 py-3 text-muted">
          {formatCount(total - paths.length)} more folded files match. Type more of the path to see them.
        </p>
      )}
      {unsearched > 0 && (
        <p className="wrap-anywhere px-4 py-3 text-muted">
          <VisibleText oneLine>
            {`The report counts ${plural(unsearched, "file")} in ${listOf(unnamed.map(({ path }) => path))} without naming them, so the filter cannot tell whether they match.`}
          </VisibleText>
        </p>
      )}
    </>
  );
}
