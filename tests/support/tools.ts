import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { withLock } from "@/lib/machine/lock";
import { findProgram } from "@/lib/machine/processes";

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

/** The folder of a git that has reftable, and of Git LFS: the machine's own if it has both, or else conda-forge's. */
export async function recentGit(): Promise<string> {
  const own = findProgram("git");
  const minor = own ? Number(/ 2\.(\d+)/.exec(execFileSync(own, ["version"], { encoding: "utf8" }))?.[1]) : 0;
  if (own && minor >= 45 && findProgram("git-lfs")) return dirname(own);
  if (!findProgram("micromamba"))
    throw new Error("These tests need git 2.45 or later with Git LFS, or micromamba to install them.");
  const folder = join(cacheFolder(), "git");
  await withLock(`${folder}.lock`, async () => {
    if (existsSync(join(folder, "bin/git-lfs"))) return;
    await promisify(execFile)("micromamba", [
      "create",
      "-y",
      "-q",
      "-p",
      folder,
      "-c",
      "conda-forge",
      "git>=2.45",
      "git-lfs",
    ]);
  });
  return join(folder, "bin");
}
