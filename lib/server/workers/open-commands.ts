import type { Instruction } from "@/lib/domain/worker-protocol";
import { SYSTEM } from "../audit/append";
import { abort } from "../commands/abort";
import { OPEN_STATES } from "../commands/record";
import { query, sql } from "../db/sql";
import { Problem } from "../problem";
import type { Contender } from "./fair-share";
import { superseded } from "./route";

export interface OpenCommand extends Contender {
  bootId: string | null;
  reportHash: string | null;
  stopRequested: boolean;
  cleared: boolean;
  createdAt: Date;
  /** It came from a backup, in which it had not yet ended. */
  restored: boolean;
}

/** The worker's commands that are not final, oldest first. Of a session's queue, only the head is read. */
export async function readOpenCommands(worker: { id: string; bootId: string }): Promise<OpenCommand[]> {
  const rows = await query<{ currentBoot: string; revoked: boolean } & (OpenCommand | { id: null })>(sql`
    SELECT w.boot_id AS "currentBoot", t.revoked_at IS NOT NULL AS revoked,
      c.id, c.state, c.restored, c.session_id AS "sessionId", c.background, c.blocks_session AS "blocksSession",
      c.boot_id AS "bootId", c.report_hash AS "reportHash", c.stop_requested AS "stopRequested",
      c.cleared, c.is_call AS "isCall", c.created_at AS "createdAt", c.state = 'running' OR c.hold IS NOT DISTINCT FROM 'connection' AS runs,
      (SELECT name IS NOT NULL FROM sessions WHERE id = c.session_id) AS named,
      CASE WHEN c.state = 'queued' AND c.place = 1 THEN (
        SELECT started_at FROM commands WHERE session_id = c.session_id AND id < c.id ORDER BY id DESC LIMIT 1
      ) END AS "sessionServedAt"
    FROM workers w JOIN tokens t ON t.id = w.token_id LEFT JOIN (
      SELECT id, state, hold, session_id, background, blocks_session, boot_id, report_hash, stop_requested, created_at,
        sealed IS NOT NULL AND written_by <> xmin::text AS restored,
        cleared, tool IS NOT NULL AS is_call,
        row_number() OVER (PARTITION BY session_id, state, tool IS NULL ORDER BY id) AS place
      FROM commands WHERE worker_id = ${worker.id} AND state IN ${OPEN_STATES}
    ) c ON c.state <> 'queued' OR c.place <= 8
    WHERE w.id = ${worker.id} ORDER BY c.id`);
  // A poll can outlast both of the things that let it in.
  if (rows[0]?.revoked) throw new Problem("unauthenticated", "This worker's token was revoked. Create a new one.");
  if (rows[0]?.currentBoot !== worker.bootId) throw superseded();
  return rows.flatMap((row) => (row.id === null ? [] : [row]));
}

function interruption({ restored, runs, bootId }: OpenCommand, currentBoot: string): string | undefined {
  if (restored) return "The database was restored from a backup. This may have run since, so it was not run again.";
  if (!runs || bootId === currentBoot) return undefined;
  return "The worker restarted while this ran. Its changes were discarded, and it was not run again.";
}

/** Fails what may have run without the app knowing how it ended, and returns the rest. */
export async function failInterrupted(open: OpenCommand[], currentBoot: string): Promise<OpenCommand[]> {
  const rest: OpenCommand[] = [];
  for (const command of open) {
    const reason = interruption(command, currentBoot);
    if (reason) await abort({ ...command, reason }, { to: "failed", actor: SYSTEM, cause: "worker_lost" });
    else rest.push(command);
  }
  return rest;
}

/** What the worker must do with a command that has been judged, or given up. */
export function verdictInstructions(
  command: Pick<OpenCommand, "id" | "state" | "reportHash" | "cleared">,
): Instruction[] {
  const { id, state, reportHash, cleared } = command;
  if (state === "committing" && reportHash)
    return [{ kind: "commit", id, reportHash, ...(cleared && { isCleared: true }) }];
  return state === "rolling_back" || state === "rolled_back" || state === "failed" ? [{ kind: "rollback", id }] : [];
}
