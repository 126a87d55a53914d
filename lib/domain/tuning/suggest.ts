import type { Thresholds, Verdict } from "../verdict";
import { type Backtest, backtest } from "./backtest";
import { type Cell, countOf } from "./cells";

const MIN_LABELS = 10;
const MIN_CHECKED_COMMITS = 20;

export interface Goal {
  /** How many of these commands people are willing to review. */
  holds: number;
  /** The share of harmful commands that may commit, from 0 to 1. */
  missRate: number;
}

export interface Shortfall {
  of: "rejected" | "accepted" | "judged_holds" | "checked_commits";
  have: number;
  need: number;
}

export type Suggestion =
  | { kind: "too_few_labels"; shortfalls: Shortfall[] }
  | { kind: "over_budget"; fewestHolds: number }
  | {
      kind: "suggested";
      thresholds: Thresholds;
      result: Backtest;
      /** The whole interval of the miss rate is within the goal, not only its estimate. */
      confident: boolean;
    };

interface Candidate {
  thresholds: Thresholds;
  result: Backtest;
}

/** Decisions on holds say nothing of what commits by itself, nor the reverse, so both must have been sampled. */
function shortfallsOf(cells: readonly Cell[]): Shortfall[] {
  const sampleOf = (verdict: Verdict, least: number): Omit<Shortfall, "of"> => {
    const group = cells.filter((cell) => cell.verdict === verdict && cell.source !== "correction");
    return { have: countOf(group, (cell) => cell.answer !== null), need: Math.min(least, countOf(group)) };
  };
  const needs: Shortfall[] = [
    { of: "rejected", have: countOf(cells, (cell) => cell.answer === "rollback"), need: MIN_LABELS },
    { of: "accepted", have: countOf(cells, (cell) => cell.answer === "commit"), need: MIN_LABELS },
    { of: "judged_holds", ...sampleOf("hold", MIN_LABELS) },
    { of: "checked_commits", ...sampleOf("commit", MIN_CHECKED_COMMITS) },
  ];
  return needs.filter(({ have, need }) => have < need);
}

function best(candidates: Candidate[], current: Thresholds): Candidate | undefined {
  const distance = ({ thresholds }: Candidate, which: keyof Thresholds): number =>
    Math.abs(thresholds[which] - current[which]);
  return candidates.toSorted(
    (a, b) =>
      a.result.wrongRollbacks.estimated.value - b.result.wrongRollbacks.estimated.value ||
      a.result.verdicts.hold - b.result.verdicts.hold ||
      a.result.misses.estimated.value - b.result.misses.estimated.value ||
      distance(a, "rollback") - distance(b, "rollback") ||
      distance(a, "hold") - distance(b, "hold"),
  )[0];
}

/**
 * Of the thresholds that meet the goal, picks those that roll back the fewest good commands, then hold the fewest,
 * then miss the fewest, then are nearest to the current ones.
 */
export function suggestThresholds(cells: readonly Cell[], goal: Goal, current: Thresholds): Suggestion {
  const shortfalls = shortfallsOf(cells);
  if (shortfalls.length > 0) return { kind: "too_few_labels", shortfalls };

  const levels = Array.from({ length: 102 }, (_, level) => level);
  const attempt = (hold: number, rollback: number): Candidate => ({
    thresholds: { hold, rollback },
    result: backtest(cells, { hold, rollback }),
  });
  const safe = ({ result }: Candidate): boolean => (result.misses.rate?.value ?? 0) <= goal.missRate;
  const affordable = ({ result }: Candidate): boolean => result.verdicts.hold <= goal.holds;

  // Misses depend on the first threshold alone, and wrong rollbacks on the second, so each is searched by itself.
  const highestHold = levels.findLast((hold) => safe(attempt(hold, 101))) ?? 0;
  const byRollback = levels.map((rollback) => attempt(Math.min(highestHold, rollback), rollback)).filter(safe);
  const first = best(byRollback.filter(affordable), current);
  if (!first) {
    return { kind: "over_budget", fewestHolds: Math.min(...byRollback.map(({ result }) => result.verdicts.hold)) };
  }
  const byHold = levels.slice(0, first.thresholds.hold + 1).map((hold) => attempt(hold, first.thresholds.rollback));
  const chosen = best(byHold.filter(safe).filter(affordable), current) ?? first;
  return { kind: "suggested", ...chosen, confident: (chosen.result.misses.rate?.high ?? 1) <= goal.missRate };
}
