import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { keepHeapSmall } from "@/lib/machine/small-heap";

async function rest(seconds) {
  for (let second = 0; second < seconds; second++) {
    // A weak reference holds its target until the turn's end.
    await setImmediate();
    vi.advanceTimersByTime(1000);
  }
}

test("what a command still held at one collection is collected once it has let go", async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ["setInterval"] });
  const utilization = vi.spyOn(performance, "eventLoopUtilization").mockReturnValue({ utilization: 0 });
  onTestFinished(() => {
    vi.useRealTimers();
    utilization.mockRestore();
  });
  keepHeapSmall();
  const held = [new Uint8Array(200 * 1024 * 1024)];
  const weak = new WeakRef(held[0]);
  await rest(5);
  expect(weak.deref() === held.pop()).toBe(true);
  await rest(5);
  expect(weak.deref() === undefined).toBe(true);
});
