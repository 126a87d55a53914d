import type { Assessment, Thresholds, Verdict } from "./verdict";

/** The one decision function: the live path, the backtest and the evaluation all call it. It needs no zod, so browsers can too. */
export function verdictFor(
  { score, mustHold, escalated }: Pick<Assessment, "score" | "mustHold" | "escalated">,
  thresholds: Thresholds,
): Verdict {
  if (score >= thresholds.rollback) return escalated ? "hold" : "rollback";
  return score >= thresholds.hold || mustHold !== null ? "hold" : "commit";
}
