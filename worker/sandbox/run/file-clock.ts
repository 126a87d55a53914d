import { setTimeout as sleep } from "node:timers/promises";

/** Longer than a tick of the clock that file times come from. */
const TICK_MS = 20;

/** Resolves once a write would give a file another time than this one. */
export async function awaitLaterTick(timeNs: bigint): Promise<void> {
  if (Math.abs(Date.now() - Number(timeNs / 1_000_000n)) < TICK_MS) await sleep(TICK_MS);
}
