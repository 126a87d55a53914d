import { dockerOnImage } from "./docker-on-image";
import { dockerOnMachine } from "./docker-on-machine";
import { findEngine, requireEngine, whyUnfit } from "./engine";
import { localRuntime } from "./local";
import type { Runtime, RuntimeName } from "./runtime";

export async function chooseRuntime(
  runtime: RuntimeName | "auto",
  home: string,
  onProgress: (message: string) => void = () => {},
): Promise<Runtime> {
  const engine = runtime === "local" ? undefined : await (runtime === "docker" ? requireEngine() : findEngine());
  const unfit = engine && (await whyUnfit(engine));
  if (unfit && runtime === "docker") {
    throw new Error(
      `Caper cannot use this engine: ${unfit}. Set CAPER_RUNTIME=local, or use an engine that runs as root.`,
    );
  }
  if (!engine || unfit) return localRuntime(home, onProgress);
  return (engine.virtual ? dockerOnImage : dockerOnMachine)(engine, home, onProgress);
}
