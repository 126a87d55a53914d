import { query, sql } from "../db/sql";
import { singleton } from "../singleton";

export const HEARTBEAT_MS = 2000;
export const ONLINE_FOR = sql`interval '10 seconds'`;

/** The open polls of each worker that this replica has heard since its last heartbeat. */
const polls = singleton("worker-polls", () => new Map<string, number>());

function extend(workerIds: string[]): Promise<unknown> {
  // Two replicas that wait for each other's rows could deadlock, and a skipped row is being extended anyway.
  return query(sql`
    UPDATE workers SET online_until = now() + ${ONLINE_FOR}
    WHERE id IN (SELECT id FROM workers WHERE id = ANY(${workerIds}) FOR NO KEY UPDATE SKIP LOCKED)`);
}

/** A worker is online while it polls. One that hangs up on its poll is offline at once. */
export async function whilePolling<T>(
  worker: { id: string; bootId: string; online: boolean },
  signal: AbortSignal,
  poll: () => Promise<T>,
): Promise<T> {
  const { id, bootId, online } = worker;
  const count = (change: number): number =>
    polls()
      .set(id, (polls().get(id) ?? 0) + change)
      .get(id) ?? 0;
  count(1);
  try {
    if (!online) await extend([id]);
    return await poll();
  } finally {
    if (count(-1) === 0 && signal.aborted) {
      polls().delete(id);
      await query(sql`UPDATE workers SET online_until = now() WHERE id = ${id} AND boot_id = ${bootId}`);
    }
  }
}

/** One write for all of this replica's workers, in place of one for each poll. */
export async function heartbeat(): Promise<void> {
  const heard = [...polls()];
  for (const [id, open] of heard) if (open === 0) polls().delete(id);
  if (heard.length > 0) await extend(heard.map(([id]) => id));
}
