import { type Assessment, findingSchema, type ModelCall, releaseSchema, type Verdict } from "@/lib/domain/verdict";
import type { Assessment as AssessmentRow } from "@/lib/generated/prisma/client";
import { type Sql, sql, toJson } from "../db/sql";
import type { PolicyInForce } from "../policies/in-force";

function toModelCall(row: AssessmentRow): ModelCall | null {
  if (row.model === null) return null;
  return {
    model: row.model,
    promptVersion: row.promptVersion ?? "",
    inputTokens: row.inputTokens ?? 0,
    outputTokens: row.outputTokens ?? 0,
    latencyMs: row.latencyMs ?? 0,
    error: row.modelError ?? undefined,
    score: row.modelScore,
    reason: row.modelReason,
    evidence: row.modelEvidence,
    releases: releaseSchema.array().parse(row.modelReleases ?? []),
    isTrusted: row.modelTrusted ?? true,
  };
}

export function toAssessment(row: AssessmentRow): Assessment {
  const { score, reason, mustHold, escalated } = row;
  const findings = findingSchema.array().parse(row.findings);
  return { score, findings, reason, mustHold, escalated, modelCall: toModelCall(row) };
}

export function rulesOf({ findings }: Assessment): string[] {
  return [...new Set(findings.map(({ rule }) => rule))];
}

/** A write for a transition's `also`. */
export function saveAssessment(assessment: Assessment, verdict: Verdict, { version, policy }: PolicyInForce): Sql {
  const { score, reason, mustHold, escalated, findings, objection, modelCall: call } = assessment;
  return sql`
    INSERT INTO assessments (command_id, score, verdict, reason, must_hold, escalated, observe_only, policy_version,
      findings, rules, model, prompt_version, input_tokens, output_tokens, latency_ms, model_score, model_reason,
      model_evidence, model_releases, model_trusted, objection, model_error)
    SELECT id, ${score}, ${verdict}, ${reason}, ${mustHold}, ${escalated}, ${policy.observeOnly}, ${version},
      ${toJson(findings)}, ${rulesOf(assessment)}, ${call?.model ?? null}, ${call?.promptVersion ?? null},
      ${call?.inputTokens ?? null}, ${call?.outputTokens ?? null}, ${call?.latencyMs ?? null}, ${call?.score ?? null},
      ${call?.reason ?? null}, ${call?.evidence ?? []}, ${call && toJson(call.releases)}, ${call?.isTrusted ?? null},
      ${objection ? toJson(objection) : null}, ${call?.error ?? null}
    FROM moved`;
}
