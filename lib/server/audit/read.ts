import type { AuditEvent } from "@/lib/generated/prisma/client";
import { db, type Transaction } from "../db";
import { query, type Sql, sql } from "../db/sql";

const BATCH = 2000;

/** Reads audit rows in bulk, at a fraction of what Prisma's own queries cost. */
export async function readEvents(clauses: Sql, tx?: Transaction): Promise<AuditEvent[]> {
  const rows = await query<Omit<AuditEvent, "seq"> & { seq: string | bigint }>(
    sql`
      SELECT seq, at, kind, actor_type AS "actorType", actor_id AS "actorId", actor_name AS "actorName",
        command_id AS "commandId", reason, data, previous_hash AS "previousHash", hash
      FROM audit_events ${clauses}`,
    tx,
  );
  return rows.map((row) => ({ ...row, seq: BigInt(row.seq) }));
}

/** The whole chain as it is now, a batch at a time. */
export async function* readChain(): AsyncGenerator<AuditEvent[]> {
  const [ends] = await db.$queryRaw<{ first: bigint | null; last: bigint | null }[]>`
    SELECT min(seq) AS first, max(seq) AS last FROM audit_events`;
  let next = ends?.first ?? null;
  while (next !== null) {
    const events = await readEvents(sql`WHERE seq BETWEEN ${next} AND ${ends?.last} ORDER BY seq LIMIT ${BATCH}`);
    yield events;
    const end = events[BATCH - 1];
    next = end ? end.seq + 1n : null;
  }
}
