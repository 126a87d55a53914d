import type { AgentCoverage } from "@/lib/generated/prisma/client";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { IS_HOSTED, isListed } from "../workers/serving";

export interface MachineCoverage {
  id: string;
  machine: string;
  version: string;
  isHosted: boolean;
  online: boolean;
  lastSeenAt: Date;
  lastCommandAt: Date | null;
  /** Null until it has said which agents are hooked. */
  coverageAt: Date | null;
  /** Null when its token was made on the server's machine. */
  ownerId: string | null;
  person: string | null;
  agents: AgentCoverage[];
}

export interface Coverage {
  /** Those with a missing hook come first. */
  machines: MachineCoverage[];
  /** The people who may submit commands, and have no worker. */
  unwatched: { id: string; name: string; email: string; lastCommandAt: Date | null }[];
}

export function hasLoss({ agents }: MachineCoverage): boolean {
  return agents.some(({ missing }) => missing.length > 0);
}

export async function readCoverage(): Promise<Coverage> {
  const [workers, people] = await Promise.all([
    query<Omit<MachineCoverage, "agents">>(sql`
      SELECT w.id, w.machine, w.version, ${IS_HOSTED} AS "isHosted", w.online_until > now() AS online,
        least(w.online_until, now()) AS "lastSeenAt", w.coverage_at AS "coverageAt", u.id AS "ownerId", u.name AS person,
        w.active_at AS "lastCommandAt"
      FROM workers w JOIN tokens t ON t.id = w.token_id LEFT JOIN users u ON u.id = t.owner_id
      WHERE ${isListed()} ORDER BY lower(u.name), w.machine, w.id`),
    query<Coverage["unwatched"][number]>(sql`
      SELECT id, name, email,
        (SELECT created_at FROM commands WHERE owner_id = u.id ORDER BY id DESC LIMIT 1) AS "lastCommandAt"
      FROM users u WHERE disabled_at IS NULL AND role <> 'auditor' ORDER BY lower(name)`),
  ]);
  const agents = await db.agentCoverage.findMany({
    where: { workerId: { in: workers.map(({ id }) => id) } },
    orderBy: { name: "asc" },
  });
  const machines = workers.map((worker) => ({
    ...worker,
    agents: agents.filter(({ workerId }) => workerId === worker.id),
  }));
  return {
    machines: machines.toSorted((one, other) => Number(hasLoss(other)) - Number(hasLoss(one))),
    unwatched: people.filter(({ id }) => !workers.some(({ ownerId, isHosted }) => ownerId === id && !isHosted)),
  };
}
