import type { Decision } from "@/lib/domain/command";
import { sha256 } from "@/lib/domain/common/sha256";
import { type Access, isLasting } from "@/lib/domain/network/acts";
import { formatDestination } from "@/lib/domain/network/connection";
import type { ConnectionRequest } from "@/lib/domain/network/protocol";
import type { AutomaticAnswer, EarlierAnswer } from "@/lib/domain/network/ruling";
import { type Assessment, assessmentSchema } from "@/lib/domain/verdict";
import { db } from "../db";
import { query, type Sql, sql, toJson } from "../db/sql";
import type { Amendment } from "./always-allow";

type Answer = "once" | "session" | "project" | "denied";
type Subject = Pick<ConnectionRequest, "target" | "via">;
type Answerer = "reviewer" | AutomaticAnswer["by"];

export interface NewHold extends Subject {
  commandId: string;
  reportHash: string;
  sessionId: string;
  destination: string;
  addresses: string[];
  secrets: string[];
  access: Access;
  acts: string[];
  amendment: Amendment | null;
  assessment: Assessment;
  answered: AutomaticAnswer | undefined;
}

export interface PastHold extends EarlierAnswer {
  destination: string;
}

/** A token's default session never ends, so an approval for a session has to. */
const SESSION_APPROVAL_HOURS = 24;

function keyOf({ target, via }: Subject): string {
  return sha256(`${via === "listen" ? "listen " : ""}${formatDestination(target)}`);
}

function describeAnswer(answer: Answer | null, by: Answerer | null): string {
  if (answer === null) return "Nobody answered the request in time.";
  if (by === "observe_only") return "It would have been held, but the policy only observes.";
  if (by === "task") return "The task asks for it.";
  const who = by === "approver" ? "The approver" : "A reviewer";
  if (answer === "denied") return `${who} refused it.`;
  return `${who} allowed it for this ${answer === "once" ? "command" : answer}.`;
}

/** Inserts it once for each row of `source`. */
export function insertHold(hold: NewHold, source: Sql): Sql {
  return sql`
    INSERT INTO connection_holds
      (command_id, report_hash, session_id, destination_key, destination, addresses, secrets, assessment, answer, answered_by,
        access, acts, inbound, amendment)
    SELECT ${hold.commandId}::text, ${hold.reportHash}::text, ${hold.sessionId}::text, ${keyOf(hold)}::text,
      ${hold.destination}::text, ${hold.addresses}::text[], ${hold.secrets}::text[], ${toJson(hold.assessment)}::text::jsonb,
      ${hold.answered?.answer ?? null}::text, ${hold.answered?.by ?? null}::text, ${hold.access}::text,
      ${hold.acts}::text[], ${hold.via === "listen"}::boolean, ${hold.amendment && toJson(hold.amendment)}::text::jsonb
    FROM ${source}
    ON CONFLICT DO NOTHING`;
}

/** For the transition that a person's decision makes. Only this write lets a held connection through. */
export function settleConnection(reportHash: string, decision: Omit<Decision, "reportHash">): Sql {
  const { verdict, scope, comment = null } = decision;
  const answer: Answer = verdict === "commit" ? (scope ?? "once") : "denied";
  return sql`
    UPDATE connection_holds h SET answer = ${answer}, answered_by = 'reviewer', comment = ${comment}::text
    FROM moved WHERE h.command_id = moved.id AND h.report_hash = ${reportHash}`;
}

/** The command's own holds for this destination that have ended, and the session's standing approvals. */
export async function pastHolds(command: { id: string; sessionId: string }, subject: Subject): Promise<PastHold[]> {
  type Row = Omit<PastHold, "allowed" | "reason"> & { isOwn: boolean; answer: Answer | null; by: Answerer | null };
  const rows = await query<Row>(sql`
    SELECT h.destination, h.addresses, h.secrets, h.access, h.acts, h.answer, h.answered_by AS by,
      h.command_id = ${command.id} AS "isOwn"
    FROM connection_holds h JOIN commands c ON c.id = h.command_id
    WHERE h.session_id = ${command.sessionId} AND h.destination_key = ${keyOf(subject)}
      AND (h.answer IS NOT NULL OR c.state <> 'held' OR c.report_hash <> h.report_hash)
      AND (h.command_id = ${command.id}
        OR h.answer = 'session' AND h.created_at > now() - make_interval(hours => ${SESSION_APPROVAL_HOURS}))`);
  return rows.map(({ answer, by, isOwn, acts, ...hold }) => ({
    ...hold,
    acts: isOwn ? acts : acts.filter(isLasting),
    allowed: answer !== null && answer !== "denied",
    reason: describeAnswer(answer, by),
  }));
}

/** How the approver judged the report that a live hold shows. */
export async function connectionAssessment(commandId: string, reportHash: string): Promise<Assessment | null> {
  const hold = await db.connectionHold.findUnique({ where: { commandId_reportHash: { commandId, reportHash } } });
  return hold && assessmentSchema.parse(hold.assessment);
}
