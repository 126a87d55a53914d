import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const steps: (() => unknown)[] = [];

export function onCleanUp(step: () => unknown): void {
  steps.push(step);
}

/** Undoes all that the helpers set up, newest first. Vitest calls it after each file; other callers do so themselves. */
export async function cleanUp(): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps.splice(0).reverse())
    await Promise.resolve()
      .then(step)
      .catch((error) => failures.push(error));
  if (failures.length > 0) throw new AggregateError(failures, "Cleaning up failed");
}

export function tempFolder(label = "test"): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), `caper-${label}-`)));
  // Tests leave folders that their owner cannot enter.
  onCleanUp(() => spawnSync("sh", ["-c", 'rm -rf "$0" || { chmod -R u+rwX "$0"; rm -rf "$0"; }', folder]));
  return folder;
}
