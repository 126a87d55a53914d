import type { Caller } from "../auth/caller";
import { type Sql, sql } from "../db/sql";

/**
 * Whether the worker `w`, with its token `t`, runs this caller's commands. A token that nobody owns was made on the
 * server's machine: such a worker serves the other tokens made there, and admins.
 */
export function serves(caller: Caller): Sql {
  return sql`t.revoked_at IS NULL AND (w.shared OR ${isOwnWorker(caller)})`;
}

/** The same without sharing. */
export function isOwnWorker({ userId, role }: Caller): Sql {
  const servedByOwnerless = userId === null || role === "admin";
  return sql`(t.owner_id = ${userId}::text OR (t.owner_id IS NULL AND ${servedByOwnerless}::boolean))`;
}
