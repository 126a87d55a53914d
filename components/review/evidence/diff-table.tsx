"use client";

import clsx from "clsx";
import { memo, type ReactNode, useMemo, useState } from "react";
import { plural } from "@/components/ui/format";
import { type DiffLine, parseDiff, type SplitRow, splitRows } from "@/lib/domain/review/diff";
import { highlightLine, languageOf, sliceTokens } from "./highlight";
import { MoreButton } from "./more-button";
import { Tokens } from "./tokens";

export type DiffLayout = "unified" | "split";

const FIRST_ROWS = 120;
const MORE_ROWS = 1000;

const LOOK = {
  added: { row: "bg-ok-soft", edit: "bg-ok-fill/25", sign: "+" },
  removed: { row: "bg-danger-soft", edit: "bg-danger-fill/25", sign: "−" },
  context: { row: "", edit: "", sign: "" },
  note: { row: "bg-subtle text-muted", edit: "", sign: "" },
};

function Code({ line, language }: { line: DiffLine; language: string | undefined }): ReactNode {
  const tokens = highlightLine(line.text, language);
  const [start, end] = line.edit ?? [0, 0];
  return (
    <td className={clsx("wrap-anywhere relative whitespace-pre-wrap pr-3 pl-5", LOOK[line.kind].row)}>
      <span className="absolute left-1.5 select-none text-muted">{LOOK[line.kind].sign}</span>
      <Tokens tokens={sliceTokens(tokens, 0, start)} />
      {start < end && (
        <mark className={clsx("rounded-xs text-ink", LOOK[line.kind].edit)}>
          <Tokens tokens={[{ offset: 0, text: line.text.slice(start, end) }]} />
        </mark>
      )}
      <Tokens tokens={sliceTokens(tokens, end, line.text.length)} />
    </td>
  );
}

function Gutter({ line, side }: { line: DiffLine; side: "oldNumber" | "newNumber" }): ReactNode {
  return (
    <td className={clsx("select-none pr-2 text-right align-top text-muted", LOOK[line.kind].row)}>{line[side]}</td>
  );
}

function Cells({ row, layout, language }: { row: SplitRow; layout: DiffLayout; language?: string }): ReactNode {
  const [left, right] = row;
  if (left?.kind === "note") {
    return (
      <td colSpan={layout === "split" ? 4 : 3} className={clsx("wrap-anywhere px-4 py-0.5", LOOK.note.row)}>
        <Tokens tokens={highlightLine(left.text, undefined)} />
      </td>
    );
  }
  const blank = <td colSpan={2} className="bg-subtle" />;
  return (
    <>
      {left ? <Gutter line={left} side="oldNumber" /> : blank}
      {left && layout === "split" && <Code line={left} language={language} />}
      {right ? <Gutter line={right} side="newNumber" /> : blank}
      {right && <Code line={right} language={language} />}
    </>
  );
}

interface DiffTableProps {
  path: string;
  diff: string;
  layout: DiffLayout;
}

export const DiffTable = memo(function DiffTable({ path, diff, layout }: DiffTableProps): ReactNode {
  const [shown, setShown] = useState(FIRST_ROWS);
  const rows = useMemo((): SplitRow[] => {
    const lines = parseDiff(diff);
    return layout === "split" ? splitRows(lines) : lines.map((line) => [line, line]);
  }, [diff, layout]);
  const language = languageOf(path);
  return (
    <>
      <table data-layout={layout} className="w-full table-fixed border-t font-mono text-xs leading-5 [tab-size:4]">
        <colgroup>
          <col className="w-9 sm:w-14" />
          {layout === "split" && <col />}
          <col className="w-9 sm:w-14" />
          <col />
        </colgroup>
        <tbody>
          {rows.slice(0, shown).map((row) => (
            <tr key={(row[0] ?? row[1])?.index}>
              <Cells row={row} layout={layout} language={language} />
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <MoreButton onClick={() => setShown(shown + MORE_ROWS)}>
          Show more of this diff ({plural(rows.length - shown, "line")} left)
        </MoreButton>
      )}
    </>
  );
});
