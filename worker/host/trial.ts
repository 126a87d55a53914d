import { rmSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { messageOf } from "@/lib/domain/common/errors";
import { readIfPresent, replaceFile } from "@/lib/machine/files";
import { DisposableSandbox } from "./disposable";
import { programsFolder } from "./runtimes/programs";
import { remedyFor } from "./runtimes/remedies";
import type { Runtime } from "./runtimes/runtime";

/** Where the system gives its boots no id, the minute of the boot stands in. */
function bootId(): string {
  return (
    readIfPresent("/proc/sys/kernel/random/boot_id")?.trim() ?? `${Math.round((Date.now() / 1000 - uptime()) / 60)}`
  );
}

/**
 * Runs and commits a real command, so that a machine that cannot is told at the start, with the remedy. A success is
 * remembered only until the next boot, which may undo whatever setting allowed it.
 */
export async function proveSandbox(runtime: Runtime, home: string, { remember }: { remember: boolean }): Promise<void> {
  const proof = join(programsFolder(home), `works-${runtime.name}`);
  const circumstances = JSON.stringify({ boot: bootId(), user: process.getuid?.(), engine: runtime.engine });
  if (remember && readIfPresent(proof) === circumstances) return;
  let sandbox: DisposableSandbox | undefined;
  try {
    sandbox = await DisposableSandbox.open(runtime, join(home, "worker"));
    await sandbox.reset({ home: "/caper-trial-home", cwd: "/caper-trial" });
    await sandbox.prepare({ command: "echo works > trial" });
    const { stdout, stderr } = await sandbox.run({ command: "cat trial" });
    if (stdout.toString() !== "works\n") throw new Error(`a trial command failed: ${stderr.toString().trim()}`);
  } catch (error) {
    rmSync(proof, { force: true });
    const cause = messageOf(error);
    throw new Error(
      `The ${runtime.name} sandbox does not work here (${cause}). ${remedyFor(cause, runtime.name, home)}`,
    );
  } finally {
    await sandbox?.close();
  }
  replaceFile(proof, circumstances);
}
