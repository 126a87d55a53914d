import { mkdirSync, realpathSync } from "node:fs";
import type { Channel } from "@/worker/channel/channel";
import { loadConfig, type WorkerConfig } from "@/worker/config";
import { chooseLauncher } from "@/worker/launchers/choose";
import type { Launcher, Runtime } from "@/worker/launchers/launcher";
import { Pool } from "./pool";
import { Sessions } from "./sessions";
import { Store } from "./store";

export interface OpenOptions {
  home: string;
  runtime: Runtime | "auto";
  serve(channel: Channel): void;
  stopping: AbortSignal;
  onProgress?: (message: string) => void;
}

export interface OpenSessions {
  config: WorkerConfig;
  launcher: Launcher;
  store: Store;
  pool: Pool;
  sessions: Sessions;
}

/** All of a worker but its talk with the app. */
export async function openSessions({
  runtime,
  serve,
  stopping,
  onProgress,
  ...options
}: OpenOptions): Promise<OpenSessions> {
  mkdirSync(options.home, { recursive: true, mode: 0o700 });
  const home = realpathSync(options.home);
  const config = loadConfig(home);
  const store = new Store(home);
  const launcher = await chooseLauncher(runtime, home, onProgress);
  const pool = new Pool({ home, config, launcher, store, serve });
  return {
    config,
    launcher,
    store,
    pool,
    sessions: new Sessions({ home, config, runtime: launcher.runtime, store, pool, stopping }),
  };
}
