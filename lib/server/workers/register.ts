import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Floors } from "@/lib/domain/fleet/floors";
import { PROTOCOL_VERSION, registrationSchema } from "@/lib/domain/worker-protocol";
import { appendAudit } from "../audit/append";
import type { Caller } from "../auth/caller";
import { workerTopic } from "../commands/events";
import { db, type Transaction } from "../db";
import { publish } from "../db/notifications";
import { query, type Sql, sql, toJson } from "../db/sql";
import { readFloors } from "../fleet/floors";
import { readJson } from "../http/body";
import { newId } from "../ids";
import { Problem, parseOrRefuse } from "../problem";
import { failInterrupted, readOpenCommands } from "./open-commands";
import { HEARTBEAT_MS, ONLINE_FOR } from "./presence";
import { identityOf, workerActor } from "./route";
import { IS_HOSTED } from "./serving";

const LAPSE_CHECK_MS = 200;

const versionedSchema = z.looseObject({ protocol: z.number() });

function checkProtocol(protocol: number): void {
  if (protocol === PROTOCOL_VERSION) return;
  const older = protocol < PROTOCOL_VERSION ? "worker" : "server";
  throw new Problem(
    "protocol-mismatch",
    `The worker speaks protocol ${protocol} and the server speaks ${PROTOCOL_VERSION}. Upgrade Caper on the ${older}.`,
  );
}

/** Nothing can be polling as `w`. A replacement that has run out was never used, and the old secret is refused. */
const HAS_STOPPED = sql`(t.revoked_at IS NOT NULL OR (t.replaced_until <= now()) IS TRUE OR w.online_until <= now())`;

/** This worker's rows `w` under other tokens `t` of the same owner. Only its CAPER_HOME has both its id and its key. */
function earlierRows(caller: Caller, clientId: string, sealingKey: string): Sql {
  return sql`
    FROM workers w JOIN tokens t ON t.id = w.token_id
    WHERE w.client_id = ${clientId} AND w.sealing_key = ${sealingKey} AND NOT ${IS_HOSTED}
      AND t.owner_id IS NOT DISTINCT FROM ${caller.userId}::text
      AND NOT EXISTS (SELECT FROM workers WHERE token_id = ${caller.id} AND client_id = ${clientId})`;
}

/**
 * A worker that was turned away or crashed counts as online a little longer, and so does a copy that runs beside this
 * one. Waits until they can be told apart: only the copy's time is extended past one more heartbeat.
 */
async function waitForLapse(earlier: Sql): Promise<void> {
  const start = Date.now();
  for (;;) {
    const sinceHeartbeat = `${Date.now() - start - 2 * HEARTBEAT_MS} milliseconds`;
    const unsure = await query(sql`
      SELECT w.id ${earlier} AND NOT ${HAS_STOPPED}
        AND w.online_until < now() + ${ONLINE_FOR} - ${sinceHeartbeat}::text::interval`);
    if (unsure.length === 0) return;
    await sleep(LAPSE_CHECK_MS);
  }
}

/**
 * A worker that comes back with another token of the same owner is still that worker, with its sessions, holds and
 * undo. A share does not outlast a revocation.
 */
async function adoptEarlier(tx: Transaction, caller: Caller, earlier: Sql): Promise<void> {
  await query(
    sql`
      UPDATE workers SET token_id = ${caller.id}, shared = earlier.shared FROM (
        SELECT w.id, w.shared AND t.revoked_at IS NULL AS shared ${earlier} AND ${HAS_STOPPED}
        ORDER BY w.started_at DESC LIMIT 1
      ) earlier
      WHERE workers.id = earlier.id
      RETURNING workers.id`,
    tx,
  );
}

export async function registerWorker(
  caller: Caller,
  request: Request,
): Promise<{ id: string; protocol: number; floors: Floors }> {
  // The version comes first, because another version's registration may have another shape.
  const body = await readJson(request, versionedSchema);
  checkProtocol(body.protocol);
  const { runtime, registries, sealingKey = null, ...names } = parseOrRefuse(registrationSchema, body);
  const [machine, version] = [names.machine.slice(0, 255), names.version.slice(0, 100)];
  const { clientId, bootId } = identityOf(request);
  const earlier = sealingKey && !caller.enrolled ? earlierRows(caller, clientId, sealingKey) : undefined;
  if (earlier) await waitForLapse(earlier);
  const id = await db.$transaction(async (tx) => {
    if (earlier) await adoptEarlier(tx, caller, earlier);
    const [worker] = await query<{ id: string; machine: string }>(
      sql`
        INSERT INTO workers (id, token_id, client_id, boot_id, machine, version, runtime, registries, sealing_key, online_until)
        VALUES (${newId()}, ${caller.id}, ${clientId}, ${bootId}, ${machine}, ${version}, ${runtime},
          ${toJson(registries)}::text::jsonb, ${sealingKey}, now() + ${ONLINE_FOR})
        ON CONFLICT (token_id, client_id) DO UPDATE SET boot_id = excluded.boot_id, machine = excluded.machine,
          version = excluded.version, runtime = excluded.runtime, registries = excluded.registries,
          sealing_key = excluded.sealing_key, online_until = excluded.online_until, started_at = now()
        RETURNING id, machine`,
      tx,
    );
    if (!worker) throw new Error("The worker was not stored.");
    const data = { tokenId: caller.id, runtime, version };
    await appendAudit(tx, { kind: "worker.registered", actor: workerActor(worker), data });
    return worker.id;
  });
  await failInterrupted(await readOpenCommands({ id, bootId }), bootId);
  // Ends the poll of an earlier boot.
  await publish(workerTopic(id), null);
  return { id, protocol: PROTOCOL_VERSION, floors: (await readFloors()).floors };
}
