import { statSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Longer than a tick of the clock that file times come from. */
const TICK_MS = 20;

/** Resolves once a write would give a file another time than this one. */
export async function awaitLaterTick(timeNs: bigint): Promise<void> {
  if (Math.abs(Date.now() - Number(timeNs / 1_000_000n)) < TICK_MS) await sleep(TICK_MS);
}

/** A moment that every earlier change of a file is at or before, and every later one after. `probe` is Caper's own. */
export async function markMoment(probe: string): Promise<bigint> {
  const touch = (): bigint => {
    utimesSync(probe, 0, 0);
    return statSync(probe, { bigint: true }).ctimeNs;
  };
  // From Linux 6.13, changing a file whose time was just read moves the clock on at once.
  touch();
  const moment = touch();
  for (let waited = 0; waited < TICK_MS && touch() <= moment; waited++) await sleep(1);
  return moment;
}
