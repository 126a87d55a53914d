import { C_COMPILER, ensurePackages } from "@/lib/machine/system-packages";
import { needsCompiler } from "@/worker/host/runtimes/programs";
import { parseChoice } from "../options";

const RUNTIMES = ["auto", "docker", "local"] as const;
type RuntimeName = (typeof RUNTIMES)[number];

export function chosenRuntime(): RuntimeName {
  return parseChoice("CAPER_RUNTIME", process.env.CAPER_RUNTIME || "auto", RUNTIMES);
}

/** With an engine, the helper can be compiled in Caper's image instead. */
export async function prepareRuntime(runtime: RuntimeName): Promise<void> {
  if (runtime === "docker" || process.platform !== "linux" || !needsCompiler() || C_COMPILER.isPresent()) return;
  const { findEngine } = await import("@/worker/host/runtimes/engine");
  if (runtime === "local" || !(await findEngine())) await ensurePackages(C_COMPILER);
}
