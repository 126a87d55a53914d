import {
  type CoverageLoss,
  type CoverageReport,
  compareCoverage,
  describePlaces,
  EVERYWHERE,
} from "@/lib/domain/fleet/coverage";
import { type Actor, type AuditEntry, appendAudit, insertAudit, SYSTEM } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { db, type Transaction } from "../db";
import { query, sql, storableText } from "../db/sql";
import { newId } from "../ids";
import { enqueue } from "../jobs/enqueue";
import { Problem } from "../problem";
import { settings } from "../settings";
import type { KnownWorker } from "../workers/route";
import { IS_HOSTED } from "../workers/serving";

/** Queues the webhook, and returns the audit entry. */
async function announceLoss(tx: Transaction, actor: Actor, loss: Omit<CoverageLoss, "id">): Promise<AuditEntry> {
  if (settings().webhook) await enqueue("webhook", { loss: { id: newId(), ...loss } }, tx);
  const { reason, ...data } = loss;
  return { kind: "worker.coverage_lost", actor, reason, data };
}

export async function receiveCoverage(worker: KnownWorker, report: CoverageReport): Promise<void> {
  const { id: workerId, machine, actor } = worker;
  const projects = report.projects.map(storableText);
  await db.$transaction(async (tx) => {
    const { agents: known, token } = await tx.worker.update({
      where: { id: workerId },
      data: { coverageAt: new Date() },
      include: { agents: true, token: { select: { ownerId: true, owner: { select: { name: true } } } } },
    });
    const person = token.owner?.name ?? null;
    const entries: AuditEntry[] = [];
    // An agent whose whole folder of settings was deleted is no longer reported.
    const absent = known.map(({ name, title }) => ({ name, title, hooked: [] }));
    const agents = new Map([...absent, ...report.agents].map((agent) => [storableText(agent.name), agent]));
    for (const [name, agent] of agents) {
      const [title, hooked] = [storableText(agent.title), agent.hooked.map(storableText)];
      const before = known.find((row) => row.name === name);
      const earlier = before ?? { hooked, missing: [], dismissed: [] };
      const { missing, dismissed, lost, restored } = compareCoverage(earlier, hooked, projects);
      const where = { workerId_name: { workerId, name } };
      const row = {
        title,
        hooked,
        missing,
        dismissed,
        missingSince: missing.length > 0 ? (before?.missingSince ?? new Date()) : null,
      };
      if (missing.length === 0 && !report.agents.includes(agent)) await tx.agentCoverage.delete({ where });
      else await tx.agentCoverage.upsert({ where, create: { workerId, name, ...row }, update: row });

      const about = { workerId, machine, person, ownerId: token.ownerId, agents: [name] };
      if (lost.length > 0) {
        const reason = `Caper's hook for ${title} is missing or switched off in ${describePlaces(lost)}.`;
        const loss = { ...about, projects: lost.includes(EVERYWHERE) ? [] : lost, reason };
        entries.push(await announceLoss(tx, actor, { ...loss, cause: "hook_missing" }));
      }
      if (restored.length > 0) {
        const reason = `Caper's hook for ${title} is back in ${describePlaces(restored)}.`;
        entries.push({ kind: "worker.coverage_restored", actor, reason, data: about });
      }
    }
    if (entries.length > 0) await query(insertAudit(entries), tx);
  });
}

/** For a hook that is gone for good, as when its agent is no longer used. */
export async function dismissLoss(caller: Caller, workerId: string, name: string): Promise<void> {
  authorize(caller, "manageTeam");
  await db.$transaction(async (tx) => {
    // A report takes the same lock, so none that is under way writes the loss back.
    const [worker] = await query<{ machine: string }>(
      sql`SELECT machine FROM workers WHERE id = ${workerId} FOR NO KEY UPDATE`,
      tx,
    );
    const count = await tx.$executeRaw(sql`
      UPDATE agent_coverage SET dismissed = dismissed || missing, missing = '{}', missing_since = NULL
      WHERE worker_id = ${workerId} AND name = ${name} AND missing_since IS NOT NULL`);
    if (!worker || count === 0) throw new Problem("not-found", "That hook is no longer missing. Reload the page.");
    const data = { workerId, machine: worker.machine, agents: [name] };
    await appendAudit(tx, { kind: "worker.coverage_dismissed", actor: caller.actor, data });
  });
}

/**
 * Only the worker watches a machine's hooks, so its long silence is a loss too. So is a revoked token, once there has
 * been time to start with another, unless its owner has left the team.
 */
export async function noteSilentMachines(): Promise<void> {
  await db.$transaction(async (tx) => {
    const silent = await query<
      Pick<CoverageLoss, "workerId" | "machine" | "person" | "ownerId" | "agents"> & { revoked: boolean }
    >(
      sql`
        UPDATE workers w SET silence_noted_at = now() FROM tokens t LEFT JOIN users u ON u.id = t.owner_id
        WHERE t.id = w.token_id AND NOT ${IS_HOSTED} AND u.disabled_at IS NULL
          AND (w.silence_noted_at IS NULL OR w.silence_noted_at < w.coverage_at)
          AND (w.online_until < now() - interval '7 days' OR t.revoked_at < now() - interval '10 minutes')
          AND EXISTS (SELECT FROM agent_coverage WHERE worker_id = w.id AND hooked <> '{}')
        RETURNING w.id AS "workerId", w.machine, u.name AS person, u.id AS "ownerId", t.revoked_at IS NOT NULL AS revoked,
          ARRAY(SELECT name FROM agent_coverage WHERE worker_id = w.id AND hooked <> '{}' ORDER BY name) AS agents`,
      tx,
    );
    const entries: AuditEntry[] = [];
    for (const { revoked, ...about } of silent) {
      const cause = revoked ? "token_revoked" : "worker_silent";
      const reason = `${revoked ? "Its worker's token was revoked" : "Its worker has been offline for 7 days"}, so nothing watches its hooks.`;
      entries.push(await announceLoss(tx, SYSTEM, { ...about, projects: [], cause, reason }));
    }
    if (entries.length > 0) await query(insertAudit(entries), tx);
  });
}
