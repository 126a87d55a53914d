import { z } from "zod";
import { appraise } from "@/lib/domain/evidence/appraise";
import { shortPath } from "@/lib/domain/files/path-kinds";
import { countChanges } from "@/lib/domain/review/summary";
import { isFinal } from "@/lib/domain/states";
import { parseReport } from "@/lib/domain/stored-report";
import { asAnswer } from "@/lib/domain/tuning/sampling";
import type { Labelling, SpotCheck } from "@/lib/domain/tuning/views";
import { type Actor, appendAudit } from "../audit/append";
import { db } from "../db";
import { storableText } from "../db/sql";
import { indexHistory } from "../history/indexer";
import { COMMAND_FIELDS, toCommandView } from "../history/views";
import { Problem } from "../problem";

const CHECKS_SHOWN = 10;
const PATHS_SHOWN = 4;

export const labelSchema = z.object({
  commandId: z.string().transform(storableText),
  answer: z.enum(["commit", "rollback"]),
  note: z.string().trim().max(1000).transform(storableText).optional(),
});

/** Null for a command that has no verdict to speak of yet. */
export async function labellingOf(commandId: string): Promise<Labelling | null> {
  const command = await db.command.findUnique({
    where: { id: commandId },
    select: { state: true, humanVerdict: true, label: true, scored: true, assessment: { select: { verdict: true } } },
  });
  if (!command?.assessment || !isFinal(command.state)) return null;
  const { label, humanVerdict, assessment, scored } = command;
  const answer = asAnswer(label?.answer);
  return {
    standing: answer ?? asAnswer(humanVerdict) ?? asAnswer(assessment.verdict),
    awaitsCheck: scored?.awaitsCheck ?? false,
    label: label && answer && { answer, note: label.note, authorName: label.authorName },
  };
}

/** Records what should have happened. It changes the estimates, and nothing in the workspace. */
export async function labelCommand(
  actor: Actor,
  { commandId, answer, note }: z.infer<typeof labelSchema>,
): Promise<void> {
  await indexHistory();
  const labelling = await labellingOf(commandId);
  if (!labelling) throw new Problem("wrong-state", "Only a command that was scored and has ended can be labelled.");
  await db.$transaction(async (tx) => {
    const label = { answer, note: note || null, authorName: actor.name, createdAt: new Date() };
    await tx.label.upsert({ where: { commandId }, create: { commandId, ...label }, update: label });
    const kind = labelling.awaitsCheck ? "label.spot_check" : "label.correction";
    await appendAudit(tx, { kind, actor, commandId, reason: label.note, data: { verdict: answer } });
  });
  await indexHistory();
}

/** The newest first. They come in the order of the draw, so that nobody picks the interesting ones. */
export async function spotChecks(): Promise<{ checks: SpotCheck[]; waiting: number }> {
  const [rows, waiting] = await Promise.all([
    db.scoredCommand.findMany({
      where: { awaitsCheck: true, command: { finishedAt: { not: null } } },
      select: { command: { select: { ...COMMAND_FIELDS, createdAt: true, report: { select: { report: true } } } } },
      orderBy: { commandId: "desc" },
      take: CHECKS_SHOWN,
    }),
    db.scoredCommand.count({ where: { awaitsCheck: true } }),
  ]);
  const checks = rows.flatMap(({ command }) => {
    const report = parseReport(command.report?.report ?? "");
    if (!report) return [];
    const files = appraise(report).files.toSorted(
      (a, b) => Number(a.generated ?? false) - Number(b.generated ?? false),
    );
    const changes = files.slice(0, PATHS_SHOWN).map(({ kind, path }) => ({ kind, path: shortPath(path, report) }));
    return [{ ...toCommandView(command), at: command.createdAt, counts: countChanges(report), changes }];
  });
  return { checks, waiting };
}
