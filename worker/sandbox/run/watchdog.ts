import { readdirSync, readFileSync, statfsSync } from "node:fs";
import type { Ending } from "@/lib/domain/report";
import { listNames, statEntry } from "@/lib/entries/entries";
import type { Limits } from "@/worker/channel/messages";

const INTERVAL_MS = 200;
/** A command is stopped before it takes the last of the disk, which the database and the user need too. */
const DISK_RESERVE_BYTES = 256 * 1024 * 1024;

function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

function treeBytes(path: string): number {
  const stats = statEntry(path);
  const own = (stats?.blocks ?? 0) * 512;
  return stats?.isDirectory() ? listNames(path).reduce((sum, name) => sum + treeBytes(`${path}/${name}`), own) : own;
}

function measureProcesses(initPid: number, limit: number): { tasks: number; memoryBytes: number } {
  const processes = `/proc/${initPid}/root/proc`;
  const pids = readdirSync(processes).filter((name) => Number(name) > 1);
  if (pids.length > limit) return { tasks: pids.length, memoryBytes: 0 };
  const usage = { tasks: 0, memoryBytes: 0 };
  for (const pid of pids) {
    try {
      const status = readFileSync(`${processes}/${pid}/status`, "latin1");
      const field = (name: string): number => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(status)?.[1] ?? 0);
      usage.tasks += field("Threads");
      usage.memoryBytes += (field("RssAnon") + field("RssShmem")) * 1024;
    } catch {
      // It has just ended.
    }
  }
  return usage;
}

/**
 * Calls `onBreach` when a command passes its limit on memory, processes or disk. It works without cgroups, so it is
 * the same everywhere; where the runtime has them, they cap what can happen between two looks. Returns its stop.
 */
export function startWatchdog(
  initPid: number,
  folder: string,
  limits: Limits,
  onBreach: (ending: Ending) => void,
): () => void {
  const freeAtStart = freeBytes(folder);
  const allowed = Math.min(limits.diskBytes, Math.max(freeAtStart - DISK_RESERVE_BYTES, freeAtStart * 0.9));
  let measured = { free: freeAtStart, used: 0 };

  // Free space is cheap to read but everyone changes it, so it only says when to measure the layer itself.
  function isOverDisk(): boolean {
    const free = freeBytes(folder);
    measured.free = Math.max(measured.free, free);
    if (measured.used + measured.free - free <= allowed) return false;
    measured = { free, used: treeBytes(folder) };
    return measured.used > allowed;
  }

  function look(): Ending | undefined {
    const { tasks, memoryBytes } = measureProcesses(initPid, limits.processes);
    if (tasks > limits.processes) return "processes";
    if (memoryBytes > limits.memoryBytes) return "memory";
    return isOverDisk() ? "disk" : undefined;
  }

  const timer = setInterval(() => {
    try {
      const breach = look();
      if (breach) onBreach(breach);
    } catch {
      // The command is starting or ending, so its files come and go.
    }
  }, INTERVAL_MS);
  return () => clearInterval(timer);
}
