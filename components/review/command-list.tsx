import Link from "next/link";
import type { ReactNode } from "react";
import { PendingMark } from "@/components/ui/pending-mark";
import { RelativeTime } from "@/components/ui/relative-time";
import { Score } from "@/components/ui/score";
import { StateBadge } from "@/components/ui/state-badge";
import { VisibleText } from "@/components/ui/visible-text";
import type { CommandRow } from "@/lib/domain/review/live";

export const ROW_LINK = "flex gap-3 px-4 hover:bg-subtle focus-visible:bg-subtle focus-visible:-outline-offset-2";

export function CommandList({ rows }: { rows: CommandRow[] }): ReactNode {
  return (
    <ul className="divide-y">
      {rows.map((row) => (
        <li key={row.id}>
          <Link href={`/commands/${row.id}`} prefetch={false} className={`${ROW_LINK} h-10 items-center`}>
            <Score score={row.score} />
            <code className="min-w-0 flex-1 truncate text-xs">
              <VisibleText oneLine>{row.command}</VisibleText>
            </code>
            <span className="max-w-56 truncate text-muted text-xs max-md:hidden">
              <VisibleText oneLine>{`${row.place} · ${row.submitter}`}</VisibleText>
            </span>
            <span className="flex shrink-0 justify-end sm:w-26">
              <StateBadge state={row.state} />
            </span>
            <span className="w-14 shrink-0 text-right text-muted text-xs max-sm:hidden">
              <RelativeTime date={row.createdAt} />
            </span>
            <PendingMark />
          </Link>
        </li>
      ))}
    </ul>
  );
}
