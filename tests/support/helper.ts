import { cpSync } from "node:fs";
import { join, relative } from "node:path";
import { withLock } from "@/lib/host/lock";
import { inRoot } from "@/scripts/build/inputs";
import { chooseLauncher } from "@/worker/launchers/choose";
import type { Runtime } from "@/worker/launchers/launcher";
import { programsFolder, removeOtherPrograms } from "@/worker/launchers/programs";
import { testEngine } from "./engine";

/** Gives a new CAPER_HOME the sandbox helper, compiled once for all tests, as if a worker had started there before. */
export async function provideHelper(home: string, runtime: Runtime): Promise<void> {
  const shared = inRoot(".cache/helper");
  if (runtime === "docker") await testEngine();
  await withLock(`${shared}.lock`, async () => {
    await chooseLauncher(runtime, shared);
    removeOtherPrograms(shared);
    const programs = programsFolder(shared);
    cpSync(programs, join(home, relative(shared, programs)), { recursive: true });
  });
}
