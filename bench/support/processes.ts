import { readdirSync, readFileSync } from "node:fs";

const TICK_MS = 10;

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}

function statusFields(pid: string): number[] {
  try {
    return (readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1) ?? "").split(" ").map(Number);
  } catch {
    return [];
  }
}

/** The processor time of a process and its children, living and ended. */
export function processorMs(pid: number | undefined): number {
  const family = readdirSync("/proc").flatMap((name) => {
    const fields = /^\d+$/.test(name) ? statusFields(name) : [];
    return Number(name) === pid || fields[1] === pid ? fields.slice(11, 15) : [];
  });
  return family.reduce((sum, ticks) => sum + ticks, 0) * TICK_MS;
}

export function residentMiB(pid: number | undefined): number {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export function positive(name: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} must be a positive whole number, not "${text}".`);
  return Number(text);
}
