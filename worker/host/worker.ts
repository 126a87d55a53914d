import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@/lib/domain/common/errors";
import type { Places } from "@/lib/domain/policies/places";
import { type Poll, PROTOCOL_VERSION, type Registration, reconciledSchema } from "@/lib/domain/worker-protocol";
import { installRoot } from "@/lib/machine/install-root";
import { AppClient, AppRefusal } from "./app-client";
import { type FindAgents, readCoverage } from "./coverage";
import { Dispatcher } from "./dispatcher";
import { followFloors } from "./floors";
import { AgentLines } from "./gate/agent-lines";
import { Authority } from "./gate/authority";
import { findRegistries } from "./gate/registries";
import { serveGate } from "./gate/worker-gate";
import { warn } from "./log";
import { removeOtherPrograms } from "./runtimes/programs";
import type { RuntimeName } from "./runtimes/runtime";
import { housekeepingIntervalMs, keepHouse } from "./sessions/housekeeping";
import { openSessions } from "./sessions/open-sessions";
import { Store } from "./sessions/store";
import { upgradeSandboxes } from "./sessions/upgrade";
import { proveSandbox } from "./trial";
import { watchReads } from "./watch-reads";

const POLL_SECONDS = 20;
const POLL_TIMEOUT_MS = (POLL_SECONDS + 10) * 1000;
const STOP_GRACE_MS = 10_000;
const RECOVERY_WAIT_MS = 30_000;
const FAREWELL_MS = 2000;
const RECONCILE_BATCH = 10_000;

export interface WorkerOptions {
  home: string;
  url: string;
  token: string;
  runtime: RuntimeName | "auto";
  /** By default, the host name. */
  name?: string;
  findAgents: FindAgents;
  onProgress?: (message: string) => void;
}

export interface RunningWorker {
  runtime: RuntimeName;
  /** Rejects if the app turns the worker away, as when its token is revoked. Resolves after `stop`. */
  finished: Promise<void>;
  /** Takes no more work, gives commands a moment to finish, and closes every sandbox. */
  stop(): Promise<void>;
}

function controller(): AbortController {
  const made = new AbortController();
  setMaxListeners(0, made.signal);
  return made;
}

/** Resolves once the worker is registered with the app and can run a command. */
export async function startWorker({
  home,
  url,
  token,
  runtime: chosen,
  name = hostname(),
  findAgents,
  onProgress,
}: WorkerOptions): Promise<RunningWorker> {
  const [polling, working] = [controller(), controller()];
  const app = new AppClient(url, token, new Store(home).workerId());
  const placesOf = (id: string): Places | undefined => sessions.placesOf(id);
  const [authority, agentLines] = [new Authority(), new AgentLines(home)];
  const [registries, { config, runtime, store, pool, sessions, environments, room }] = await Promise.all([
    findRegistries(home),
    openSessions({
      home,
      runtime: chosen,
      onProgress,
      stopping: working.signal,
      serve: (channel, claim) => {
        serveGate(channel, {
          appUrl: url,
          registries,
          authority,
          agentLines,
          claim,
          placesOf,
          post: (path, body, options) => app.post(path, body, options),
        });
      },
    }),
  ]);
  const dispatcher = new Dispatcher(app, sessions, working.signal);
  const { version } = JSON.parse(readFileSync(join(installRoot(), "package.json"), "utf8"));
  const registration: Registration = {
    protocol: PROTOCOL_VERSION,
    machine: name,
    version,
    runtime: runtime.name,
    registries,
    sealingKey: environments.publicKey,
  };
  const takeFloors = followFloors(home, config);
  const register = (): Promise<void> =>
    app.deliver("/register", () => registration, { signal: polling.signal }).then(takeFloors);

  async function poll(): Promise<void> {
    const request = (): Poll => ({
      active: dispatcher.activeKeys(),
      capacity: Math.max(0, config.concurrency - dispatcher.foregroundRuns()),
      waitSeconds: POLL_SECONDS,
    });
    while (!polling.signal.aborted) {
      try {
        const answer = await app.deliver("/poll", request, { signal: polling.signal, timeout: POLL_TIMEOUT_MS });
        takeFloors(answer);
        dispatcher.accept(answer);
      } catch (error) {
        if (error instanceof AppRefusal && error.code === "not-registered") await register();
        else if (!polling.signal.aborted) throw error;
      }
    }
  }

  /** Deletes the layers of commands that the app has finished with. */
  async function reconcile(): Promise<void> {
    const ids = store
      .pendingIds()
      .filter((id) => !dispatcher.isActive(id))
      .slice(0, RECONCILE_BATCH);
    if (ids.length === 0) return;
    const pending = new Set(reconciledSchema.parse(await app.post("/reconcile", { ids })).pending);
    for (const id of ids) if (!pending.has(id) && !dispatcher.isActive(id)) await sessions.release(id);
  }

  async function reportCoverage(): Promise<void> {
    await app.post("/coverage", await readCoverage(home, store, findAgents), { signal: polling.signal });
  }

  async function maintain(recovered: Promise<void>): Promise<void> {
    await recovered;
    while (!polling.signal.aborted) {
      for (const chore of [
        reconcile,
        (): Promise<void> => keepHouse(config, store, pool),
        async (): Promise<void> => room.keepReserve(),
        reportCoverage,
      ]) {
        await chore().catch(
          (error: unknown) => polling.signal.aborted || warn(`Housekeeping failed: ${messageOf(error)}`),
        );
      }
      await sleep(housekeepingIntervalMs(config), undefined, { signal: polling.signal }).catch(() => {});
    }
  }

  async function stop(): Promise<void> {
    polling.abort();
    await Promise.race([dispatcher.idle(), sleep(STOP_GRACE_MS, undefined, { ref: false })]);
    await pool.closeAll();
    await Promise.race([dispatcher.drained(), sleep(FAREWELL_MS, undefined, { ref: false })]);
    working.abort();
    app.close();
  }

  await runtime.reapOrphans();
  removeOtherPrograms(home);
  await proveSandbox(runtime, home, { remember: true });
  environments.announce(url);
  await upgradeSandboxes(config, store, pool);
  const recovered = sessions.recover();
  // So that a healthy Caper seldom has a commit half applied, without one stuck workspace holding up the others.
  await Promise.race([recovered, sleep(RECOVERY_WAIT_MS, undefined, { ref: false })]);
  await register();
  void maintain(recovered);
  watchReads(store, app, polling.signal).catch((error: unknown) =>
    warn(`Held commands' files are no longer watched: ${messageOf(error)}`),
  );
  return {
    runtime: runtime.name,
    finished: poll().catch((error: unknown) => stop().then(() => Promise.reject(error))),
    stop,
  };
}
