import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf } from "@/lib/domain/common/errors";
import { listNames } from "@/lib/entries/entries";
import { readMounts } from "@/lib/entries/mount-table";
import { settingsFor, type WorkerConfig } from "@/worker/host/config";
import { warn } from "@/worker/host/log";
import { workersHome } from "./command-user";
import type { Pool } from "./pool";
import type { SandboxRecord, Store } from "./store";

export function describeSetAside(folder: string): string {
  return `Changes outside the workspace that an earlier version of Caper kept for a session were not applied to the machine. They are in ${folder}: copy what you need, and delete the rest.`;
}

/** A layer is named by a hash of its folder, which can only be found again by trying those that could have had one. */
function possibleTargets(config: WorkerConfig, { workspace }: SandboxRecord): string[] {
  const mounts = readMounts().map(({ target }) => target);
  const namesIn = (folder: string): string[] => {
    try {
      return listNames(folder).map((name) => join(folder, name));
    } catch {
      return [];
    }
  };
  const usual = ["/", homedir(), workersHome(), "/tmp", "/var/tmp"];
  const holders = [...new Set([...usual, ...mounts.map((target) => dirname(target))])].filter(
    (path) => !/^\/(proc|sys|dev)/.test(path),
  );
  return [...usual, ...mounts, ...settingsFor(config, workspace.path).mounts, ...holders.flatMap(namesIn)];
}

/**
 * The first release kept what a session changed outside its workspace in a layer, and kept all of a committed command's
 * folder. This sets those layers aside, and trims and counts those folders.
 */
export async function upgradeSandboxes(config: WorkerConfig, store: Store, pool: Pool): Promise<void> {
  const outdated = store.sandboxes().flatMap(({ key }) => {
    const record = store.sandbox(key);
    return record && store.isOutdated(key) ? [{ key, record }] : [];
  });
  const committed = outdated.length > 0 ? await store.allCommitted() : [];
  for (const { key, record } of outdated) {
    try {
      const isOnImage = record.image !== undefined || !(await pool.runtimeOf(key)).seesMachine;
      await pool.withStore(key, async (link) => {
        await link.call("setAside", { targets: possibleTargets(config, record), kept: isOnImage ? ["/"] : [] });
        for (const { id } of committed.filter((one) => one.key === key && !store.pendingKey(one.id))) {
          store.resizeCommitted(id, await link.call("trim", { id }));
        }
      });
      const folder = store.collectSetAside(key);
      if (folder) warn(describeSetAside(folder));
      store.markUpToDate(key);
    } catch (error) {
      warn(`The session in ${record.workspace.path} is kept as it is until the next start: ${messageOf(error)}`);
    }
  }
}
