import { dockerLauncher } from "./docker";
import { findEngine, requireEngine } from "./engine";
import type { Launcher, Runtime } from "./launcher";
import { localLauncher } from "./local";

export async function chooseLauncher(
  runtime: Runtime | "auto",
  home: string,
  onProgress: (message: string) => void = () => {},
): Promise<Launcher> {
  const engine = runtime === "local" ? undefined : await (runtime === "docker" ? requireEngine() : findEngine());
  return engine ? dockerLauncher(engine, home, onProgress) : localLauncher(home, onProgress);
}
