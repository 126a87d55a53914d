import { C_COMPILER, ensurePackages } from "@/lib/host/system-packages";
import { parseChoice } from "../options";

const RUNTIMES = ["auto", "docker", "local"] as const;
type Runtime = (typeof RUNTIMES)[number];

export function chosenRuntime(): Runtime {
  return parseChoice("CAPER_RUNTIME", process.env.CAPER_RUNTIME || "auto", RUNTIMES);
}

/** Only the local launcher compiles on the host. */
export async function prepareRuntime(runtime: Runtime): Promise<void> {
  if (runtime === "docker" || process.platform !== "linux" || C_COMPILER.isPresent()) return;
  const { findEngine } = await import("@/worker/launchers/engine");
  if (runtime === "local" || !(await findEngine())) await ensurePackages(C_COMPILER);
}
