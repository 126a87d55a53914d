import type { ActivePolicies } from "@/lib/domain/policies/coverage";
import type { Policy } from "@/lib/domain/policy";
import type { State } from "@/lib/domain/states";
import type { Assessment, Verdict } from "@/lib/domain/verdict";
import { verdictFor } from "@/lib/domain/verdict-for";
import { APPROVER } from "../audit/append";
import { assessmentWritten } from "../audit/assessment-written";
import { sql } from "../db/sql";
import { metrics } from "../metrics";
import type { PolicyInForce } from "../policies/in-force";
import { rulesOf, saveAssessment } from "./assessment";
import { type Transition, transition } from "./transition";

const NEXT_STATE = { commit: "committing", hold: "held", rollback: "rolling_back" } satisfies Record<Verdict, State>;

export interface Scored extends PolicyInForce {
  assessment: Assessment;
  /** Observe-only mode commits a command only if all that it did was seen and scored, and none of it needs a person. */
  mayCommitUnjudged: boolean;
  /** The folders of other policies that would not commit their part either. */
  alsoStoppedBy?: string[];
  /** A verdict of commit tells the agent's tool to go ahead. */
  clears?: boolean;
}

/** What stands in for an assessment that could not be made. It always holds. */
export function unscored(cause: string, [inForce, ...others]: ActivePolicies): Scored {
  const assessment = { score: 0, findings: [], reason: cause, mustHold: cause, escalated: true, modelCall: null };
  return { ...inForce, assessment, mayCommitUnjudged: false, alsoStoppedBy: others.map(({ workspace }) => workspace) };
}

export function verdictsOf({ assessment, policy, mayCommitUnjudged }: Scored): {
  verdict: Verdict;
  applied: Verdict;
} {
  if (assessment.refused) return { verdict: "rollback", applied: "rollback" };
  const verdict = verdictFor(assessment, policy.thresholds);
  return { verdict, applied: policy.observeOnly && mayCommitUnjudged ? "commit" : verdict };
}

export function holdDeadline({ holdExpiryMinutes }: Policy): Date {
  return new Date(Date.now() + Math.min(holdExpiryMinutes * 60_000, 1e12));
}

function explain({ reason }: Assessment, verdict: Verdict, applied: Verdict): string {
  if (verdict === applied) return reason;
  return `Committed in observe-only mode. It would have been ${verdict === "hold" ? "held" : "rolled back"}. ${reason}`;
}

/** Stores the assessment and moves the command as its verdict says. Returns the new state, or null if it had moved. */
export async function applyVerdict(
  scored: Scored,
  start: Pick<Transition, "id" | "from" | "via" | "set" | "also" | "answered">,
): Promise<State | null> {
  const { assessment, policy, version } = scored;
  const { score, modelCall } = assessment;
  const { verdict, applied } = verdictsOf(scored);
  const reason = explain(assessment, verdict, applied);
  const to = NEXT_STATE[applied];
  const deadlineAt = holdDeadline(policy);
  const policyFolders = [scored.workspace, ...(scored.alsoStoppedBy ?? [])];
  const moved = await transition({
    ...start,
    to,
    kind: "command.verdict",
    actor: APPROVER,
    reason,
    data: { verdict, score, policyVersion: version, observeOnly: policy.observeOnly, rules: rulesOf(assessment) },
    set: {
      ...start.set,
      ...{ score, verdict, reason, policyFolders },
      ...(to === "held" && { hold: "report", deadlineAt }),
      // After a hold at the gate, the hook that asked is no longer there to hear.
      ...(to === "committing" && scored.clears && { cleared: sql`held_at IS NULL` }),
    },
    also: [...(start.also ?? []), saveAssessment(assessment, verdict, scored)],
    wrote: assessmentWritten(assessment, verdict, scored),
  });
  if (!moved) return null;
  metrics().verdicts.inc({ verdict });
  if (modelCall) {
    metrics().modelSeconds.observe({ result: modelCall.score === null ? "failed" : "ok" }, modelCall.latencyMs / 1000);
  }
  return to;
}
