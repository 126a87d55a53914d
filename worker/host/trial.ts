import { existsSync, writeFileSync } from "node:fs";
import { release } from "node:os";
import { join } from "node:path";
import { messageOf } from "@/lib/domain/common/errors";
import { DisposableSandbox } from "./disposable";
import { programsFolder } from "./runtimes/programs";
import type { Runtime } from "./runtimes/runtime";

function remedy(cause: string, { name }: Runtime): string {
  if (/user namespace|uid_map|setgroups|create namespaces/.test(cause)) {
    return "This user may not create namespaces. Start Docker, or allow them: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 (Ubuntu) or kernel.unprivileged_userns_clone=1 (Debian).";
  }
  if (/^mount /.test(cause))
    return "CAPER_HOME must be on a file system that can hold overlays, such as ext4, XFS or Btrfs, on Linux 5.12 or later.";
  if (name === "docker")
    return "The engine must run on this machine and see its files. If it does not, set CAPER_RUNTIME=local.";
  return "The sandbox needs Linux 5.12 or later with overlayfs and seccomp. Run caper doctor.";
}

/** Runs and commits a real command, so that a machine that cannot is told at the start, with the remedy. */
export async function proveSandbox(runtime: Runtime, home: string, { remember }: { remember: boolean }): Promise<void> {
  const proof = join(programsFolder(home), `works-${runtime.name}-${release()}`);
  if (remember && existsSync(proof)) return;
  let sandbox: DisposableSandbox | undefined;
  try {
    sandbox = await DisposableSandbox.open(runtime, join(home, "worker"));
    await sandbox.reset({ home: "/caper-trial-home", cwd: "/caper-trial" });
    await sandbox.prepare({ command: "echo works > trial" });
    const { stdout, stderr } = await sandbox.run({ command: "cat trial" });
    if (stdout.toString() !== "works\n") throw new Error(`a trial command failed: ${stderr.toString().trim()}`);
  } catch (error) {
    throw new Error(
      `The ${runtime.name} sandbox does not work here (${messageOf(error)}). ${remedy(messageOf(error), runtime)}`,
    );
  } finally {
    await sandbox?.close();
  }
  writeFileSync(proof, "");
}
