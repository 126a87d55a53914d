import type { Caller } from "../auth/caller";
import { OPEN_STATES } from "../commands/record";
import { type Sql, sql } from "../db/sql";
import { settings } from "../settings";

// These are conditions on a worker `w` and its token `t`.

export const IS_HOSTED = sql`t.parent_id IS NOT NULL`;

export const HAS_OPEN_COMMANDS = sql`EXISTS (SELECT FROM commands WHERE worker_id = w.id AND state IN ${OPEN_STATES})`;

/** A hosted worker that has fallen silent leaves the lists once nothing waits for it, and is back if it wakes. */
export function isListed(): Sql {
  return sql`t.revoked_at IS NULL AND (NOT ${IS_HOSTED} OR ${HAS_OPEN_COMMANDS}
    OR w.online_until > now() - make_interval(secs => ${settings().workerGraceSeconds}))`;
}

/** A token that nobody owns was made on the server's machine: its worker serves the other tokens made there, and admins'. */
function hasSameOwner({ userId }: Caller): Sql {
  return sql`(t.owner_id = ${userId}::text OR (t.owner_id IS NULL AND (${userId}::text IS NULL
    OR EXISTS (SELECT FROM users WHERE id = ${userId}::text AND role = 'admin'))))`;
}

/** Whether it runs this caller's commands, if the caller names it. A hosted worker's agent has only that worker. */
export function serves(caller: Caller): Sql {
  if (caller.role === "enrolment") return sql`false`;
  if (caller.enrolled) return sql`t.revoked_at IS NULL AND ${isOwnWorker(caller)}`;
  return sql`t.revoked_at IS NULL AND (w.shared OR ${hasSameOwner(caller)})`;
}

/** Whether it also runs those that name no worker. */
export function servesUnasked(caller: Caller): Sql {
  return caller.enrolled ? serves(caller) : sql`${serves(caller)} AND NOT ${IS_HOSTED}`;
}

/** Whether the caller's variables may go to it. */
export function isOwnWorker(caller: Caller): Sql {
  return caller.enrolled ? sql`t.id = ${caller.enrolled.parentId}` : sql`${hasSameOwner(caller)} AND NOT ${IS_HOSTED}`;
}
