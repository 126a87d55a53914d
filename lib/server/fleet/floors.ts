import { type Floors, floorsSchema, NO_FLOORS } from "@/lib/domain/fleet/floors";
import { appendAudit } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { db, type Transaction } from "../db";
import { query, sql } from "../db/sql";
import { Problem } from "../problem";

export interface FloorsInForce {
  /** 0 while none were ever set. */
  version: number;
  floors: Floors;
  author?: string;
  createdAt?: Date;
}

export async function readFloors(tx?: Transaction): Promise<FloorsInForce> {
  const [newest] = await query<FloorsInForce>(
    sql`SELECT version, floors, author, created_at AS "createdAt" FROM worker_floors ORDER BY version DESC LIMIT 1`,
    tx,
  );
  return newest ?? { version: 0, floors: NO_FLOORS };
}

/** The same statement notes the activity of a worker that is being given work. */
export async function floorsForPoll(workerId: string, hasWork: boolean): Promise<Floors> {
  const [newest] = await query<{ floors: Floors }>(sql`
    WITH noted AS (
      UPDATE workers SET active_at = now()
      WHERE id = ${workerId} AND ${hasWork}::boolean AND (active_at IS NULL OR active_at < now() - interval '1 minute')
    )
    SELECT floors FROM worker_floors ORDER BY version DESC LIMIT 1`);
  return newest?.floors ?? NO_FLOORS;
}

/** `seen` is the version that the change was made to. Returns the new one. */
export async function setFloors(caller: Caller, given: unknown, seen: number): Promise<number> {
  authorize(caller, "manageTeam");
  const { data: floors, error } = floorsSchema.safeParse(given);
  if (error) {
    const causes = error.issues.map(
      ({ path, message }) => `${path.findLast((key) => typeof key === "string")}: ${message}`,
    );
    throw new Problem("invalid-request", `${causes.slice(0, 5).join(". ")}.`);
  }
  return db.$transaction(async (tx) => {
    await tx.$executeRaw`LOCK TABLE worker_floors IN EXCLUSIVE MODE`;
    const { version, author } = await readFloors(tx);
    if (version !== seen) {
      throw new Problem("conflict", `${author} changed the floors meanwhile. Copy your changes, and reload the page.`);
    }
    const saved = await tx.workerFloors.create({ data: { floors, author: caller.name } });
    await appendAudit(tx, { kind: "worker.floors_changed", actor: caller.actor, data: floors });
    return saved.version;
  });
}
