"use client";

import clsx from "clsx";
import { type ReactNode, useState } from "react";
import { Card } from "@/components/ui/card";
import { formatCount, plural } from "@/components/ui/format";
import { VisibleText } from "@/components/ui/visible-text";
import type { ProcessRow } from "@/lib/domain/review/processes";
import { EvidenceItem, EvidenceLink, useEvidenceTarget } from "./evidence-link";
import { MoreButton } from "./more-button";

const SMALL_TREE = 12;
const FIRST_ROWS = 40;
const MAX_INDENT = 10;
const LEVELS = Array.from({ length: MAX_INDENT }, (_, level) => level);

function ProcessItem({ row }: { row: ProcessRow }): ReactNode {
  return (
    <EvidenceItem id={row.id} className="flex px-4">
      {LEVELS.slice(0, row.depth).map((level) => (
        <span key={level} className="ml-1 w-2 shrink-0 border-line-strong border-l sm:w-4" />
      ))}
      <div className="min-w-0 flex-1 py-1">
        <p className={clsx("wrap-anywhere font-mono text-xs leading-5", !row.notable && "text-muted")}>
          <span className="sr-only">Level {row.depth + 1}: </span>
          <span className={row.effects.length > 0 ? "font-medium" : undefined}>
            <VisibleText oneLine>{row.line}</VisibleText>
          </span>
          <span className="ml-3 font-sans text-muted">
            <VisibleText oneLine>{row.executable}</VisibleText>
          </span>
        </p>
        {row.effects.length > 0 && (
          <p className="flex flex-wrap gap-x-4 text-muted text-xs leading-6">
            {row.effects.map(({ id, verb, label }) => (
              <span key={id} className="min-w-0">
                {verb} <EvidenceLink id={id} label={label} />
              </span>
            ))}
            {row.moreEffects > 0 && <span>and {formatCount(row.moreEffects)} more</span>}
          </p>
        )}
      </div>
    </EvidenceItem>
  );
}

export function ProcessSection({ rows, total }: { rows: ProcessRow[]; total: number }): ReactNode {
  const [expanded, setExpanded] = useState(rows.length <= SMALL_TREE);
  const target = useEvidenceTarget();
  const brief = rows.filter((row) => row.notable || row.depth === 0).slice(0, FIRST_ROWS);
  const has = (list: ProcessRow[]): boolean => list.some(({ id }) => id === target?.id);
  if (!expanded && has(rows) && !has(brief)) setExpanded(true);

  const shown = expanded ? rows : brief;
  return (
    <Card id="processes" title="Processes" flush>
      <ul className="py-2">
        {shown.map((row) => (
          <ProcessItem key={row.id} row={row} />
        ))}
      </ul>
      {shown.length < rows.length && (
        <MoreButton onClick={() => setExpanded(true)}>
          Show {plural(rows.length - shown.length, "more process", "more processes")}
        </MoreButton>
      )}
      {expanded && rows.length < total && (
        <p className="border-t px-4 py-2 text-muted text-xs">
          The other {formatCount(total - rows.length)} are in the downloaded report.
        </p>
      )}
    </Card>
  );
}
