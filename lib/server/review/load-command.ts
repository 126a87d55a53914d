import { causeSchema } from "@/lib/domain/command";
import { excerpt } from "@/lib/domain/common/excerpt";
import { DEFAULT_POLICY, policySchema } from "@/lib/domain/policy";
import type { Report } from "@/lib/domain/report";
import { type CommandView, type HistoryRow, listed, viewEvidence } from "@/lib/domain/review/command-view";
import { parseReport } from "@/lib/domain/stored-report";
import type { Assessment, Thresholds } from "@/lib/domain/verdict";
import type { Assessment as AssessmentRow, AuditEvent, Prisma } from "@/lib/generated/prisma/client";
import type { Caller } from "../auth/caller";
import { toAssessment } from "../commands/assessment";
import { db } from "../db";
import { storableText } from "../db/sql";
import { amendmentOf } from "../network/always-allow";
import { connectionAssessment } from "../network/holds";
import { policyForReview } from "../policies/in-force";
import { answerTitle, viewAnswers } from "./answers";
import { firstApproval, needsTwoReviewers, personBehind } from "./approvals";
import { ROW_FIELDS, toCommandRow } from "./command-rows";
import { viewOutput } from "./output";
import { commandRevision } from "./revision";

const EARLIER_COMMANDS = 8;
const HISTORY_ROWS = 100;

const PARTS = { report: true, assessment: true, session: true, worker: true, decisions: true } as const;
export type StoredCommand = Prisma.CommandGetPayload<{ include: typeof PARTS }>;

/** One consistent read, so that the hash which a verdict names is that of the report on screen. */
export function readStoredCommand(id: string): Promise<StoredCommand | null> {
  return db.$transaction((tx) => tx.command.findUnique({ where: { id: storableText(id) }, include: PARTS }), {
    isolationLevel: "RepeatableRead",
  });
}

export function reportKeyOf({ report }: StoredCommand): string {
  return String(report?.createdAt.getTime() ?? "");
}

export async function assessmentOf({ id, assessment, reportHash, state }: StoredCommand): Promise<Assessment | null> {
  if (assessment) return toAssessment(assessment);
  return reportHash === null || state === "running" ? null : connectionAssessment(id, reportHash);
}

/** The thresholds that the command was judged by, which may since have changed. */
async function thresholdsAtVerdict({ policyVersion }: AssessmentRow): Promise<Thresholds> {
  const stored = await db.policyVersion.findUnique({ where: { version: policyVersion } });
  return (stored?.document ? policySchema.parse(stored.document) : DEFAULT_POLICY).thresholds;
}

function fromHome({ cwd, home }: Report): string {
  return cwd.startsWith(`${home}/`) ? `~${cwd.slice(home.length)}` : cwd;
}

/** The newest rows, and the answers among the older ones: a command's connections can fill any number. */
async function loadEvents(commandId: string): Promise<AuditEvent[]> {
  const newest = await db.auditEvent.findMany({ where: { commandId }, orderBy: { seq: "desc" }, take: HISTORY_ROWS });
  const before = newest[HISTORY_ROWS - 1]?.seq;
  const where = { commandId, seq: { lt: before }, kind: { endsWith: ".decision" } };
  const older = before ? await db.auditEvent.findMany({ where, orderBy: { seq: "desc" }, take: HISTORY_ROWS }) : [];
  return [...newest, ...older].reverse();
}

function toHistoryRow(event: AuditEvent): HistoryRow {
  const { seq, at, kind, actorName, reason } = event;
  return {
    seq: String(seq),
    at: at.toISOString(),
    kind,
    answer: answerTitle(event),
    actor: actorName,
    reason: reason && excerpt(reason, 300),
  };
}

export async function loadCommandView(viewer: Caller, id: string): Promise<CommandView | null> {
  // Read first: a page that is newer than its revision only refreshes once more.
  const revision = await commandRevision(id);
  const row = await readStoredCommand(id);
  if (!row) return null;
  const [assessment, inForce, events, earlier] = await Promise.all([
    assessmentOf(row),
    policyForReview(row),
    loadEvents(id),
    db.command.findMany({
      where: { sessionId: row.sessionId, id: { lt: id } },
      orderBy: { id: "desc" },
      take: EARLIER_COMMANDS,
      select: ROW_FIELDS,
    }),
  ]);
  const { state, hold, command, task, background, reportHash, reason, notes, verdict, worker, report: stored } = row;
  const { forbidSelfApproval, thresholds } = inForce.policy;
  const report = (stored && parseReport(stored.report)) ?? null;
  const streams = (["stdout", "stderr"] as const).flatMap((name) =>
    stored?.[name].length ? [viewOutput(name, stored[name], report?.[name].bytes ?? stored[name].length)] : [],
  );

  return {
    ...{ id, revision, state, hold, command, task, background, reportHash, reason, notes, verdict },
    tool: row.tool,
    cleared: row.cleared,
    isIrreversible: row.callHash !== null,
    history: events.map(toHistoryRow),
    ...viewEvidence(report, assessment),
    cwd: report ? fromHome(report) : row.cwd,
    reportKey: reportKeyOf(row),
    cause: causeSchema.nullable().parse(row.cause),
    submitter: row.submitterName,
    session: { id: row.sessionId, name: row.session.name },
    worker: { machine: worker.machine, runtime: worker.runtime, online: worker.onlineUntil > new Date() },
    createdAt: row.createdAt.toISOString(),
    heldAt: row.heldAt?.toISOString() ?? null,
    deadlineAt: row.deadlineAt?.toISOString() ?? null,
    conflicts: listed(row.conflicts),
    changedReads: listed(row.changedReads),
    observeOnly: row.assessment?.observeOnly ?? false,
    policyVersion: row.assessment?.policyVersion ?? inForce.version,
    thresholds: row.assessment ? await thresholdsAtVerdict(row.assessment) : thresholds,
    needsTwoReviewers: needsTwoReviewers(row, inForce.policy),
    selfApprovalBarred: forbidSelfApproval && viewer.userId === (await personBehind(row)),
    mayBecomeRule: hold === "connection" && reportHash !== null && (await amendmentOf(id, reportHash)) !== null,
    firstApproval: state === "held" ? await firstApproval(row, inForce.policy) : null,
    ...(await viewAnswers(row, events)),
    output: streams,
    outputReleased: ["committed", "undoing", "undone"].includes(state) || (stored?.released ?? false),
    earlier: earlier.map(toCommandRow),
  };
}
