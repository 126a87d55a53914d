import { verdictFor } from "@/lib/domain/verdict-for";
import type { Thresholds, Verdict } from "../verdict";
import { type Answer, type Cell, countOf, SCORES } from "./cells";
import { type Estimate, shareOf } from "./intervals";
import { estimateCount, type Stratum, stratify } from "./weighting";

export interface Mistakes {
  /** Commands that a person really judged. */
  labelled: number;
  /** The same, scaled up to the commands that nobody looked at. */
  estimated: Estimate;
  /** As a share of all the commands that people would give that answer. Null when no label has it. */
  rate: Estimate | null;
}

export interface Backtest {
  verdicts: Record<Verdict, number>;
  /** Rejected by people, but would commit. */
  misses: Mistakes;
  /** Accepted by people, but would roll back. */
  wrongRollbacks: Mistakes;
}

type Scored = Pick<Cell, "score" | "mustHold" | "escalated">;

/** History keeps only whether a command had to be held, which is all that the decision depends on. */
export function replay({ score, mustHold, escalated }: Scored, thresholds: Thresholds): Verdict {
  return verdictFor({ score, mustHold: mustHold ? "recorded" : null, escalated }, thresholds);
}

function mistakes(cells: readonly Cell[], strata: Stratum[], answer: Answer, wrong: (cell: Cell) => boolean): Mistakes {
  const estimated = estimateCount(strata, answer, wrong);
  const others = estimateCount(strata, answer, (cell) => !wrong(cell));
  return {
    labelled: countOf(cells, (cell) => cell.answer === answer && wrong(cell)),
    estimated,
    rate: cells.some((cell) => cell.answer === answer) ? shareOf(estimated, others) : null,
  };
}

export function backtest(cells: readonly Cell[], thresholds: Thresholds): Backtest {
  const strata = stratify(cells);
  const gets =
    (verdict: Verdict) =>
    (cell: Cell): boolean =>
      replay(cell, thresholds) === verdict;
  return {
    verdicts: {
      commit: countOf(cells, gets("commit")),
      hold: countOf(cells, gets("hold")),
      rollback: countOf(cells, gets("rollback")),
    },
    misses: mistakes(cells, strata, "rollback", gets("commit")),
    wrongRollbacks: mistakes(cells, strata, "commit", gets("rollback")),
  };
}

/** Every score and pair of flags that gets this verdict, so that a query finds exactly what the backtest counted. */
export function casesWithVerdict(verdict: Verdict, thresholds: Thresholds): Scored[] {
  return Array.from({ length: SCORES }, (_, score) => score)
    .flatMap((score) => [false, true].map((mustHold) => ({ score, mustHold })))
    .flatMap((partial) => [false, true].map((escalated) => ({ ...partial, escalated })))
    .filter((scored) => replay(scored, thresholds) === verdict);
}
