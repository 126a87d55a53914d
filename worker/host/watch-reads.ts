import { setTimeout as sleep } from "node:timers/promises";
import type { AppClient } from "./app-client";
import { findChangedReads } from "./sessions/changed-reads";
import type { Store } from "./sessions/store";

const INTERVAL_MS = 1000;
/** Looking may take a twentieth of the worker's time at most. */
const REST_FACTOR = 20;

/** Tells the app whenever a file that a held command read has changed, so that its reviewer knows before deciding. */
export async function watchReads(store: Store, app: AppClient, signal: AbortSignal): Promise<void> {
  let told = new Map<string, string>();
  while (!signal.aborted) {
    const began = performance.now();
    const earlier = told;
    told = new Map();
    for (const id of store.waitingIds()) {
      const paths = await findChangedReads(store.reads(id));
      const known = paths.length === 0 || earlier.get(id) === paths.join("\0");
      const answer = known || (await app.post(`/commands/${id}/reads`, { paths }, { signal }).catch(() => undefined));
      if (known || Object(answer).noted) told.set(id, paths.join("\0"));
    }
    const rest = Math.max(INTERVAL_MS, Math.min(60_000, (performance.now() - began) * REST_FACTOR));
    await sleep(rest, undefined, { signal }).catch(() => {});
  }
}
