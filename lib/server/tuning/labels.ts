import { z } from "zod";
import { appraise } from "@/lib/domain/evidence/appraise";
import { shortPath } from "@/lib/domain/files/path-kinds";
import { REWIND } from "@/lib/domain/review/answers";
import { countChanges } from "@/lib/domain/review/summary";
import { isFinal } from "@/lib/domain/states";
import { parseReport } from "@/lib/domain/stored-report";
import { asAnswer } from "@/lib/domain/tuning/sampling";
import type { Labelling, SpotCheck } from "@/lib/domain/tuning/views";
import type { Label } from "@/lib/generated/prisma/client";
import { type Actor, appendAudit } from "../audit/append";
import { db } from "../db";
import { storableText } from "../db/sql";
import { indexHistory } from "../history/indexer";
import { COMMAND_FIELDS, toCommandView } from "../history/views";
import { Problem } from "../problem";

const CHECKS_SHOWN = 10;
const PATHS_SHOWN = 4;
/** An answered check stays in the list for a while, so that the others keep their places and a slip can be put right. */
const ANSWERED = { shown: 50, forMs: 15 * 60_000 };

export const labelSchema = z.object({
  commandId: z.string().transform(storableText),
  answer: z.enum(["commit", "rollback"]),
  note: z.string().trim().max(1000).transform(storableText).optional(),
  /** The answer that its author saw and means to replace. */
  replaces: z.enum(["commit", "rollback"]).optional(),
});

function toLabelView(label: Label | null): Labelling["label"] {
  const answer = asAnswer(label?.answer);
  return label && answer && { answer, note: label.note, authorName: label.authorName };
}

/** Null for a command that has no verdict to speak of yet. */
export async function labellingOf(commandId: string): Promise<Labelling | null> {
  const command = await db.command.findUnique({
    where: { id: commandId },
    select: {
      state: true,
      tool: true,
      humanVerdict: true,
      label: true,
      scored: true,
      assessment: { select: { verdict: true } },
    },
  });
  if (!command?.assessment || !isFinal(command.state) || command.tool === REWIND) return null;
  const { label, humanVerdict, assessment, scored } = command;
  return {
    standing: asAnswer(label?.answer) ?? asAnswer(humanVerdict) ?? asAnswer(assessment.verdict),
    awaitsCheck: scored?.awaitsCheck ?? false,
    label: toLabelView(label),
  };
}

/** Records what should have happened. It changes the estimates, and nothing in the workspace. */
export async function labelCommand(
  actor: Actor,
  { commandId, answer, note, replaces }: z.infer<typeof labelSchema>,
): Promise<void> {
  await indexHistory();
  const labelling = await labellingOf(commandId);
  if (!labelling) throw new Problem("wrong-state", "Only a command that was scored and has ended can be labelled.");
  await db.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM commands WHERE id = ${commandId} FOR NO KEY UPDATE`;
    const earlier = await tx.label.findUnique({ where: { commandId } });
    if (earlier && earlier.answer !== replaces) {
      const said = `${earlier.authorName} has answered that it should ${earlier.answer === "commit" ? "commit" : "roll back"}`;
      throw new Problem("conflict", `${said}, so your answer was not saved. Reload the page to change that answer.`);
    }
    const label = { answer, note: note || null, authorName: actor.name, createdAt: new Date() };
    await tx.label.upsert({ where: { commandId }, create: { commandId, ...label }, update: label });
    const kind = labelling.awaitsCheck ? "label.spot_check" : "label.correction";
    await appendAudit(tx, {
      kind,
      actor,
      commandId,
      reason: label.note,
      data: { verdict: answer, replaces: earlier ? `the answer of ${earlier.authorName}` : undefined },
    });
  });
  await indexHistory();
}

/** The newest first. They come in the order of the draw, so that nobody picks the interesting ones. */
export async function spotChecks(): Promise<{ checks: SpotCheck[]; waiting: number }> {
  const awaiting = { awaitsCheck: true, command: { finishedAt: { not: null } } };
  const [open, answered, waiting] = await Promise.all([
    db.scoredCommand.findMany({ where: awaiting, orderBy: { commandId: "desc" }, take: CHECKS_SHOWN }),
    db.label.findMany({
      where: {
        createdAt: { gt: new Date(Date.now() - ANSWERED.forMs) },
        command: { scored: { source: "spot_check" } },
      },
      orderBy: { createdAt: "desc" },
      take: ANSWERED.shown,
    }),
    db.scoredCommand.count({ where: awaiting }),
  ]);
  const commands = await db.command.findMany({
    where: { id: { in: [...open, ...answered].map(({ commandId }) => commandId) } },
    select: { ...COMMAND_FIELDS, createdAt: true, label: true, report: { select: { report: true } } },
    orderBy: { id: "desc" },
  });
  const checks = commands.flatMap((command) => {
    const report = parseReport(command.report?.report ?? "");
    if (!report) return [];
    const files = appraise(report).files.toSorted(
      (a, b) => Number(a.generated ?? false) - Number(b.generated ?? false),
    );
    const changes = files.slice(0, PATHS_SHOWN).map(({ kind, path }) => ({ kind, path: shortPath(path, report) }));
    return [
      {
        ...toCommandView(command),
        at: command.createdAt,
        counts: countChanges(report),
        changes,
        label: toLabelView(command.label),
      },
    ];
  });
  return { checks, waiting };
}
