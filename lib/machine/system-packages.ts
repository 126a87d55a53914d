import { execFile, spawnSync } from "node:child_process";
import { createInterface } from "node:readline/promises";
import { promisify } from "node:util";
import { findProgram, isRoot } from "./processes";
import { withProgress } from "./progress";

export interface SystemPackage {
  /** What it is, for people. */
  name: string;
  apt: string[];
  /** How to get it where there is no apt. */
  elsewhere: string;
  isPresent(): boolean;
}

async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [Y/n] `).catch(() => "no");
  terminal.close();
  return /^(y|yes|)$/i.test(answer.trim());
}

async function installAsRoot(args: string[]): Promise<void> {
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  const apt = (...words: string[]): Promise<unknown> =>
    promisify(execFile)("apt-get", ["-o", "DPkg::Lock::Timeout=300", ...words], { env, maxBuffer: 1 << 26 });
  // One broken source fails the update, though the packages may well come from another.
  await apt("update").catch(() => undefined);
  await apt(...args);
}

/** Installs what is missing as root, offers to through sudo at a terminal, and otherwise names the command. */
export async function ensurePackages(...wanted: SystemPackage[]): Promise<void> {
  const missing = wanted.filter((item) => !item.isPresent());
  if (missing.length === 0) return;
  const names = missing.map((item) => item.name).join(" and ");
  if (!findProgram("apt-get")) {
    throw new Error(`Caper needs ${names}. ${missing.map((item) => item.elsewhere).join(" ")}`);
  }
  const args = ["install", "-y", "--no-install-recommends", ...missing.flatMap((item) => item.apt)];
  const command = `sudo apt-get update && sudo apt-get ${args.join(" ")}`;
  if (isRoot()) {
    await withProgress(`Installing ${names}`, () => installAsRoot(args));
  } else if (
    process.stdin.isTTY &&
    findProgram("sudo") &&
    (await confirm(`Caper needs ${names}. Run \`${command}\`?`))
  ) {
    spawnSync("sh", ["-c", command], { stdio: "inherit" });
  }
  if (!missing.every((item) => item.isPresent())) throw new Error(`Caper needs ${names}. Install with: ${command}`);
}

export const C_COMPILER: SystemPackage = {
  name: "a C compiler",
  apt: ["gcc", "libc6-dev"],
  elsewhere: "Install gcc with your package manager, or start a Docker engine.",
  isPresent: () =>
    spawnSync("cc", ["-E", "-"], { input: "#include <linux/seccomp.h>\n#include <stdio.h>" }).status === 0,
};
