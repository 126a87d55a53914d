import type { Departure, Enrolment } from "@/lib/domain/fleet/enrolment";
import { type Actor, appendAudit, SYSTEM } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { abort } from "../commands/abort";
import { type CommandRecord, RECORD_COLUMNS } from "../commands/record";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { newId } from "../ids";
import { Problem } from "../problem";
import { followRevocation, newTokenSecret } from "../team/tokens";
import { HAS_OPEN_COMMANDS } from "../workers/serving";

/** Makes the tokens of one hosted worker and its agent. They have the enrolment token's owner, and end with it. */
export async function enrol(caller: Caller, name: string): Promise<Enrolment> {
  authorize(caller, "enrol");
  const [worker, agent, id] = [newTokenSecret(), newTokenSecret(), newId()];
  const shared = { name, ownerId: caller.userId };
  await db.$transaction(async (tx) => {
    // A revocation waits for this lock, and so finds the new tokens.
    const valid = await query(sql`SELECT id FROM tokens WHERE id = ${caller.id} AND revoked_at IS NULL FOR SHARE`, tx);
    if (valid.length === 0) throw new Problem("unauthenticated", "This enrolment token was revoked.");
    await tx.token.create({ data: { ...shared, ...worker.stored, id, role: "worker", parentId: caller.id } });
    await tx.token.create({ data: { ...shared, ...agent.stored, id: newId(), role: "agent", parentId: id } });
    await appendAudit(tx, { kind: "worker.enrolled", actor: caller.actor, data: { tokenId: id, machine: name } });
  });
  return { workerToken: worker.secret, agentToken: agent.secret };
}

/** Ends a hosted worker's tokens, and the commands that it can no longer commit. Its history stays. */
async function retire(tokenId: string, actor: Actor, reason: string): Promise<Departure> {
  await db.$transaction(async (tx) => {
    const where = { id: tokenId, revokedAt: null };
    const [token] = await tx.token.updateManyAndReturn({ where, data: { revokedAt: new Date() } });
    if (!token) return;
    await followRevocation(tx, [token]);
    await tx.worker.updateMany({
      where: { tokenId, onlineUntil: { gt: new Date() } },
      data: { onlineUntil: new Date() },
    });
    await appendAudit(tx, { kind: "worker.left", actor, reason, data: { tokenId, machine: token.name } });
  });
  // The sweep ends the rest, of which it is not known how far they got.
  const open = await query<CommandRecord & { machine: string }>(sql`
    SELECT ${RECORD_COLUMNS}, w.machine FROM commands c JOIN workers w ON w.id = c.worker_id
    WHERE w.token_id = ${tokenId} AND c.state IN ('queued', 'running', 'scoring', 'held')`);
  for (const command of open) {
    const ending = `The hosted worker ${command.machine} left before this was committed, so its changes were discarded.`;
    await abort(command, { to: "failed", actor: SYSTEM, cause: "worker_lost", reason: ending });
  }
  return { ended: open.length };
}

export function leave(caller: Caller): Promise<Departure> {
  authorize(caller, "work");
  if (!caller.enrolled) throw new Problem("wrong-state", "Only a worker that has enrolled can leave.");
  return retire(caller.id, caller.actor, "It ended its work.");
}

export async function removeHostedWorker(caller: Caller, id: string): Promise<void> {
  authorize(caller, "manageTeam");
  const worker = await db.worker.findFirst({ where: { id, token: { parentId: { not: null } } } });
  if (!worker) throw new Problem("not-found", "There is no such hosted worker. Reload the page.");
  await retire(worker.tokenId, caller.actor, "An admin removed it.");
}

/** A machine that was destroyed says nothing, and nor does one that is suspended. So each is given a week to wake. */
export async function retireSilentWorkers(): Promise<void> {
  const silent = await query<{ id: string }>(sql`
    SELECT t.id FROM tokens t
    WHERE t.role = 'worker' AND t.parent_id IS NOT NULL AND t.revoked_at IS NULL
      AND t.created_at < now() - interval '7 days' AND NOT EXISTS (
        SELECT FROM workers w
        WHERE w.token_id = t.id AND (w.online_until > now() - interval '7 days' OR ${HAS_OPEN_COMMANDS})
      )
    LIMIT 500`);
  for (const { id } of silent) await retire(id, SYSTEM, "It was silent for 7 days.");
}
