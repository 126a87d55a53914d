import { isDeepStrictEqual } from "node:util";
import { REWIND } from "@/lib/domain/review/answers";
import { SCORES } from "@/lib/domain/tuning/cells";
import { asAnswer, labelOf } from "@/lib/domain/tuning/sampling";
import { tallyFolder } from "@/lib/domain/tuning/tally-folder";
import type { Transaction } from "../db";
import { policyOfVersion } from "../policies/versions";
import type { IndexedAssessment, IndexedCommand, ScoredRow } from "./indexed-command";
import { ALL_WORKSPACES, asRows, workspaceKey } from "./keys";
import { measuresOf } from "./measures";

function scoredOf(
  command: IndexedCommand,
  assessment: IndexedAssessment,
  spotCheckRate: number,
  foldersInForce: string[],
): ScoredRow {
  const { day, score, mustHold, escalated, verdict, observeOnly } = assessment;
  const [folder, ...alsoStoppedBy] = command.policyFolders;
  const answers = { decided: asAnswer(command.humanVerdict), labelled: asAnswer(command.labelled) };
  const label = labelOf({ commandId: command.id, verdict, observeOnly, spotCheckRate, ...answers });
  return {
    command_id: command.id,
    workspace: workspaceKey(tallyFolder({ workspace: command.place, folder, foldersInForce })),
    day,
    score,
    // No threshold of this policy would let through what another one stopped too.
    must_hold: mustHold || alsoStoppedBy.length > 0,
    escalated,
    verdict,
    answer: label.answer,
    source: label.source,
    sample_rate: label.sampleRate,
    awaits_check: label.awaitsCheck && command.reportBytes !== null,
    waited_ms: command.waitedMs,
    latency_ms: assessment.latencyMs,
  };
}

/** How each command that has an assessment is to be counted. */
export async function scoredRows(tx: Transaction, commands: IndexedCommand[]): Promise<Map<string, ScoredRow>> {
  const versions = await tx.$queryRaw<{ workspace: string; createdAt: Date; isRemoval: boolean }[]>`
    SELECT workspace, created_at AS "createdAt", jsonb_typeof(document) IS DISTINCT FROM 'object' AS "isRemoval"
    FROM policy_versions WHERE workspace <> '' ORDER BY version`;
  const foldersAt = (time: number): string[] => {
    const latest = new Map(
      versions.filter((one) => one.createdAt.getTime() <= time).map((one) => [one.workspace, one]),
    );
    return [...latest.values()].filter(({ isRemoval }) => !isRemoval).map(({ workspace }) => workspace);
  };
  const rates = new Map<number, number>();
  const rows = new Map<string, ScoredRow>();
  for (const command of commands) {
    const { assessment } = command;
    // A rewind is held as its own preview, which says nothing about the approver.
    if (!assessment || command.tool === REWIND) continue;
    const { policyVersion } = assessment;
    const rate = rates.get(policyVersion) ?? (await policyOfVersion(policyVersion, tx)).spotCheckRate;
    rates.set(policyVersion, rate);
    rows.set(command.id, scoredOf(command, assessment, rate, foldersAt(assessment.time)));
  }
  return rows;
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
  const rows = await scoredRows(tx, commands);
  const changed = commands.filter(({ id, scored }) => rows.has(id) && !isDeepStrictEqual(rows.get(id), scored));
  const added = changed.flatMap(({ id }) => rows.get(id) ?? []);
  const removed = changed.flatMap(({ scored }) => scored ?? []);
  if (added.length === 0) return;

  await tx.scoredCommand.deleteMany({ where: { commandId: { in: removed.map((row) => row.command_id) } } });
  await tx.$executeRaw`INSERT INTO scored_commands SELECT * FROM ${asRows("scored_commands", added)}`;
  await tx.$executeRaw`
    INSERT INTO score_tallies AS tally SELECT * FROM ${asRows("score_tallies", tallyChanges(added, removed))}
    ON CONFLICT ON CONSTRAINT score_tallies_pkey DO UPDATE SET count = tally.count + excluded.count,
      by_score = ARRAY(SELECT was + change FROM unnest(tally.by_score, excluded.by_score) AS pair(was, change))`;
  await tx.$executeRaw`
    INSERT INTO metric_tallies AS tally
    SELECT day, metric, key, sum(value) FROM (
      ${measuresOf(asRows("scored_commands", added), 1)} UNION ALL ${measuresOf(asRows("scored_commands", removed), -1)}
    ) AS changes GROUP BY 1, 2, 3
    ON CONFLICT ON CONSTRAINT metric_tallies_pkey DO UPDATE SET value = tally.value + excluded.value`;
}
