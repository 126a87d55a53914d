import { MIB, type WorkerConfig } from "@/worker/host/config";
import type { Pool } from "./pool";
import type { CommittedRecord, Store } from "./store";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** Added for each commit, which bounds their number too. */
const RECORD_BYTES = 64 * 1024;
const DROP_BATCH = 500;

/** The commits that are too old for undo, or do not fit its budget. The newest are kept first. */
export function pastUndo(
  records: CommittedRecord[],
  { days, budgetMiB }: WorkerConfig["undo"],
  now: number,
): CommittedRecord[] {
  let left = budgetMiB * MIB;
  return records
    .toSorted((one, other) => other.at - one.at)
    .filter(({ at, bytes }) => {
      // One commit that is larger than the whole budget must not push out all the others.
      if (now - at > days * 24 * HOUR_MS || bytes + RECORD_BYTES > budgetMiB * MIB) return true;
      left -= bytes + RECORD_BYTES;
      return left < 0;
    });
}

/** Returns the sandboxes that still keep something for undo. */
async function trimUndo(config: WorkerConfig, store: Store, pool: Pool): Promise<Set<string>> {
  const records = await store.allCommitted();
  const expired = pastUndo(records, config.undo, Date.now());
  const dropped = new Set<string>();
  for (const key of new Set(expired.map((record) => record.key))) {
    await pool.withStore(key, async (link) => {
      const ids = expired.flatMap(({ id, key: owner }) => (owner === key && !store.pendingKey(id) ? [id] : []));
      // Pending again, so that a crash here leaves layers that the next reconciliation deletes.
      for (const id of ids) {
        store.addPending(id, key);
        store.removeCommitted(id);
        dropped.add(id);
      }
      for (let from = 0; from < ids.length; from += DROP_BATCH)
        await link.call("drop", { ids: ids.slice(from, from + DROP_BATCH) });
      for (const id of ids) store.removePending(id);
    });
  }
  return new Set(records.flatMap(({ id, key }) => (dropped.has(id) ? [] : [key])));
}

async function endSessions(config: WorkerConfig, store: Store, pool: Pool, undoable: Set<string>): Promise<void> {
  const cutoff = Date.now() - config.sessionHours * HOUR_MS;
  const isBusy = (key: string): boolean =>
    pool.isOpen(key) || store.pendingIds().some((id) => store.pendingKey(id) === key);
  store.forgetSessionsBefore(cutoff);
  for (const { key, usedAt } of store.sandboxes()) {
    if (store.isOutdated(key)) continue;
    const keepsUndo = undoable.has(key);
    if ((usedAt === undefined ? keepsUndo : usedAt > cutoff) || isBusy(key)) continue;
    await pool.withStore(key, async (link) => {
      if (isBusy(key)) return;
      await link.call("wipe", { commands: !keepsUndo });
      store.markUsed(key, false);
    });
    if (keepsUndo || isBusy(key)) continue;
    const runtime = await pool.runtimeOf(key);
    if (isBusy(key)) continue;
    store.collectSetAside(key);
    store.removeSandbox(key);
    await runtime.forget(key);
  }
}

/** Closes idle sandboxes, trims what undo keeps, and deletes the layers of sessions that are over. */
export async function keepHouse(config: WorkerConfig, store: Store, pool: Pool): Promise<void> {
  await pool.closeIdle(config.idleMinutes * MINUTE_MS);
  await endSessions(config, store, pool, await trimUndo(config, store, pool));
}

export function housekeepingIntervalMs({ idleMinutes }: WorkerConfig): number {
  return Math.min(MINUTE_MS, (idleMinutes * MINUTE_MS) / 2);
}
