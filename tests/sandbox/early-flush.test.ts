import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { EarlyFlush } from "@/worker/sandbox/run/early-flush";

function makeEntries(earlyFlush, count) {
  for (let made = 0; made < count; made++) earlyFlush.noteNewEntry();
}

test("a small layer is left for the commit to flush", async () => {
  const flush = vi.fn(async () => {});
  const earlyFlush = new EarlyFlush(flush);
  makeEntries(earlyFlush, 100);
  await earlyFlush.finish(100);
  expect(flush).not.toHaveBeenCalled();
});

test("a large layer is flushed one batch at a time, and again at its end", async () => {
  const flush = vi.fn(async () => {});
  const earlyFlush = new EarlyFlush(flush);
  makeEntries(earlyFlush, 20_000);
  expect(flush).toHaveBeenCalledTimes(1);
  await setImmediate();
  makeEntries(earlyFlush, 1);
  await earlyFlush.finish(20_001);
  expect(flush).toHaveBeenCalledTimes(3);
});

test("a write that failed during the run fails the command, though later flushes would succeed", async () => {
  const earlyFlush = new EarlyFlush(vi.fn(async () => {}).mockRejectedValueOnce(new Error("EIO")));
  makeEntries(earlyFlush, 20_000);
  await setImmediate();
  makeEntries(earlyFlush, 20_000);
  await expect(earlyFlush.finish(1)).rejects.toThrow("EIO");
});
