import { appendAudit } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { OPEN_STATES } from "../commands/record";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { Problem } from "../problem";
import { IS_HOSTED, isListed } from "../workers/serving";

export interface WorkerSummary {
  id: string;
  machine: string;
  runtime: string;
  version: string;
  shared: boolean;
  online: boolean;
  isHosted: boolean;
  startedAt: Date;
  lastSeenAt: Date;
  tokenId: string;
  /** For a hosted worker, that of its enrolment token. */
  tokenName: string;
  /** Null when its token was made on the server's machine. */
  owner: string | null;
  queued: number;
  held: number;
  /** Its other open commands. */
  running: number;
}

export function listWorkers(): Promise<WorkerSummary[]> {
  return query<WorkerSummary>(sql`
    SELECT w.id, w.machine, w.runtime, w.version, w.shared, w.online_until > now() AS online,
      w.started_at AS "startedAt", least(w.online_until, now()) AS "lastSeenAt",
      t.id AS "tokenId", coalesce(p.name, t.name) AS "tokenName", ${IS_HOSTED} AS "isHosted", u.name AS owner, counts.*
    FROM workers w JOIN tokens t ON t.id = w.token_id LEFT JOIN tokens p ON p.id = t.parent_id
    LEFT JOIN users u ON u.id = t.owner_id, LATERAL (
      SELECT count(*) FILTER (WHERE state = 'queued')::int AS queued, count(*) FILTER (WHERE state = 'held')::int AS held,
        count(*) FILTER (WHERE state NOT IN ('queued', 'held'))::int AS running
      FROM commands WHERE worker_id = w.id AND state IN ${OPEN_STATES}
    ) counts
    WHERE ${isListed()} ORDER BY online DESC, w.machine, w.id`);
}

/** A shared worker runs the commands of everyone who may submit. */
export async function setWorkerShared(caller: Caller, id: string, shared: boolean): Promise<void> {
  authorize(caller, "manageTeam");
  await db.$transaction(async (tx) => {
    const [worker] = await tx.worker.updateManyAndReturn({ where: { id }, data: { shared } });
    if (!worker) throw new Problem("not-found", "There is no such worker. Reload the page.");
    const data = { workerId: id, machine: worker.machine };
    await appendAudit(tx, { kind: shared ? "worker.shared" : "worker.unshared", actor: caller.actor, data });
  });
}
