import fc from "fast-check";
import { expect, test } from "vitest";
import { OutputCapture } from "@/worker/sandbox/run/output";

const WHOLE_UP_TO = 8 * 1024 * 1024 + 256 * 1024;
const LINES = Buffer.from(Array.from({ length: 1_500_000 }, (_, index) => `${index}\n`).join(""));

/** Passes every chunk in the same memory, as the supervisor does. */
function captured(stream, chunkSizes) {
  const capture = new OutputCapture();
  const shared = Buffer.alloc(Math.max(...chunkSizes));
  for (let offset = 0, turn = 0; offset < stream.length; turn++) {
    const length = stream.copy(shared, 0, offset, offset + chunkSizes[turn % chunkSizes.length]);
    capture.add(shared.subarray(0, length));
    offset += length;
  }
  return capture.read({ unfinished: false });
}

const chunkSizes = fc.array(fc.integer({ min: 1000, max: 700_000 }), { minLength: 1, maxLength: 4 });

test("output within the limit is kept whole, however it arrives", () => {
  const property = fc.property(fc.nat(WHOLE_UP_TO), chunkSizes, (length, sizes) => {
    const stream = LINES.subarray(0, length);
    expect(captured(stream, sizes).kept.equals(stream)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 30, examples: [[WHOLE_UP_TO, [65_536]]] });
});

test("longer output keeps its first and last whole lines, and counts every byte between them", () => {
  const property = fc.property(fc.integer({ min: WHOLE_UP_TO + 1, max: LINES.length }), chunkSizes, (length, sizes) => {
    const stream = LINES.subarray(0, length);
    const { kept, bytes } = captured(stream, sizes);
    const [head, cut, tail] = kept.toString().split(/\n\[caper: (\d+) bytes cut\]\n/);
    const text = stream.toString();
    expect([bytes, head.length + Number(cut) + tail.length]).toEqual([length, length]);
    expect([text.startsWith(head), head.endsWith("\n"), text.endsWith(`\n${tail}`)]).toEqual([true, true, true]);
    expect(tail.length).toBeGreaterThan(250_000);
  });
  fc.assert(property, { seed: 1, numRuns: 30, examples: [[WHOLE_UP_TO + 1, [65_536]]] });
});
