import type { PastVerdict } from "@/lib/approver/prompt";
import { empty, query, sql } from "../db/sql";

/** The session's latest verdicts, oldest first. Where people decided a hold, their verdict stands for it. */
export async function sessionHistory(sessionId: string, beforeCommandId?: string): Promise<PastVerdict[]> {
  const latest = await query<PastVerdict>(sql`
    SELECT left(command, 500) AS command, coalesce(human_verdict, verdict) AS verdict, score FROM commands
    WHERE session_id = ${sessionId} AND verdict IS NOT NULL
      ${beforeCommandId ? sql`AND id < ${beforeCommandId}` : empty}
    ORDER BY id DESC LIMIT 10`);
  return latest.reverse();
}
