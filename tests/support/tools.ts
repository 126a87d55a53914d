import { execFile } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { withLock } from "@/lib/machine/lock";

/** What is slow to fetch or build stays here between runs. */
export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "caper-tests");
}

/** The node_modules of a package that is too large to be a dependency of everyone who starts Caper. */
export async function installTool(spec: string): Promise<string> {
  const folder = join(cacheFolder(), spec.replace(/\W+/g, "_"));
  await withLock(`${folder}.lock`, async () => {
    if (existsSync(folder)) return;
    const draft = `${folder}.draft`;
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft);
    await promisify(execFile)(
      "npm",
      ["install", "--prefix", draft, "--ignore-scripts", "--no-audit", "--no-fund", spec],
      { cwd: draft },
    );
    renameSync(draft, folder);
  });
  return join(folder, "node_modules");
}
