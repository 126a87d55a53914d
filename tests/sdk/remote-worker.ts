import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { hasExited, isRoot } from "@/lib/machine/processes";
import { inRoot } from "@/scripts/build/inputs";
import type { TestCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { provideHelper } from "../support/helper";
import { startProcess } from "../support/process";
import { until } from "../support/until";

export interface RemoteWorker {
  name: string;
  /** A folder as the worker sees it. For everyone else it stays empty. */
  folder: string;
  /** Where a test can look into that folder. */
  disk: string;
}

/** A second worker, with a host name and a disk of its own. */
export async function startRemoteWorker(caper: TestCaper): Promise<RemoteWorker> {
  const [name, machine] = ["build-7", tempFolder("machine")];
  const [folder, disk, home] = ["srv", "disk", "state"].map((part) => join(machine, part));
  for (const path of [folder, disk, home]) mkdirSync(path, { mode: 0o700 });
  await provideHelper(home, "local");
  const script = 'hostname "$1" && mount --bind "$2" "$3" && shift 3 && exec "$@"';
  const namespaces = ["--mount", "--uts", ...(isRoot() ? [] : ["--map-root-user"])];
  const cli = [process.execPath, inRoot("dist/caper.cjs"), "worker"];
  const env = { ...caper.env, CAPER_HOME: home, CAPER_URL: caper.url, CAPER_TOKEN: await caper.token("worker") };
  const worker = startProcess("unshare", [...namespaces, "sh", "-c", script, "sh", name, disk, folder, ...cli], {
    env,
  });
  const client = await caper.client();
  await until("the remote worker is online", async () => {
    if (hasExited(worker.child)) throw new Error(worker.output());
    return (await client.status()).workers.some(({ machine, online }) => machine === name && online);
  });
  return { name, folder, disk };
}
