import type { PastVerdict } from "@/lib/approver/prompt";
import { REWIND_TOOL } from "@/lib/domain/rewind";
import { empty, query, sql } from "../db/sql";

const LATEST = 10;
/** How far back an objection stands. */
const SEARCHED = 200;

/**
 * The session's latest verdicts, after any earlier ones that stopped a command, oldest first. Where people decided a
 * hold, their verdict stands for it. With `beforeCommandId`, it is the history as it stood when that one was scored.
 * Rewinds, and calls that change no file, are left out.
 */
export async function sessionHistory(sessionId: string, beforeCommandId?: string): Promise<PastVerdict[]> {
  const then = beforeCommandId
    ? sql`(SELECT created_at FROM assessments WHERE command_id = ${beforeCommandId})`
    : undefined;
  const verdict = then
    ? sql`coalesce(CASE WHEN decided_at <= ${then} THEN human_verdict END, verdict)`
    : sql`coalesce(human_verdict, verdict)`;
  const known = then
    ? sql`AND (SELECT (created_at, c.id) < (${then}, ${beforeCommandId}) FROM assessments WHERE command_id = c.id)`
    : empty;
  return query<PastVerdict>(sql`
    SELECT left(command, 500) AS command, verdict, score,
      (SELECT objection FROM assessments WHERE is_stopped AND command_id = recent.id AND NOT observe_only) AS objection
    FROM (
      SELECT id, command, score, ${verdict} AS verdict,
        ${verdict} <> 'commit' AS is_stopped, row_number() OVER (ORDER BY id DESC) AS age
      FROM commands c
      WHERE session_id = ${sessionId} AND verdict IS NOT NULL ${known}
        AND call_hash IS NULL AND tool IS DISTINCT FROM ${REWIND_TOOL}
      ORDER BY id DESC LIMIT ${SEARCHED}
    ) recent
    WHERE age <= ${LATEST} OR is_stopped ORDER BY id`);
}
