import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build as bundle } from "esbuild";
import { inRoot } from "@/scripts/build/inputs";
import { bundleHost } from "@/tests/sandbox/rig";
import { tempFolder } from "./cleanup";

/** The commit of the release whose stored formats every later one must open. */
const RELEASE = "ac22d26";

/** A shallow clone, or a copy without git's history, does not have it. */
export function hasRelease(): boolean {
  return spawnSync("git", ["cat-file", "-e", `${RELEASE}^{commit}`], { cwd: inRoot() }).status === 0;
}

let worker: Promise<string> | undefined;

async function buildWorker(): Promise<string> {
  const folder = tempFolder("release");
  chmodSync(folder, 0o755);
  const paths = "bin lib worker tests/sandbox/host.ts tsconfig.json package.json";
  execFileSync("sh", ["-c", `git archive ${RELEASE} ${paths} | tar -x -C "$0"`, folder], { cwd: inRoot() });
  symlinkSync(inRoot("node_modules"), join(folder, "node_modules"));
  // The rig talks to its worker as this checkout does.
  const host = join(folder, "tests/sandbox/host.ts");
  writeFileSync(
    host,
    readFileSync(host, "utf8").replace("@/worker/channel/channel", inRoot("tests/sandbox/rig-channel")),
  );
  await bundleHost(folder, folder);
  const entryPoints = [join(folder, "worker/supervisor/main.ts")];
  await bundle({
    entryPoints,
    outfile: join(folder, "dist/supervisor.cjs"),
    bundle: true,
    platform: "node",
    logLevel: "error",
  });
  return folder;
}

/** The release's own worker and supervisor, built from git's history, for a rig to run. */
export function releasedWorker(): Promise<string> {
  worker ??= buildWorker();
  return worker;
}
