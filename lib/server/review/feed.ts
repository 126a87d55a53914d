import { setTimeout as sleep } from "node:timers/promises";
import type { QueueState } from "@/lib/domain/review/live";
import { watchCommands } from "../commands/events";
import { log } from "../log";
import { singleton } from "../singleton";
import { loadQueueState } from "./queue-state";

/** However busy the agents are, the database is read at most this often, for all browsers together. */
const PAUSE_MS = 300;
/** A change of policy sends no event. */
const REREAD_MS = 10_000;

interface Feed {
  listeners: Set<(queue: QueueState) => void>;
  stale: boolean;
  reading: boolean;
  stop?: () => void;
}

const feed = singleton<Feed>("review-feed", () => ({ listeners: new Set(), stale: false, reading: false }));

async function refresh(): Promise<void> {
  const state = feed();
  state.stale = true;
  if (state.reading) return;
  state.reading = true;
  while (state.stale && state.listeners.size > 0) {
    state.stale = false;
    try {
      const queue = await loadQueueState();
      for (const listener of state.listeners) listener(queue);
    } catch (err) {
      log.warn({ err }, "could not read the queue");
    }
    await sleep(PAUSE_MS, undefined, { ref: false });
  }
  state.reading = false;
}

/** Gives the listener the queue now, and again whenever it may have changed. Returns the function that ends it. */
export function watchQueue(listener: (queue: QueueState) => void): () => void {
  const state = feed();
  if (state.listeners.size === 0) {
    const unwatch = watchCommands(refresh);
    const timer = setInterval(refresh, REREAD_MS).unref();
    state.stop = () => {
      unwatch();
      clearInterval(timer);
    };
  }
  state.listeners.add(listener);
  void refresh();
  return () => {
    if (state.listeners.delete(listener) && state.listeners.size === 0) state.stop?.();
  };
}
