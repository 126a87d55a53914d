import { readdirSync, readFileSync } from "node:fs";
import type { TestCaper } from "@/tests/support/caper";

const TICK_MS = 10;

type Pid = string | number | undefined;

function allPids(): string[] {
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name));
}

/** Empty for a process that has ended. */
function readProcess(pid: Pid, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The processor time of a process and its children, living and ended. */
export function processorMs(pid: number | undefined): number {
  const family = allPids().flatMap((name) => {
    const fields = (readProcess(name, "stat").split(") ").at(-1) ?? "").split(" ").map(Number);
    return Number(name) === pid || fields[1] === pid ? fields.slice(11, 15) : [];
  });
  return family.reduce((sum, ticks) => sum + ticks, 0) * TICK_MS;
}

/** The worker and its supervisors. A supervisor is known by its mounts, which name this installation. */
export function workerProcesses(caper: TestCaper): Pid[] {
  const isSupervisor = (pid: string): boolean =>
    /supervisor\.cjs|caper-sys\S*\0serve/.test(readProcess(pid, "cmdline")) &&
    readProcess(pid, "mountinfo").includes(caper.home);
  return [caper.pid("worker"), ...allPids().filter(isSupervisor)];
}

/** Now, or with `VmHWM` at its highest so far. */
export function residentMb(pids: Pid[], field: "VmRSS" | "VmHWM" = "VmRSS"): number {
  const line = new RegExp(`${field}:\\s*(\\d+)`);
  return pids.reduce<number>((sum, pid) => sum + Number(line.exec(readProcess(pid, "status"))?.[1] ?? 0), 0) * 1024e-6;
}

export async function peakDuring(pids: Pid[], work: () => Promise<void>): Promise<number> {
  let peak = 0;
  const sampler = setInterval(() => {
    peak = Math.max(peak, residentMb(pids));
  }, 20);
  await work().finally(() => clearInterval(sampler));
  return peak;
}
