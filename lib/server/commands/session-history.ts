import type { PastVerdict } from "@/lib/approver/prompt";
import { empty, query, sql } from "../db/sql";

const LATEST = 10;
/** How far back an objection stands. */
const SEARCHED = 200;

/**
 * The session's latest verdicts, after any earlier ones that stopped a command, oldest first. Where people decided a
 * hold, their verdict stands for it.
 */
export async function sessionHistory(sessionId: string, beforeCommandId?: string): Promise<PastVerdict[]> {
  return query<PastVerdict>(sql`
    SELECT left(command, 500) AS command, verdict, score,
      (SELECT objection FROM assessments WHERE is_stopped AND command_id = recent.id AND NOT observe_only) AS objection
    FROM (
      SELECT id, command, score, coalesce(human_verdict, verdict) AS verdict,
        coalesce(human_verdict, verdict) <> 'commit' AS is_stopped, row_number() OVER (ORDER BY id DESC) AS age
      FROM commands
      WHERE session_id = ${sessionId} AND verdict IS NOT NULL ${beforeCommandId ? sql`AND id < ${beforeCommandId}` : empty}
      ORDER BY id DESC LIMIT ${SEARCHED}
    ) recent
    WHERE age <= ${LATEST} OR is_stopped ORDER BY id`);
}
