import { type ChildProcess, spawnSync } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { errorCode } from "@/lib/domain/common/errors";

/** Names a live process in a way that a later one with the same id does not share. One that has ended has none. */
export function processIdentity(pid: number): string | undefined {
  if (process.platform !== "linux") {
    const started = spawnSync("ps", ["-o", "lstart=", "-p", String(pid)], { encoding: "utf8" }).stdout?.trim();
    return started ? `${pid} ${started}` : undefined;
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    const [state, threads, started] = [fields[0], fields[17], fields[19]];
    // The main thread can be a zombie while the others still hold the process's ports and files.
    return state === "Z" && Number(threads) <= 1 ? undefined : `${pid} ${started} ${boot}`;
  } catch {
    return undefined;
  }
}

export function isAlive(identity: string): boolean {
  return processIdentity(Number.parseInt(identity, 10)) === identity;
}

export function signalIfAlive(identity: string, signal: NodeJS.Signals): void {
  try {
    if (isAlive(identity)) process.kill(Number.parseInt(identity, 10), signal);
  } catch (error) {
    // It can end between the look and the signal.
    if (errorCode(error) !== "ESRCH") throw error;
  }
}

export function hasExited(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

/** Asks a child to stop, and kills it if it has not within the grace period. */
export async function stopChild(child: ChildProcess, signal: NodeJS.Signals, graceMs: number): Promise<void> {
  if (hasExited(child) || child.pid === undefined) return;
  const timer = setTimeout(() => child.kill("SIGKILL"), graceMs);
  child.kill(signal);
  await once(child, "exit");
  clearTimeout(timer);
}

export function findProgram(name: string, moreFolders: string[] = []): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...moreFolders];
  return folders
    .filter((folder) => folder !== "")
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** A command line that is sent `signal` when this process dies, even by `kill -9`, where the system can do that. */
export function tiedToThisProcess(program: string, args: string[], signal: "INT" | "TERM"): [string, string[]] {
  const setpriv = findProgram("setpriv");
  const works = setpriv !== undefined && spawnSync(setpriv, ["--pdeathsig", signal, "true"]).status === 0;
  return works ? [setpriv, ["--pdeathsig", signal, program, ...args]] : [program, args];
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}
