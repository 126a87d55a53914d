import type { Assessment, Verdict } from "@/lib/domain/verdict";
import type { Assessment as AssessmentRow } from "@/lib/generated/prisma/client";
import type { PolicyInForce } from "../policies/in-force";
import { type Written, written } from "./written";

/** Stored marks depend on this list and its order, so neither may change. */
const COLUMNS = [
  "score",
  "verdict",
  "reason",
  "mustHold",
  "escalated",
  "observeOnly",
  "policyVersion",
  "findings",
  "rules",
  "model",
  "promptVersion",
  "inputTokens",
  "outputTokens",
  "latencyMs",
  "modelError",
  "modelScore",
  "modelReason",
  "modelEvidence",
  "modelReleases",
  "modelTrusted",
] as const satisfies (keyof AssessmentRow)[];

export function assessmentValues(row: Record<(typeof COLUMNS)[number], unknown>): unknown[] {
  return COLUMNS.map((column) => row[column]);
}

/** For the transition that stores the assessment. */
export function assessmentWritten(
  assessment: Assessment,
  verdict: Verdict,
  { version, policy }: PolicyInForce,
): Written {
  const call = assessment.modelCall;
  return written({
    assessment: assessmentValues({
      ...assessment,
      verdict,
      observeOnly: policy.observeOnly,
      policyVersion: version,
      rules: [...new Set(assessment.findings.map(({ rule }) => rule))],
      model: call?.model,
      promptVersion: call?.promptVersion,
      inputTokens: call?.inputTokens,
      outputTokens: call?.outputTokens,
      latencyMs: call?.latencyMs,
      modelError: call?.error,
      modelScore: call?.score,
      modelReason: call?.reason,
      modelEvidence: call?.evidence ?? [],
      modelReleases: call?.releases,
      modelTrusted: call?.isTrusted,
    }),
  });
}
