import type { Status } from "@/lib/domain/command";
import type { CheckStatus } from "@/lib/domain/model-check";
import { can } from "@/lib/domain/roles";
import { PROTOCOL_VERSION } from "@/lib/domain/worker-protocol";
import { homeShortage } from "@/lib/machine/disk";
import manifest from "@/package.json";
import type { Caller } from "./auth/caller";
import { query, sql } from "./db/sql";
import { readApprover } from "./model/checks";
import { Problem } from "./problem";
import { settings } from "./settings";
import { isListed, isOwnWorker, serves } from "./workers/serving";

export const VERSION = manifest.version;

function modelName(): string | null {
  return process.env.CAPER_MODEL?.trim() || null;
}

async function checkStatusFor({ role }: Caller): Promise<CheckStatus | undefined> {
  const status = (await readApprover())?.check.status;
  return status && (can(role, "read") ? status : { ...status, error: undefined });
}

export async function readStatus(caller: Caller): Promise<Status> {
  const [check, [database], workers] = await Promise.all([
    checkStatusFor(caller),
    query<{ version: string }>(sql`SELECT current_setting('server_version') AS version`),
    query<Status["workers"][number]>(sql`
      SELECT w.id, w.machine, w.runtime, w.version, w.online_until > now() AS online,
        CASE WHEN ${isOwnWorker(caller)} THEN w.sealing_key END AS "sealingKey"
      FROM workers w JOIN tokens t ON t.id = w.token_id WHERE ${serves(caller)} AND ${isListed()}
      ORDER BY w.online_until DESC LIMIT 100`),
  ]);
  return {
    version: VERSION,
    protocol: PROTOCOL_VERSION,
    url: settings().publicUrl,
    caller: { name: caller.name, role: caller.role },
    approver: { model: modelName(), check },
    database: { version: database?.version ?? "" },
    workers,
  };
}

/** A load balancer must not ask for a worker: workers can only reach the app through it. */
export async function readHealth(needsWorker: boolean): Promise<object> {
  const shortage = homeShortage();
  // Before the database is asked, which may be on that disk. A replica with an outside one serves on without it.
  if (needsWorker && shortage?.isFull) throw new Problem("disk-full", shortage.message, { retryAfterSeconds: 5 });
  const [worker] = await query<{ runtime: string }>(sql`
    SELECT w.runtime FROM workers w JOIN tokens t ON t.id = w.token_id
    WHERE w.online_until > now() AND t.revoked_at IS NULL ORDER BY w.started_at DESC LIMIT 1`);
  if (needsWorker && !worker) {
    throw new Problem("no-worker", "The app is up, but no worker is. Start one with `caper worker` or `caper up`.");
  }
  return {
    status: "ok",
    runtime: worker?.runtime ?? null,
    approver: modelName() ?? "rules",
    warning: shortage?.message,
  };
}
