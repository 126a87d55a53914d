import type { Cause } from "@/lib/domain/command";
import { canTransition, isFinal, type State } from "@/lib/domain/states";
import type { Command } from "@/lib/generated/prisma/client";
import { type AuditEntry, insertAudit } from "../audit/append";
import { progressSoFar, type Written, written } from "../audit/written";
import type { Transaction } from "../db";
import { empty, join, query, raw, type Sql, sql } from "../db/sql";
import { enqueueExpression } from "../jobs/enqueue";
import { log } from "../log";
import { metrics } from "../metrics";
import { settings } from "../settings";
import { announceExpression, announceLocally } from "./events";
import { columnOf, THIS_TRANSACTION } from "./record";

type Fixed = "id" | "state" | "sessionId" | "workerId" | "tokenId" | "ownerId" | "createdAt" | "cause";
export type Changes = Partial<Omit<Command, Fixed | "cleared">> & { cause?: Cause | null; cleared?: Sql };

/** The audit entry's kind is `command.<to>` unless it is given. */
export interface Step extends Omit<AuditEntry, "kind" | "commandId"> {
  to: State;
  kind?: string;
}

export interface Transition extends Step {
  id: string;
  /** The state that the caller saw. If the command has moved on, nothing is written. */
  from: State;
  /** Likewise, the report that the caller saw. */
  reportHash?: string | null;
  /** Likewise, the worker that has it. */
  workerId?: string;
  /** States passed on the way, each with its audit entry. */
  via?: Step[];
  set?: Changes;
  /** Writes that belong to the same change. Each selects from `moved`, the command's new row. */
  also?: Sql[];
  /** What `also` writes that history shows. */
  wrote?: Written;
  answered?: boolean;
}

function assignments(changes: object): Sql[] {
  return Object.entries({ ...changes, writtenBy: THIS_TRANSACTION })
    .filter(([, value]) => value !== undefined)
    .map(([field, value]) => sql`${raw(columnOf(field))} = ${value}`);
}

function clauses(writes: Sql[]): Sql {
  return join(writes.map((write, index) => sql`${raw(`write_${index}`)} AS (${write})`));
}

/** What entering a state means for the other columns. */
function impliedChanges({ to, set }: Transition): Changes & { sealed?: null } {
  const now = new Date();
  const stillRuns = to === "running" || set?.hold === "connection";
  const awaitsPerson = to === "held" && !stillRuns;
  return {
    updatedAt: now,
    hold: null,
    deadlineAt: null,
    ...(to === "held" && { heldAt: now }),
    ...(isFinal(to) && { finishedAt: now }),
    ...((isFinal(to) || awaitsPerson) && { blocksSession: false }),
    ...(!stillRuns && { sealed: null }),
  };
}

function auditEntries(change: Transition, wrote: Written): AuditEntry[] {
  const steps = [...(change.via ?? []), change];
  return steps.map(({ to, kind = `command.${to}`, actor, reason, data }, index) => {
    const from = steps[index - 1]?.to ?? change.from;
    if (!canTransition(from, to)) throw new Error(`A command cannot go from ${from} to ${to}.`);
    const isLast = index === steps.length - 1;
    return { kind, actor, reason, commandId: change.id, data: { ...data, from, to, ...(isLast && { wrote }) } };
  });
}

/**
 * The only way a command's state changes. One statement checks the expected state, writes the new one, appends the
 * audit entry, queues the webhook and wakes the waiters. False means that someone else moved the command first.
 * In a transaction, call it last, as with `appendAudit`.
 */
export async function transition(change: Transition, tx?: Transaction): Promise<boolean> {
  const { id, from, to, reportHash, set, also = [], answered = false } = change;
  const sameReport = reportHash === undefined ? empty : sql`AND report_hash IS NOT DISTINCT FROM ${reportHash}::text`;
  const sameWorker = change.workerId === undefined ? empty : sql`AND worker_id = ${change.workerId}`;
  const progress = from === "running" && set?.command === undefined && !tx ? await progressSoFar(id) : undefined;
  const sameProgress = progress ? sql`AND written_by IS NOT DISTINCT FROM ${progress.writtenBy}::text` : empty;
  const changes = { ...impliedChanges(change), ...set };
  const wrote = { ...progress?.wrote, ...written(changes), ...change.wrote };
  const writes = [...also, insertAudit(auditEntries(change, wrote), sql`moved`)];
  const webhook = to === "held" && settings().webhook;
  const [moved] = await query<{ workerId: string }>(
    sql`
      WITH moved AS (
        UPDATE commands SET ${join(assignments({ state: to, ...changes }))}
        WHERE id = ${id} AND state = ${from} ${sameReport} ${sameWorker} ${sameProgress}
        RETURNING id, state, worker_id, report_hash
      ), ${clauses(writes)}
      SELECT c.worker_id AS "workerId", ${announceExpression(from, answered, !tx)}::text
        ${webhook ? sql`, ${enqueueExpression("webhook", sql`json_build_object('id', c.id, 'reportHash', c.report_hash)`)}` : empty}
      FROM moved c`,
    tx,
  );
  if (!moved) {
    const latest = progress && (await progressSoFar(id));
    return latest !== undefined && latest.writtenBy !== progress?.writtenBy && transition(change);
  }
  if (!tx) announceLocally({ id, from, state: to, workerId: moved.workerId, answered });
  metrics().transitions.inc({ state: to });
  log[isFinal(to) || to === "held" ? "info" : "debug"]({ command: id, from, to }, "command moved");
  return true;
}

/**
 * Changes a command without moving it, and wakes those who watch it. False if it has left that state. Unless the
 * command is running, a change to what history shows needs an audit entry in `also`, with `wrote: written(set)`.
 */
export async function amend(
  { id, state }: { id: string; state: State },
  set: Changes & { sealed?: null },
  also: Sql[],
): Promise<boolean> {
  const amended = await query(sql`
    WITH moved AS (
      UPDATE commands SET ${join(assignments(set))} WHERE id = ${id} AND state = ${state} RETURNING id, state, worker_id
    ), ${clauses(also)}
    SELECT ${announceExpression(state, false, false)} FROM moved c`);
  return amended.length > 0;
}
