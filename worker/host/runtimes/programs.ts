import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { installRoot } from "@/lib/machine/install-root";

const HELPER = "caper-sys";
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

const C_FLAGS = [
  "-O2 -pthread -fPIE",
  // Some distributions' compilers define their own level.
  "-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3",
  "-fstack-protector-strong -fstack-clash-protection",
  "-Wformat -Werror=format-security",
  "-Wl,-z,relro,-z,now,-z,noexecstack",
].join(" ");

/**
 * A shell script that compiles the C files of its working folder. The result is static where it can be, since
 * `caper-sys relay` runs inside any image, and that comes before being position-independent.
 */
export function compileScript(output: string, moreFlags = ""): string {
  const compile = `cc ${C_FLAGS} ${moreFlags} -s -o ${output}.$$ *.c`;
  const attempts = `${compile} -static-pie 2>/dev/null || ${compile} -static 2>/dev/null || ${compile} -pie`;
  return `{ ${attempts}; } && mv ${output}.$$ ${output}`;
}

export function nativeFolder(): string {
  return join(installRoot(), "worker", "sandbox", "native");
}

function nativeFiles(): string[] {
  return readdirSync(nativeFolder()).map((name) => join(nativeFolder(), name));
}

function hashOf(files: string[]): string {
  const hash = createHash("sha256").update(compileScript(HELPER));
  for (const file of files) hash.update(readFileSync(file));
  return hash.digest("hex").slice(0, 16);
}

/** Where a build leaves the helper. Its name fits only this kind of machine and these sources. */
export function prebuiltHelper(): string {
  return join(
    installRoot(),
    "dist",
    "native",
    `${HELPER}-${process.platform}-${process.arch}-${hashOf(nativeFiles())}`,
  );
}

export function needsCompiler(): boolean {
  return !existsSync(prebuiltHelper());
}

function copyPrebuilt(helper: string): void {
  const partial = `${helper}.${process.pid}`;
  cpSync(prebuiltHelper(), partial);
  // Not every package manager keeps a file's mode.
  chmodSync(partial, 0o755);
  renameSync(partial, helper);
}

/** Returns the helper's path. It is compiled only if the package has none for this machine. */
export async function helperOnMachine(programs: string, onProgress: (message: string) => void): Promise<string> {
  const helper = join(programs, HELPER);
  if (!existsSync(helper) && !needsCompiler()) copyPrebuilt(helper);
  if (!existsSync(helper)) {
    onProgress("compiling the sandbox helper");
    await promisify(execFile)("sh", ["-c", compileScript(HELPER)], { cwd: programs }).catch(
      (error: { stderr: string }) => {
        throw new Error(
          `This copy of Caper has no sandbox helper for ${process.arch}, so it needs a C compiler. Run: sudo apt-get install gcc libc6-dev\n${error.stderr.trim()}`,
        );
      },
    );
  }
  return helper;
}

/** A copy of the supervisor and the helper's source under CAPER_HOME, where a container can mount it. */
export function programsFolder(home: string): string {
  const files = [join(installRoot(), "dist", SUPERVISOR), ...nativeFiles()];
  const folder = join(home, "worker", "programs", hashOf(files));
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
