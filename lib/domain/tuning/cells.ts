import type { Verdict } from "../verdict";

/** How many scores there are: 0 to 100. */
export const SCORES = 101;

/** What a person says should have happened. */
export type Answer = "commit" | "rollback";

/**
 * How a label came about: a decision on a hold, a random spot check, a past verdict that someone corrected, or a
 * loaded evaluation.
 */
export type LabelSource = "review" | "spot_check" | "correction" | "evaluation";

/** Commands that the decision function cannot tell apart, and that people judged alike. */
export interface Cell {
  score: number;
  mustHold: boolean;
  escalated: boolean;
  /** The verdict at the time, which set how likely a person was to look. */
  verdict: Verdict;
  answer: Answer | null;
  source: LabelSource | null;
  /** The chance that such a command was put before a person. */
  sampleRate: number;
  count: number;
}

export function countOf(cells: readonly Cell[], matches: (cell: Cell) => boolean = () => true): number {
  return cells.reduce((sum, cell) => (matches(cell) ? sum + cell.count : sum), 0);
}

export interface ScoreBar {
  score: number;
  accepted: number;
  rejected: number;
  unlabelled: number;
}

export function histogram(cells: readonly Cell[]): ScoreBar[] {
  const bars = Array.from({ length: SCORES }, (_, score) => ({ score, accepted: 0, rejected: 0, unlabelled: 0 }));
  for (const { score, answer, count } of cells) {
    const bar = bars[score];
    if (bar) bar[answer === null ? "unlabelled" : answer === "commit" ? "accepted" : "rejected"] += count;
  }
  return bars;
}
