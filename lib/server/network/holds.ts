import type { Decision } from "@/lib/domain/command";
import { sha256 } from "@/lib/domain/common/sha256";
import { type Destination, formatDestination } from "@/lib/domain/network/connection";
import type { AutomaticAnswer, EarlierAnswer } from "@/lib/domain/network/ruling";
import { type Assessment, assessmentSchema } from "@/lib/domain/verdict";
import { db } from "../db";
import { query, type Sql, sql, toJson } from "../db/sql";

type Answer = "once" | "session" | "denied";
type Answerer = "reviewer" | AutomaticAnswer["by"];

export interface NewHold {
  commandId: string;
  reportHash: string;
  sessionId: string;
  target: Destination;
  destination: string;
  addresses: string[];
  secrets: string[];
  assessment: Assessment;
  answered: AutomaticAnswer | undefined;
}

export interface PastHold extends EarlierAnswer {
  destination: string;
}

/** A token's default session never ends, so an approval for a session has to. */
const SESSION_APPROVAL_HOURS = 24;

function keyOf(destination: Destination): string {
  return sha256(formatDestination(destination));
}

function describeAnswer(answer: Answer | null, by: Answerer | null): string {
  if (answer === null) return "Nobody answered the request in time.";
  if (by === "observe_only") return "It would have been held, but the policy only observes.";
  const who = by === "approver" ? "The approver" : "A reviewer";
  if (answer === "denied") return `${who} refused it.`;
  return `${who} allowed it for this ${answer === "once" ? "command" : "session"}.`;
}

/** Inserts it once for each row of `source`. */
export function insertHold(hold: NewHold, source: Sql): Sql {
  return sql`
    INSERT INTO connection_holds
      (command_id, report_hash, session_id, destination_key, destination, addresses, secrets, assessment, answer, answered_by)
    SELECT ${hold.commandId}::text, ${hold.reportHash}::text, ${hold.sessionId}::text, ${keyOf(hold.target)}::text,
      ${hold.destination}::text, ${hold.addresses}::text[], ${hold.secrets}::text[], ${toJson(hold.assessment)}::text::jsonb,
      ${hold.answered?.answer ?? null}::text, ${hold.answered?.by ?? null}::text
    FROM ${source}
    ON CONFLICT DO NOTHING`;
}

/** For the transition that a person's decision makes. Only this write lets a held connection through. */
export function settleConnection(reportHash: string, { verdict, scope }: Pick<Decision, "verdict" | "scope">): Sql {
  const answer: Answer = verdict === "commit" ? (scope ?? "once") : "denied";
  return sql`
    UPDATE connection_holds h SET answer = ${answer}, answered_by = 'reviewer'
    FROM moved WHERE h.command_id = moved.id AND h.report_hash = ${reportHash}`;
}

/** The command's own holds for this destination that have ended, and the session's standing approvals. */
export async function pastHolds(command: { id: string; sessionId: string }, target: Destination): Promise<PastHold[]> {
  type Row = Pick<PastHold, "destination" | "addresses" | "secrets"> & { answer: Answer | null; by: Answerer | null };
  const rows = await query<Row>(sql`
    SELECT h.destination, h.addresses, h.secrets, h.answer, h.answered_by AS by
    FROM connection_holds h JOIN commands c ON c.id = h.command_id
    WHERE h.session_id = ${command.sessionId} AND h.destination_key = ${keyOf(target)}
      AND (h.answer IS NOT NULL OR c.state <> 'held' OR c.report_hash <> h.report_hash)
      AND (h.command_id = ${command.id}
        OR h.answer = 'session' AND h.created_at > now() - make_interval(hours => ${SESSION_APPROVAL_HOURS}))`);
  return rows.map(({ answer, by, ...hold }) => ({
    ...hold,
    allowed: answer === "once" || answer === "session",
    reason: describeAnswer(answer, by),
  }));
}

/** How the approver judged the report that a live hold shows. */
export async function connectionAssessment(commandId: string, reportHash: string): Promise<Assessment | null> {
  const hold = await db.connectionHold.findUnique({ where: { commandId_reportHash: { commandId, reportHash } } });
  return hold && assessmentSchema.parse(hold.assessment);
}
