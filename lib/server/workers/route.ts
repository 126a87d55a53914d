import type { Destination } from "@/lib/domain/network/connection";
import { BOOT_ID_HEADER, WORKER_ID_HEADER } from "@/lib/domain/worker-protocol";
import type { Actor } from "../audit/append";
import { authorize, hasSecret } from "../auth/caller";
import { type CommandRecord, findCommand } from "../commands/record";
import { query, sql } from "../db/sql";
import { bearerOf, type Handler, identify, openRoute } from "../http/route";
import { Problem } from "../problem";

/** A report with its output, as base64. */
export const UPLOAD_LIMIT = 256 * 1024 * 1024;

export interface KnownWorker {
  id: string;
  bootId: string;
  machine: string;
  registries: Destination[];
  online: boolean;
  actor: Actor;
}

export function workerActor({ id, machine }: { id: string; machine: string }): Actor {
  return { type: "worker", id, name: machine };
}

export function identityOf({ headers }: Request): { clientId: string; bootId: string } {
  const [clientId, bootId] = [headers.get(WORKER_ID_HEADER), headers.get(BOOT_ID_HEADER)];
  if (clientId && bootId && clientId.length <= 200 && bootId.length <= 200) return { clientId, bootId };
  throw new Problem("invalid-request", "Send the Caper-Worker and Caper-Boot headers, each of 1 to 200 characters.");
}

export function superseded(): Problem {
  return new Problem(
    "superseded",
    "Another worker has started with this token and id. Give each worker its own token.",
  );
}

type WorkerRow = Omit<KnownWorker, "actor">;

/** The usual case in one statement: a valid token, whose use has been noted lately, and its registered worker. */
async function findWorker(request: Request): Promise<WorkerRow | undefined> {
  const [worker] = await query<WorkerRow>(sql`
    SELECT w.id, w.boot_id AS "bootId", w.machine, w.registries, w.online_until > now() AS online
    FROM tokens t JOIN workers w ON w.token_id = t.id
    WHERE ${hasSecret(bearerOf(request) ?? "")} AND t.revoked_at IS NULL
      AND t.last_used_at > now() - interval '2 minutes' AND w.client_id = ${request.headers.get(WORKER_ID_HEADER)}`);
  return worker;
}

/** A route for a worker that has registered, from its latest boot. */
export function workerRoute(
  handle: (call: { request: Request; worker: KnownWorker; params: { id: string } }) => Promise<unknown>,
): Handler {
  return openRoute<{ id: string }>(async (request, params) => {
    let worker = await findWorker(request);
    if (!worker) {
      authorize(await identify(request), "work");
      worker = await findWorker(request);
    }
    const { bootId } = identityOf(request);
    if (!worker) throw new Problem("not-registered", "This worker is not registered. Register it first.");
    if (worker.bootId !== bootId) throw superseded();
    return handle({ request, worker: { ...worker, actor: workerActor(worker) }, params });
  });
}

/** Undefined for a command of another worker, as for one that does not exist. */
export async function findAssigned(worker: KnownWorker, id: string): Promise<CommandRecord | undefined> {
  const command = await findCommand(id);
  return command?.workerId === worker.id ? command : undefined;
}
