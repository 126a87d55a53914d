import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { makeWorkspace } from "@/tests/support/workspace";
import { printRatio } from "../support/measure";
import type { Subject } from "./fixtures";

const COMMANDS = 10_000;
const SETTLED_AFTER = 2000;
const BUDGET_MB = 200;

function readProcess(pid: string | number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The worker and its supervisors. A supervisor is known by its mounts, which name this installation. */
export function processesOf({ caper }: Pick<Subject, "caper">): (string | number)[] {
  const isSupervisor = (pid: string): boolean =>
    /supervisor\.cjs|caper-sys\S*\0serve/.test(readProcess(pid, "cmdline")) &&
    readProcess(pid, "mountinfo").includes(caper.home);
  return [caper.pid("worker"), ...readdirSync("/proc").filter(isSupervisor)];
}

function residentMb(pids: (string | number)[]): number {
  const kilobytes = pids.map((pid) => Number(/VmRSS:\s*(\d+)/.exec(readProcess(pid, "status"))?.[1] ?? 0));
  return kilobytes.reduce((sum, size) => sum + size, 0) / 1000;
}

export async function peakDuring(pids: (string | number)[], work: () => Promise<void>): Promise<number> {
  let peak = 0;
  const sampler = setInterval(() => {
    peak = Math.max(peak, residentMb(pids));
  }, 20);
  await work().finally(() => clearInterval(sampler));
  return peak;
}

/** Needs an installation that has run nothing yet. */
export async function memory(subject: Subject): Promise<void> {
  const { runtime, submit, caper } = subject;
  const { path } = makeWorkspace();
  await submit("true", path);
  await sleep(2000);
  const pids = processesOf(subject);
  printRatio(`Worker and one idle session, ${runtime}`, [residentMb(pids), BUDGET_MB], "the budget", 1, "MB");

  const sample = (): [number, number] => [residentMb(pids), residentMb([caper.pid("app")])];
  let early = sample();
  for (let count = 1; count <= COMMANDS; count++) {
    await submit(`echo ${count} > counter`, path);
    if (count === SETTLED_AFTER) early = sample();
  }
  const late = sample();
  printRatio(
    `Worker and session after 10,000 commands, ${runtime}`,
    [late[0], early[0]],
    "after 2,000",
    undefined,
    "MB",
  );
  printRatio(`App after 10,000 commands, ${runtime}`, [late[1], early[1]], "after 2,000", undefined, "MB");

  const print = (size: string): Promise<number> =>
    peakDuring(pids, () => submit(`yes 'a line of output' | head -c ${size}`, path));
  const [tenth, whole] = [await print("100MB"), await print("1GB")];
  printRatio(
    `Worker and session, peak with 1 GB of output, ${runtime}`,
    [whole, tenth],
    "with 100 MB",
    undefined,
    "MB",
  );
}
