import { setTimeout as sleep } from "node:timers/promises";
import type { Part } from "./deployment";
import type { Balancer } from "./network";

/** Longer than a worker counts as online, and shorter than the app waits for it. */
const CUT_OFF_MS = 15_000;

export interface Fault {
  name: string;
  inject(): Promise<void>;
}

export function kill(part: Part): Fault {
  return { name: `kill -9 ${part.name}`, inject: () => part.killAndRestart() };
}

export function cutOff(name: string, link: Balancer): Fault {
  return {
    name: `cut off ${name} for ${CUT_OFF_MS / 1000} s`,
    async inject() {
      link.cut();
      await sleep(CUT_OFF_MS);
      link.restore();
    },
  };
}

/** Spreads the faults over the first three quarters of the run, by its progress from 0 to 1. */
export async function injectFaults(faults: Fault[], progress: () => number): Promise<void> {
  for (const [index, { name, inject }] of faults.entries()) {
    while (progress() < (0.75 * (index + 1)) / faults.length) await sleep(50);
    console.error(`At ${Math.round(progress() * 100)}%: ${name}`);
    await inject();
  }
}
