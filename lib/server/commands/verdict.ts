import { decide } from "@/lib/domain/decide";
import type { State } from "@/lib/domain/states";
import type { Assessment, Verdict } from "@/lib/domain/verdict";
import { APPROVER } from "../audit/append";
import { metrics } from "../metrics";
import type { PolicyInForce } from "../policies/in-force";
import { rulesOf, saveAssessment } from "./assessment";
import { type Transition, transition } from "./transition";

const NEXT_STATE = { commit: "committing", hold: "held", rollback: "rolling_back" } satisfies Record<Verdict, State>;

export interface Judgement extends PolicyInForce {
  assessment: Assessment;
  /** Everything that the command did was seen and scored. Without that, not even observe-only mode commits it. */
  complete: boolean;
}

/** What stands in for an assessment that could not be made. It always holds. */
export function unscored(cause: string, inForce: PolicyInForce): Judgement {
  const assessment = { score: 0, findings: [], reason: cause, mustHold: cause, escalated: true, modelCall: null };
  return { ...inForce, assessment, complete: false };
}

export function verdictsOf({ assessment, policy, complete }: Judgement): { verdict: Verdict; applied: Verdict } {
  const verdict = decide(assessment, policy.thresholds);
  return { verdict, applied: policy.observeOnly && complete ? "commit" : verdict };
}

function explain({ reason }: Assessment, verdict: Verdict, applied: Verdict): string {
  if (verdict === applied) return reason;
  return `Committed in observe-only mode. It would have been ${verdict === "hold" ? "held" : "rolled back"}. ${reason}`;
}

/** Stores the assessment and moves the command as its verdict says. Returns the new state, or null if it had moved. */
export async function applyVerdict(
  judgement: Judgement,
  start: Pick<Transition, "id" | "from" | "via" | "set" | "also" | "answered">,
): Promise<State | null> {
  const { assessment, policy, version } = judgement;
  const { score, modelCall } = assessment;
  const { verdict, applied } = verdictsOf(judgement);
  const reason = explain(assessment, verdict, applied);
  const to = NEXT_STATE[applied];
  const deadlineAt = new Date(Date.now() + Math.min(policy.holdExpiryMinutes * 60_000, 1e12));
  const moved = await transition({
    ...start,
    to,
    kind: "command.verdict",
    actor: APPROVER,
    reason,
    data: { verdict, score, policyVersion: version, observeOnly: policy.observeOnly, rules: rulesOf(assessment) },
    set: { ...start.set, score, verdict, reason, ...(to === "held" && { hold: "report", deadlineAt }) },
    also: [...(start.also ?? []), saveAssessment(assessment, verdict, judgement)],
  });
  if (!moved) return null;
  metrics().verdicts.inc({ verdict });
  if (modelCall) {
    metrics().modelSeconds.observe({ result: modelCall.score === null ? "failed" : "ok" }, modelCall.latencyMs / 1000);
  }
  return to;
}
