import type { Transaction } from "../db";
import { query, type Sql, sql, toJson } from "../db/sql";

/** With graphile-worker's back-off, the last attempt comes about an hour and a half after the first. */
const MAX_ATTEMPTS = 9;

export function enqueueExpression(task: string, payload: Sql): Sql {
  return sql`(graphile_worker.add_job(${task}::text, ${payload}, max_attempts => ${MAX_ATTEMPTS}::int)).id::text`;
}

/** Queues a task of `jobs/tasks.ts`. In a transaction, it is queued only if that commits. */
export async function enqueue(task: string, payload: object, tx?: Transaction): Promise<void> {
  await query(sql`SELECT ${enqueueExpression(task, sql`${toJson(payload)}::text::json`)}`, tx);
}
