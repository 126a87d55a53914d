import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, relative } from "node:path";
import { promisify } from "node:util";
import { C_COMPILER } from "@/lib/machine/system-packages";
import { compileScript, nativeFolder, prebuiltHelper } from "@/worker/host/runtimes/programs";
import { inRoot } from "./inputs";

export const HELPER_OUTPUT = relative(inRoot(), prebuiltHelper());

/** A program that names a dynamic loader needs this machine's C library. */
const LOADER = /\/ld-(?:linux|musl)[\w.-]*\.so/;
const HEADER_BYTES = 4096;

/** Builds `caper-sys` for the package. Where that cannot be done, each worker compiles its own. */
export async function buildHelper(): Promise<void> {
  const output = inRoot(HELPER_OUTPUT);
  rmSync(dirname(output), { recursive: true, force: true });
  const leaveOut = (cause: string): void => console.warn(`caper-sys is left out of this build: ${cause}.`);
  if (process.platform !== "linux" || !C_COMPILER.isPresent()) return leaveOut("it takes Linux and a C compiler");
  const built = inRoot(".cache", "caper-sys");
  await promisify(execFile)("sh", ["-c", compileScript('"$0"'), built], { cwd: nativeFolder() });
  if (LOADER.test(readFileSync(built).toString("latin1", 0, HEADER_BYTES)))
    return leaveOut("there is no static C library");
  mkdirSync(dirname(output), { recursive: true });
  renameSync(built, output);
}
