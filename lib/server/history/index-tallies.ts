import { isDeepStrictEqual } from "node:util";
import { bucketOf } from "@/lib/domain/history/durations";
import { SCORES } from "@/lib/domain/tuning/cells";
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

function tallyChanges(added: ScoredRow[], removed: ScoredRow[]): object[] {
  const changes = new Map<string, { count: number; by_score: number[] }>();
  const move = (row: ScoredRow, step: number): void => {
    const { day, must_hold, escalated, verdict, sample_rate, score } = row;
    const kind = {
      day,
      must_hold,
      escalated,
      verdict,
      sample_rate,
      answer: row.answer ?? "",
      source: row.source ?? "",
    };
    for (const workspace of new Set([row.workspace, ALL_WORKSPACES])) {
      const key = JSON.stringify([workspace, kind]);
      const change = changes.get(key) ?? { workspace, ...kind, count: 0, by_score: Array<number>(SCORES).fill(0) };
      change.count += step;
      change.by_score[score] = (change.by_score[score] ?? 0) + step;
      changes.set(key, change);
    }
  };
  for (const row of added) move(row, 1);
  for (const row of removed) move(row, -1);
  return [...changes.values()];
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
  await tx.$executeRaw`INSERT INTO scored_commands SELECT * FROM ${asRows("scored_commands", added)}`;
  await tx.$executeRaw`
    INSERT INTO score_tallies AS tally SELECT * FROM ${asRows("score_tallies", tallyChanges(added, removed))}
    ON CONFLICT ON CONSTRAINT score_tallies_pkey DO UPDATE SET count = tally.count + excluded.count,
      by_score = ARRAY(SELECT was + change FROM unnest(tally.by_score, excluded.by_score) AS pair(was, change))`;
  await tx.$executeRaw`
    INSERT INTO metric_tallies AS tally
    SELECT day, metric, key, sum(value) FROM ${asRows("metric_tallies", metrics)} GROUP BY 1, 2, 3
    ON CONFLICT ON CONSTRAINT metric_tallies_pkey DO UPDATE SET value = tally.value + excluded.value`;
}
