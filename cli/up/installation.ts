import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readJson } from "@/lib/machine/files";
import { caperHome } from "@/lib/machine/home";
import { tryLock } from "@/lib/machine/lock";
import { isAlive, processIdentity, signalIfAlive } from "@/lib/machine/processes";
import { PartsRecord } from "./parts-record";
import { Service, type ServiceSpec } from "./service";
import { stopRequested } from "./signals";

const LEFTOVER_GRACE_MS = 3000;

export type AddService = (spec: ServiceSpec) => Service;

/** Names the process of each running part. */
export function partsFile(home = caperHome()): string {
  return join(home, "parts.json");
}

async function endLeftover(identity: string): Promise<void> {
  const deadline = Date.now() + LEFTOVER_GRACE_MS;
  while (isAlive(identity)) {
    if (Date.now() > deadline) signalIfAlive(identity, "SIGKILL");
    await sleep(50);
  }
}

/** After a `kill -9`, the last run's app and worker stop by themselves, but may not have finished. */
async function endLeftovers(): Promise<void> {
  const { app, worker } = readJson(partsFile()) ?? {};
  await Promise.all([app, worker].filter((identity) => typeof identity === "string").map(endLeftover));
}

export function claimHome(home: string): () => void {
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    const lock = tryLock(join(home, "up.lock"));
    if (lock.kind === "taken") return lock.release;
    throw new Error(`Caper is already running from it, as process ${lock.pid}. Use that one or stop it`);
  } catch (error) {
    throw new Error(`Cannot use ${home}: ${(error as Error).message}; or set CAPER_HOME to another folder.`);
  }
}

/** Runs the services that `start` adds until a signal comes, and then stops them, last first. */
export async function runInstallation(
  start: (add: AddService) => Promise<void>,
  { exclusive = true } = {},
): Promise<void> {
  process.env.CAPER_HOME = caperHome();
  const release = exclusive ? claimHome(process.env.CAPER_HOME) : undefined;
  const stop = stopRequested();
  const services: Service[] = [];
  const parts = exclusive ? new PartsRecord(partsFile()) : undefined;
  let isStopping = false;
  const add: AddService = (spec) => {
    if (isStopping) throw new Error("Caper is stopping.");
    const service = new Service(spec, ({ pid }) => {
      parts?.set(spec.name, pid === undefined ? undefined : processIdentity(pid));
    });
    services.unshift(service);
    return service;
  };
  try {
    if (exclusive) await endLeftovers();
    await Promise.race([start(add), stop]);
    await stop;
  } finally {
    isStopping = true;
    for (const service of services) await service.stop();
    parts?.remove();
    release?.();
  }
}
