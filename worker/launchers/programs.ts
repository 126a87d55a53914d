import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { installRoot } from "@/lib/host/install-root";

const SUPERVISOR = "supervisor.cjs";

/**
 * Nearly all that a large report allocates lives until its end, so collecting meanwhile only slows it. So do V8's
 * helper threads, on a machine of few cores. `keepHeapSmall` collects afterwards.
 */
const V8_FLAGS = [
  "--v8-pool-size=1",
  "--no-parallel-scavenge",
  "--min-semi-space-size=4",
  "--initial-old-space-size=100",
];

export function supervisorArguments(programs: string): string[] {
  return [...V8_FLAGS, `${programs}/${SUPERVISOR}`];
}

/** Static where it can be, since `caper-sys relay` runs inside any image. */
export function compileScript(output: string): string {
  const compile = `cc -O2 -pthread -s -o ${output}.$$ *.c`;
  return `{ ${compile} -static 2>/dev/null || ${compile}; } && mv ${output}.$$ ${output}`;
}

/** A copy of the supervisor and the helper's source under CAPER_HOME, where a container can mount it. */
export function programsFolder(home: string): string {
  const native = join(installRoot(), "worker", "native");
  const files = [join(installRoot(), "dist", SUPERVISOR), ...readdirSync(native).map((name) => join(native, name))];
  const hash = createHash("sha256");
  for (const file of files) hash.update(readFileSync(file));
  const folder = join(home, "worker", "programs", hash.digest("hex").slice(0, 16));
  if (existsSync(folder)) return folder;

  mkdirSync(dirname(folder), { recursive: true });
  const partial = mkdtempSync(`${folder}-`);
  for (const file of files) cpSync(file, join(partial, basename(file)));
  try {
    renameSync(partial, folder);
  } catch (error) {
    rmSync(partial, { recursive: true });
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

export function removeOtherPrograms(home: string): void {
  const current = programsFolder(home);
  for (const name of readdirSync(dirname(current))) {
    if (!name.startsWith(basename(current))) rmSync(join(dirname(current), name), { recursive: true, force: true });
  }
}
