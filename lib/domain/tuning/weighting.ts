import type { Verdict } from "../verdict";
import { type Answer, type Cell, countOf } from "./cells";
import { type Estimate, sum, wilson } from "./intervals";

/** Commands that had a like chance of being looked at, so that the labelled ones can stand for the rest. */
export interface Stratum {
  verdict: Verdict;
  cells: Cell[];
  size: number;
  /** The labels, each counted as one over its chance of being drawn. */
  weight: number;
  /** How many equally weighted labels would say as much (Kish's effective sample size). */
  effectiveLabels: number;
}

/** People correct only the verdicts that look wrong, so a correction is no sample and has no weight. */
function weightOf(cells: readonly Cell[], power = 1): number {
  const sampled = cells.filter(({ answer, source }) => answer !== null && source !== "correction");
  return sampled.reduce((total, cell) => total + cell.count / cell.sampleRate ** power, 0);
}

export function stratify(cells: readonly Cell[]): Stratum[] {
  return (["commit", "hold", "rollback"] as const).map((verdict) => {
    const group = cells.filter((cell) => cell.verdict === verdict);
    const weight = weightOf(group);
    return {
      verdict,
      cells: group,
      size: countOf(group),
      weight,
      effectiveLabels: weight && weight ** 2 / weightOf(group, 2),
    };
  });
}

function estimateWithin(stratum: Stratum, answer: Answer, matches: (cell: Cell) => boolean): Estimate {
  const matching = stratum.cells.filter(matches);
  const agreeing = matching.filter((cell) => cell.answer === answer);
  // With no sample, the best guess is that the approver was right, and the interval allows anything.
  const seen =
    stratum.weight > 0 ? Math.min(1, weightOf(agreeing) / stratum.weight) : Number(stratum.verdict === answer);
  const share = wilson(seen, stratum.effectiveLabels);
  // Only the commands that nobody judged are in doubt, whatever the sample says.
  const least = countOf(agreeing);
  const most = least + countOf(matching, (cell) => cell.answer === null);
  const count = (part: number): number => Math.max(least, Math.min(most, part * stratum.size));
  return { value: count(share.value), low: count(share.low), high: count(share.high) };
}

/** How many of the matching commands people would give this answer, had they looked at all of them. */
export function estimateCount(strata: readonly Stratum[], answer: Answer, matches: (cell: Cell) => boolean): Estimate {
  return sum(strata.map((stratum) => estimateWithin(stratum, answer, matches)));
}
