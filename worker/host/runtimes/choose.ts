import { dockerOnImage } from "./docker-on-image";
import { dockerOnMachine } from "./docker-on-machine";
import { findEngine, requireEngine } from "./engine";
import { localRuntime } from "./local";
import type { Runtime, RuntimeName } from "./runtime";

export async function chooseRuntime(
  runtime: RuntimeName | "auto",
  home: string,
  onProgress: (message: string) => void = () => {},
): Promise<Runtime> {
  const engine = runtime === "local" ? undefined : await (runtime === "docker" ? requireEngine() : findEngine());
  if (!engine) return localRuntime(home, onProgress);
  return (engine.virtual ? dockerOnImage : dockerOnMachine)(engine, home, onProgress);
}
