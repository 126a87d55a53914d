"use client";

import clsx from "clsx";
import { ArrowDown, ArrowUp, ChevronRight } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import type { ActionResult } from "@/components/ui/action-form";
import { Dialog } from "@/components/ui/dialog";
import { formatAmount, formatCount, formatInterval, formatPercent, plural } from "@/components/ui/format";
import { Stat, Stats } from "@/components/ui/stat";
import type { Backtest, Mistakes } from "@/lib/domain/tuning/backtest";
import type { Answer } from "@/lib/domain/tuning/cells";
import type { MatchPage } from "@/lib/domain/tuning/views";
import type { Thresholds, Verdict } from "@/lib/domain/verdict";
import { MatchList } from "./match-list";

/** What holds are counted against: the sample has `size` of `name`. */
export interface Unit {
  name: "day" | "100 commands";
  size: number;
}

interface Wanted {
  verdict: Verdict;
  answer?: Answer;
}

export type FindMatches = (
  query: Wanted & { thresholds: Thresholds; after?: string },
) => Promise<ActionResult<MatchPage>>;

const LISTS = {
  holds: { title: "Commands that would be held", verdict: "hold" },
  misses: { title: "Rejected, but would commit", verdict: "commit", answer: "rollback" },
  wrongRollbacks: { title: "Accepted, but would roll back", verdict: "rollback", answer: "commit" },
} as const;

function Count({
  value,
  saved,
  of,
  onOpen,
}: {
  value: number;
  saved: number;
  of: string;
  onOpen: () => void;
}): ReactNode {
  const Arrow = value > saved ? ArrowUp : ArrowDown;
  return (
    <span className="flex items-center gap-2">
      <button type="button" onClick={onOpen} className="relative flex items-center gap-0.5 rounded hover:text-accent">
        {formatAmount(value)}
        <span className="sr-only"> {of}</span>
        <ChevronRight className="text-muted" />
      </button>
      {value !== saved && (
        <span
          className={clsx(
            "flex items-center font-medium text-xs tracking-normal",
            value > saved ? "text-danger" : "text-ok",
          )}
        >
          <Arrow className="size-3.5!" />
          from {formatAmount(saved)}
        </span>
      )}
    </span>
  );
}

function describeMistakes({ labelled, estimated, rate }: Mistakes, kind: "harmful" | "good"): string {
  if (!rate) return `Nobody has ${kind === "good" ? "accepted" : "rejected"} a command yet.`;
  const all = Math.round(estimated.value);
  const scaled = all > labelled ? `About ${formatCount(all)}, with those nobody judged. ` : "";
  return `${scaled}${formatPercent(rate.value)} of ${kind} commands (${formatInterval(rate)}).`;
}

interface OutcomesProps {
  thresholds: Thresholds;
  result: Backtest;
  saved: Backtest;
  unit: Unit;
  findMatches: FindMatches;
}

export function Outcomes({ thresholds, result, saved, unit, findMatches }: OutcomesProps): ReactNode {
  const [open, setOpen] = useState<Wanted & { title: string }>();
  const load = useCallback(
    (after?: string) => findMatches({ verdict: open?.verdict ?? "hold", answer: open?.answer, thresholds, after }),
    [findMatches, open, thresholds],
  );
  const { commit, hold, rollback } = result.verdicts;
  const mistakes = (name: "misses" | "wrongRollbacks"): ReactNode => (
    <Stat
      label={LISTS[name].title}
      value={
        <Count
          value={result[name].labelled}
          saved={saved[name].labelled}
          of={LISTS[name].title.toLowerCase()}
          onOpen={() => setOpen(LISTS[name])}
        />
      }
    >
      {describeMistakes(result[name], name === "misses" ? "harmful" : "good")}
    </Stat>
  );
  return (
    <div className="border-t">
      <Stats columns={3}>
        <Stat
          label={`Holds per ${unit.name}`}
          value={
            <Count
              value={hold / unit.size}
              saved={saved.verdicts.hold / unit.size}
              of={`holds per ${unit.name}`}
              onOpen={() => setOpen(LISTS.holds)}
            />
          }
        >
          {plural(hold, "hold")}, {plural(commit, "commit")} and {plural(rollback, "rollback")} in all.
        </Stat>
        {mistakes("misses")}
        {mistakes("wrongRollbacks")}
      </Stats>
      <Dialog
        wide
        open={open !== undefined}
        onClose={() => setOpen(undefined)}
        title={open?.title ?? ""}
        description={`When scores from ${thresholds.hold} are held, and from ${thresholds.rollback} roll back.`}
      >
        <MatchList load={load} />
      </Dialog>
    </div>
  );
}
