import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { assess } from "@/lib/approver/assess";
import { type Model, modelFromEnv } from "@/lib/approver/model";
import { DEFAULT_INSTRUCTIONS } from "@/lib/approver/prompt";
import { normalizeText } from "@/lib/domain/common/text-file";
import { checkStatusSchema, describeCheck } from "@/lib/domain/model-check";
import { parseReport } from "@/lib/domain/stored-report";
import { toScoring } from "@/lib/domain/tuning/comparison";
import { verdictFor } from "@/lib/domain/verdict-for";
import type { Rescore } from "@/lib/generated/prisma/client";
import { type Actor, appendAudit } from "../audit/append";
import { approverModel } from "../commands/model";
import { sessionHistory } from "../commands/session-history";
import { db } from "../db";
import { storableText, toJson } from "../db/sql";
import { indexHistory } from "../history/indexer";
import { modelNameSchema } from "../history/overview";
import { newId } from "../ids";
import { enqueue } from "../jobs/enqueue";
import { advanceCheck } from "../model/advance-check";
import { NO_MODEL, readCheck } from "../model/checks";
import { partJudgedBy } from "../policies/versions";
import { Problem } from "../problem";

/** Few at a time, so that live commands keep most of the endpoint. */
const REPORTS_AT_ONCE = 2;
const FAILURES_BEFORE_GIVING_UP = 6;
const OUTAGES_BEFORE_GIVING_UP = 3;
const CHECK_PAUSE_MS = 1000;

/** A candidate names a model, never an address: the key goes only to the endpoint in the server's settings. */
export const candidateSchema = z.object({
  model: modelNameSchema,
  prompt: z
    .string()
    .max(20_000)
    .transform((text) => storableText(normalizeText(text)).trim()),
  reports: z.coerce.number().int().min(1).max(1000),
});

/** Commands that people judged come first, then those that the approver found something in, then the rest. */
async function chooseCommands(count: number): Promise<string[]> {
  await indexHistory();
  const chosen: string[] = [];
  for (const group of [{ answer: { not: null } }, { answer: null, score: { gt: 0 } }, { answer: null, score: 0 }]) {
    const rows = await db.scoredCommand.findMany({
      where: { ...group, command: { report: { isNot: null } } },
      select: { commandId: true },
      orderBy: { commandId: "desc" },
      take: count - chosen.length,
    });
    chosen.push(...rows.map(({ commandId }) => commandId));
  }
  return [...new Set(chosen)];
}

export async function startRescore(actor: Actor, candidate: z.infer<typeof candidateSchema>): Promise<string> {
  if (!approverModel()) throw new Problem("refused", `No model is configured. ${NO_MODEL}`);
  const commandIds = await chooseCommands(candidate.reports);
  if (commandIds.length === 0)
    throw new Problem("refused", "There are no stored reports yet. Run some commands first.");
  const { model } = candidate;
  const prompt = ["", DEFAULT_INSTRUCTIONS.trim()].includes(candidate.prompt) ? null : candidate.prompt;
  const id = newId();
  await db.$transaction(async (tx) => {
    await tx.rescore.create({ data: { id, model, prompt, authorName: actor.name } });
    await tx.rescoreResult.createMany({ data: commandIds.map((commandId) => ({ rescoreId: id, commandId })) });
    await enqueue("rescore", { id }, tx);
    const data = { id, model, ownPrompt: prompt !== null, reports: commandIds.length };
    await appendAudit(tx, { kind: "rescore.started", actor, data });
  });
  return id;
}

export async function finishRescore(id: string, stoppedBy: string | null): Promise<void> {
  await db.rescore.updateMany({ where: { id, finishedAt: null }, data: { finishedAt: new Date(), stoppedBy } });
}

/** Only the model and the prompt differ from the first scoring: the report, policy and history are as they were. */
async function rescoreOne({ id: rescoreId, prompt }: Rescore, commandId: string, model: Model): Promise<void> {
  const command = await db.command.findUniqueOrThrow({
    where: { id: commandId },
    select: { sessionId: true, assessment: true, report: { select: { report: true, places: true } } },
  });
  const report = parseReport(command.report?.report ?? "");
  const where = { rescoreId, commandId };
  if (!report || !command.assessment) {
    await db.rescoreResult.deleteMany({ where });
    return;
  }
  const { policy, report: part } = await partJudgedBy(command.assessment.policyVersion, report, command.report?.places);
  const history = await sessionHistory(command.sessionId, commandId);
  const { score, mustHold, reason, modelCall } = await assess({
    report: part,
    policy,
    history,
    model,
    instructions: prompt ?? undefined,
  });
  const verdict = verdictFor({ score, mustHold, escalated: command.assessment.escalated }, policy.thresholds);
  const scoring = JSON.parse(toJson(toScoring({ score, reason, modelCall }, verdict)));
  await db.rescoreResult.updateMany({ where, data: { scoring, done: true } });
}

/** The cause, if the model has been called several times and has never answered. */
async function persistentFailure(rescoreId: string): Promise<string | null> {
  const [calls] = await db.$queryRaw<{ count: number; allFailed: boolean; cause: string }[]>`
    SELECT count(*)::int AS count, bool_and((scoring->'call'->>'failed')::boolean) AS "allFailed",
      (array_agg(scoring->>'reason' ORDER BY length(scoring->>'reason')))[1] AS cause
    FROM rescore_results WHERE rescore_id = ${rescoreId} AND jsonb_typeof(scoring->'call') = 'object'`;
  return calls?.allFailed && calls.count >= FAILURES_BEFORE_GIVING_UP ? `Every call failed. ${calls.cause}` : null;
}

/** A candidate lowers scores only if it would live, so it takes the same check, a command a step. */
async function continueCheck({ id, prompt }: Rescore, model: Model): Promise<void> {
  const subject = { model, instructions: prompt ?? undefined };
  const hasAdvanced = await advanceCheck(subject, { isUrgent: true });
  const { status, finishedAt, outages } = await readCheck(subject);
  if (outages >= OUTAGES_BEFORE_GIVING_UP) return finishRescore(id, describeCheck(status));
  if (finishedAt) await db.rescore.update({ where: { id }, data: { modelCheck: status } });
  else if (!hasAdvanced) await sleep(CHECK_PAUSE_MS);
  await enqueue("rescore", { id });
}

/** One short step of the background job, which queues the next. Nothing is run again, and no verdict changes. */
export async function continueRescore(id: string): Promise<void> {
  const rescore = await db.rescore.findFirst({ where: { id, finishedAt: null } });
  if (!rescore) return;
  const model = approverModel() && modelFromEnv({ ...process.env, CAPER_MODEL: rescore.model });
  if (!model) return finishRescore(id, "The server no longer has a model.");
  if (!rescore.modelCheck) return continueCheck(rescore, model);
  const candidate = model.withTrust(checkStatusSchema.parse(rescore.modelCheck).state === "passed");
  const pending = await db.rescoreResult.findMany({ where: { rescoreId: id, done: false }, take: REPORTS_AT_ONCE });
  if (pending.length === 0) return finishRescore(id, null);
  await Promise.all(pending.map(({ commandId }) => rescoreOne(rescore, commandId, candidate)));
  const failure = await persistentFailure(id);
  await (failure ? finishRescore(id, failure) : enqueue("rescore", { id }));
}
