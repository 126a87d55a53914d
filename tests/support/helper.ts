import { cpSync } from "node:fs";
import { join, relative } from "node:path";
import { withLock } from "@/lib/machine/lock";
import { inRoot } from "@/scripts/build/inputs";
import { chooseRuntime } from "@/worker/host/runtimes/choose";
import { programsFolder, removeOtherPrograms } from "@/worker/host/runtimes/programs";
import type { RuntimeName } from "@/worker/host/runtimes/runtime";
import { testEngine } from "./engine";

/** Gives a new CAPER_HOME the sandbox helper, compiled once for all tests, as if a worker had started there before. */
export async function provideHelper(home: string, runtime: RuntimeName, otherBuild?: string): Promise<void> {
  const shared = inRoot(".cache/helper");
  if (runtime === "docker") await testEngine();
  await withLock(`${shared}.lock`, async () => {
    await chooseRuntime(runtime, shared);
    removeOtherPrograms(shared);
    const programs = programsFolder(shared);
    const copy = join(home, relative(shared, programs));
    cpSync(programs, copy, { recursive: true });
    if (otherBuild) cpSync(otherBuild, join(copy, "caper-sys"));
  });
}
