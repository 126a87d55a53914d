import { isDeepStrictEqual } from "node:util";
import { bucketOf } from "@/lib/domain/tuning/durations";
import { asAnswer, labelOf } from "@/lib/domain/tuning/sampling";
import type { Transaction } from "../db";
import { policyOfVersion } from "../policies/versions";
import type { IndexedAssessment, IndexedCommand, ScoredRow } from "./indexed-command";
import { ALL_WORKSPACES, asRows, workspaceKey } from "./keys";

/** The key is a rule, a duration's bucket or a model. */
export type Metric = "finding" | "wait" | "latency" | "calls" | "failures" | "input_tokens" | "output_tokens";
type Measure = [metric: Metric, key: string | number, value: number];

function scoredOf(command: IndexedCommand, assessment: IndexedAssessment, spotCheckRate: number): ScoredRow {
  const { day, score, mustHold, escalated, verdict, observeOnly } = assessment;
  const answers = { decided: asAnswer(command.humanVerdict), labelled: asAnswer(command.labelled) };
  const label = labelOf({ commandId: command.id, verdict, observeOnly, spotCheckRate, ...answers });
  return {
    command_id: command.id,
    workspace: workspaceKey(command.place),
    day,
    score,
    must_hold: mustHold,
    escalated,
    verdict,
    answer: label.answer,
    source: label.source,
    sample_rate: label.sampleRate,
    awaits_check: label.awaitsCheck && command.reportBytes !== null,
    waited_ms: command.waitedMs,
  };
}

function measuresOf({ rules, model, modelScore, latencyMs, inputTokens, outputTokens }: IndexedAssessment): Measure[] {
  const findings = [...new Set(rules)].map((rule): Measure => ["finding", rule, 1]);
  if (model === null) return findings;
  return [
    ...findings,
    ["calls", model, 1],
    ["failures", model, modelScore === null ? 1 : 0],
    ["input_tokens", model, inputTokens ?? 0],
    ["output_tokens", model, outputTokens ?? 0],
    ["latency", bucketOf(latencyMs ?? 0), 1],
  ];
}

/** Moves each command from where it was counted to where it now belongs. */
export async function indexTallies(tx: Transaction, commands: IndexedCommand[]): Promise<void> {
  const rates = new Map<number, number>();
  const added: ScoredRow[] = [];
  const removed: ScoredRow[] = [];
  const metrics: object[] = [];
  for (const command of commands) {
    const { assessment, scored: before } = command;
    if (!assessment) continue;
    const { policyVersion } = assessment;
    const rate = rates.get(policyVersion) ?? (await policyOfVersion(policyVersion, tx)).spotCheckRate;
    rates.set(policyVersion, rate);
    const after = scoredOf(command, assessment, rate);
    if (isDeepStrictEqual(after, before)) continue;
    added.push(after);
    if (before) removed.push(before);
    const measures = before ? [] : measuresOf(assessment);
    if (after.waited_ms !== null && typeof before?.waited_ms !== "number") {
      measures.push(["wait", bucketOf(after.waited_ms), 1]);
    }
    metrics.push(...measures.map(([metric, key, value]) => ({ day: after.day, metric, key: String(key), value })));
  }
  if (added.length === 0) return;

  await tx.scoredCommand.deleteMany({ where: { commandId: { in: removed.map((row) => row.command_id) } } });
  await tx.$executeRaw`
    WITH added AS (INSERT INTO scored_commands SELECT * FROM ${asRows("scored_commands", added)} RETURNING *),
      moves AS (SELECT *, 1 AS step FROM added UNION ALL SELECT *, -1 FROM ${asRows("scored_commands", removed)})
    INSERT INTO score_tallies AS tally
    SELECT place, day, score, must_hold, escalated, verdict, coalesce(answer::text, ''), coalesce(source, ''),
      sample_rate, sum(step)
    FROM moves, unnest(ARRAY[workspace, ${ALL_WORKSPACES}::text]) AS place GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
    ON CONFLICT ON CONSTRAINT score_tallies_pkey DO UPDATE SET count = tally.count + excluded.count`;
  await tx.$executeRaw`
    INSERT INTO metric_tallies AS tally
    SELECT day, metric, key, sum(value) FROM ${asRows("metric_tallies", metrics)} GROUP BY 1, 2, 3
    ON CONFLICT ON CONSTRAINT metric_tallies_pkey DO UPDATE SET value = tally.value + excluded.value`;
}
