import { mkdirSync, realpathSync } from "node:fs";
import { loadConfig, type WorkerConfig } from "@/worker/host/config";
import { chooseRuntime } from "@/worker/host/runtimes/choose";
import type { Runtime, RuntimeName } from "@/worker/host/runtimes/runtime";
import { CallerEnvironments } from "./caller-environment";
import { DiskRoom } from "./disk-room";
import { Pool, type PoolOptions } from "./pool";
import { Sessions } from "./sessions";
import { Store } from "./store";

export interface OpenOptions {
  home: string;
  runtime: RuntimeName | "auto";
  serve: PoolOptions["serve"];
  stopping: AbortSignal;
  onProgress?: (message: string) => void;
}

export interface OpenSessions {
  config: WorkerConfig;
  runtime: Runtime;
  store: Store;
  pool: Pool;
  sessions: Sessions;
  environments: CallerEnvironments;
  room: DiskRoom;
}

/** All of a worker but its talk with the app. */
export async function openSessions({
  runtime: chosen,
  serve,
  stopping,
  onProgress,
  ...options
}: OpenOptions): Promise<OpenSessions> {
  mkdirSync(options.home, { recursive: true, mode: 0o700 });
  const home = realpathSync(options.home);
  const config = loadConfig(home);
  const store = new Store(home);
  const runtime = await chooseRuntime(chosen, home, onProgress);
  const pool = new Pool({ home: options.home, config, runtime, store, serve });
  const environments = new CallerEnvironments(home);
  const room = new DiskRoom(home);
  return {
    environments,
    room,
    config,
    runtime,
    store,
    pool,
    sessions: new Sessions({ home, config, runtime: runtime.name, store, pool, environments, room, stopping }),
  };
}
