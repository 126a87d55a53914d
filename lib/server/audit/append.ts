import type { Transaction } from "../db";
import { query, type Sql, sql, toJson } from "../db/sql";

export interface Actor {
  type: "user" | "token" | "worker" | "approver" | "system";
  id: string | null;
  name: string;
}

export const SYSTEM: Actor = { type: "system", id: null, name: "Caper" };
export const APPROVER: Actor = { type: "approver", id: null, name: "Approver" };
/** Someone with a shell on the server's machine. */
export const CONSOLE: Actor = { type: "system", id: null, name: "Server console" };

/** It can never be erased, so it must hold no secret and nothing bulky. */
export interface AuditEntry {
  /** `subject.event`, such as `token.revoked`. */
  kind: string;
  actor: Actor;
  commandId?: string;
  reason?: string | null;
  data?: Record<string, unknown>;
}

/** Appends the entries, in order, once for each row of `source`. */
export function insertAudit(entries: AuditEntry[], source: Sql = sql`(SELECT 1) AS once`): Sql {
  const rows = entries.map(({ kind, actor, commandId, reason, data = {} }) => ({
    kind,
    actor_type: actor.type,
    actor_id: actor.id,
    actor_name: actor.name,
    command_id: commandId,
    reason,
    data: toJson(data),
  }));
  return sql`
    INSERT INTO audit_events (kind, actor_type, actor_id, actor_name, command_id, reason, data)
    SELECT e.kind, e.actor_type, e.actor_id, e.actor_name, e.command_id, e.reason, e.data
    FROM ${source}, json_populate_recordset(NULL::audit_events, ${toJson(rows)}::text::json) AS e`;
}

/** Call it last in its transaction: from here until the commit, every other audit entry waits. */
export async function appendAudit(tx: Transaction, entry: AuditEntry): Promise<void> {
  await query(insertAudit([entry]), tx);
}
