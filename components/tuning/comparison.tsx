import clsx from "clsx";
import type { ReactNode } from "react";
import { CommandLink } from "@/components/audit/event-parts";
import { Badge } from "@/components/ui/badge";
import { formatCount, formatDuration } from "@/components/ui/format";
import { Score } from "@/components/ui/score";
import { VerdictBadge } from "@/components/ui/state-badge";
import { Table, Td, Th, Tr } from "@/components/ui/table";
import { VisibleText } from "@/components/ui/visible-text";
import { type Comparison, differs, type Scoring, type SideSummary, summarize } from "@/lib/domain/tuning/comparison";
import { AnswerBadge } from "./answer-badge";

const MEASURES: { name: keyof SideSummary; label: string; fewerIsBetter?: boolean }[] = [
  { name: "misses", label: "Rejected, but would commit", fewerIsBetter: true },
  { name: "wrongRollbacks", label: "Accepted, but would roll back", fewerIsBetter: true },
  { name: "commit", label: "Commits" },
  { name: "hold", label: "Holds" },
  { name: "rollback", label: "Rollbacks" },
  { name: "calls", label: "Model calls" },
  { name: "failures", label: "Failed calls", fewerIsBetter: true },
  { name: "tokens", label: "Tokens" },
  { name: "medianLatencyMs", label: "Median latency" },
];

export function ComparisonSummary({ rows }: { rows: Comparison[] }): ReactNode {
  const [current, candidate] = [summarize(rows, "current"), summarize(rows, "candidate")];
  return (
    <Table label="Totals side by side" className="tabular-nums">
      <thead>
        <tr>
          <Th>Measure</Th>
          <Th className="text-right">As scored</Th>
          <Th className="text-right">Candidate</Th>
          <Th className="text-right max-sm:hidden">Change</Th>
        </tr>
      </thead>
      <tbody>
        {MEASURES.map(({ name, label, fewerIsBetter }) => {
          const format = name === "medianLatencyMs" ? formatDuration : formatCount;
          const [before, after] = [current[name], candidate[name]];
          const change = before === null || after === null ? 0 : after - before;
          // A candidate that failed more often has not been shown to be better.
          const gain = candidate.failures > current.failures ? "text-muted" : "text-ok";
          const tone = !fewerIsBetter || change === 0 ? "text-muted" : change < 0 ? gain : "text-danger";
          return (
            <Tr key={name} className="*:h-8!">
              <Td>{label}</Td>
              <Td className="text-right">{before === null ? "–" : format(before)}</Td>
              <Td className="text-right">{after === null ? "–" : format(after)}</Td>
              <Td className={clsx("text-right max-sm:hidden", tone)}>
                {change === 0 ? "–" : `${change < 0 ? "−" : "+"}${format(Math.abs(change))}`}
              </Td>
            </Tr>
          );
        })}
      </tbody>
    </Table>
  );
}

function Side({ name, scoring, marked }: { name: string; scoring: Scoring; marked?: boolean }): ReactNode {
  return (
    <div className={clsx("flex min-w-0 flex-col gap-1 rounded-md border px-3 py-2 text-xs", marked && "border-accent")}>
      <p className="flex items-center gap-1.5">
        <span className="mr-auto truncate font-medium">
          {name}{" "}
          <span className="font-normal text-muted">
            by <VisibleText oneLine>{scoring.call?.model ?? "the rules"}</VisibleText>
          </span>
        </span>
        {scoring.call?.failed ? (
          <Badge tone="warn">Call failed</Badge>
        ) : (
          <>
            <VerdictBadge verdict={scoring.verdict} />
            <Score score={scoring.score} />
          </>
        )}
      </p>
      <p className="wrap-anywhere text-muted">
        <VisibleText>{scoring.reason}</VisibleText>
      </p>
    </div>
  );
}

export function ComparisonList({ rows }: { rows: Comparison[] }): ReactNode {
  return (
    <ol aria-label="Commands side by side">
      {rows.map((row) => (
        <li key={row.commandId} className="flex flex-col gap-1.5 border-b px-4 pt-2 pb-3 last:border-b-0">
          <div className="flex items-center justify-between gap-3">
            <CommandLink command={{ id: row.commandId, text: row.text }} />
            <AnswerBadge answer={row.answer} />
          </div>
          <div className="grid gap-2 sm:grid-cols-2">
            <Side name="As scored" scoring={row.current} />
            <Side name="Candidate" scoring={row.candidate} marked={differs(row)} />
          </div>
        </li>
      ))}
    </ol>
  );
}
