import { performance } from "node:perf_hooks";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const CHECK_INTERVAL_MS = 1000;
const SLACK_BYTES = 8 * 1024 * 1024;
/** The share of the last interval that the process may have been busy, and still count as resting. */
const RESTING = 0.5;

/** Without a fixed threshold, glibc raises it after the first large buffer, and then keeps their memory. */
export const SMALL_HEAP_ENV = { MALLOC_MMAP_THRESHOLD_: "131072" };

function heldBytes(): number {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}

/**
 * For a process that stays all day and mostly waits. V8 sizes its heap for the machine, and collects only when it
 * allocates, so one large command's garbage would otherwise stay resident.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--expose-gc");
  let collect: (() => void) | undefined;
  let lowest = heldBytes();
  let kept = lowest;
  let checks = 0;
  let earlier = performance.eventLoopUtilization();
  setInterval(() => {
    const isResting = performance.eventLoopUtilization(earlier).utilization < RESTING;
    earlier = performance.eventLoopUtilization();
    const held = heldBytes();
    lowest = Math.min(lowest, held);
    if (!isResting || held < lowest + SLACK_BYTES) return;
    // What survived a collection may have been a command's that has ended since, so it is tried again, ever less often.
    checks = held < kept + SLACK_BYTES ? checks + 1 : 0;
    if (checks > 0 && !Number.isInteger(Math.log2(checks))) return;
    collect ??= runInNewContext("gc");
    // Buffers are freed in the background after one collection, and the next waits for that.
    collect?.();
    collect?.();
    kept = heldBytes();
  }, CHECK_INTERVAL_MS).unref();
}
