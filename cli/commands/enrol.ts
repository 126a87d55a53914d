import { once } from "node:events";
import { caperHome } from "@/lib/machine/home";
import { keepHeapSmall } from "@/lib/machine/small-heap";
import { type RunningWorker, startWorker } from "@/worker/host/worker";
import { takeSettings } from "../fleet/enrol-settings";
import { findAgents } from "../fleet/find-agents";
import { endResident, hookAgents } from "../fleet/hook-agents";
import { type Identity, joinTeam, leaveTeam } from "../fleet/identity";
import { linger } from "../fleet/linger";
import { runProgram } from "../fleet/program";
import { isRefusedToken } from "../fleet/refused-token";
import { tell } from "../terminal";
import { claimHome } from "../up/installation";
import { chosenRuntime, prepareRuntime } from "../up/runtime";
import type { Arguments } from "../usage/arguments";

async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}

async function work(identity: Identity, program: string[], lingerMs: number, stop: AbortSignal): Promise<number> {
  if (program.length === 0) return untilAborted(stop).then(() => 0);
  const code = await runProgram(program, stop);
  await linger(identity, lingerMs, stop);
  return code;
}

export async function main({ positionals: program }: Arguments<"enrol">): Promise<number> {
  const settings = takeSettings(process.env);
  const runtime = chosenRuntime();
  keepHeapSmall();
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort(signal));
  const stopped = untilAborted(stopping.signal).then(() => undefined);
  const release = claimHome(caperHome());
  let identity: Identity | undefined;
  let worker: RunningWorker | undefined;
  try {
    await prepareRuntime(runtime);
    identity = await joinTeam(settings, stopping.signal).catch((error: unknown) => {
      if (!stopping.signal.aborted) throw error;
      return undefined;
    });
    if (identity) {
      const { url, name, workerToken: token } = identity;
      hookAgents();
      const options = { home: caperHome(), url, token, name, runtime, findAgents, onProgress: tell };
      worker = await Promise.race([startWorker(options), stopped]);
    }
    if (!identity || !worker) throw new Error("A signal came before the worker was ready, so nothing ran.");
    tell(`enrolled at ${identity.url} as ${identity.name}, on the ${worker.runtime} runtime`);
    let failure: unknown;
    worker.finished.catch((error: unknown) => {
      failure = isRefusedToken(error) ? new Error("This worker was removed, or its enrolment token revoked.") : error;
      stopping.abort("SIGTERM");
    });
    const code = await work(identity, program, settings.lingerMs, stopping.signal);
    if (failure) throw failure;
    return code;
  } finally {
    await worker?.stop();
    if (identity) await leaveTeam(identity).then(endResident);
    release();
  }
}
