import { readSync, writeSync } from "node:fs";
import { withFile } from "@/lib/entries/entries";

export type Range = [start: number, end: number];

const BLOCK_BYTES = 4096;
const CHUNK_BYTES = 256 * BLOCK_BYTES;

const [left, right, third] = [0, 1, 2].map(() => Buffer.allocUnsafeSlow(CHUNK_BYTES)) as [Buffer, Buffer, Buffer];

/** What lies past a file's end reads as zeros, as a hole does. */
function readPadded(file: number, into: Buffer, length: number, position: number): Buffer {
  let filled = 0;
  for (let got = -1; filled < length && got !== 0; filled += got) {
    got = readSync(file, into, filled, length - filled, position + filled);
  }
  return into.fill(0, filled, length).subarray(0, length);
}

function* chunksOf([start, end]: Range): Generator<[position: number, length: number]> {
  for (let at = start; at < end; at += CHUNK_BYTES) yield [at, Math.min(CHUNK_BYTES, end - at)];
}

export function bytesIn(ranges: Range[]): number {
  return ranges.reduce((sum, [start, end]) => sum + end - start, 0);
}

/** The parts of the ranges that a file of this size has. */
export function within(ranges: Range[], size: number): Range[] {
  return ranges.flatMap(([start, end]): Range[] => (start < size ? [[start, Math.min(end, size)]] : []));
}

/**
 * The blocks in which two files differ. No range crosses the shorter file's end, so an append touches none of the
 * earlier bytes. Zeros past that end are in no range, so holes stay holes.
 */
export function differingRanges(one: { path: string; size: number }, other: { path: string; size: number }): Range[] {
  const [shorter, longer] = [Math.min(one.size, other.size), Math.max(one.size, other.size)];
  return withFile(one.path, (oneFile) =>
    withFile(other.path, (otherFile) => {
      function compare(part: Range): Range[] {
        const ranges: Range[] = [];
        for (const [position, length] of chunksOf(part)) {
          const [a, b] = [readPadded(oneFile, left, length, position), readPadded(otherFile, right, length, position)];
          for (let start = a.equals(b) ? length : 0; start < length; start += BLOCK_BYTES) {
            const end = Math.min(start + BLOCK_BYTES, length);
            if (a.compare(b, start, end, start, end) === 0) continue;
            const last = ranges.at(-1);
            if (last?.[1] === position + start) last[1] = position + end;
            else ranges.push([position + start, position + end]);
          }
        }
        return ranges;
      }
      return [...compare([0, shorter]), ...compare([shorter, longer])];
    }),
  );
}

/** With a null position, it writes wherever the descriptor does: at the end, if it was opened to append. */
export function copyRange(from: number, range: Range, to: number, position: number | null): void {
  for (const [start, length] of chunksOf(range)) {
    const chunk = readPadded(from, left, length, start);
    for (let done = 0; done < length; ) {
      done += writeSync(to, chunk, done, length - done, position === null ? null : position + start - range[0] + done);
    }
  }
}

/** A stretch of a file: `length` bytes from `position`, and zeros after that. */
export interface Stretch {
  file: number;
  position: number;
  length: number;
}

/** Whether each byte of the range is that of one stretch or of the other, as a write that was cut short leaves it. */
export function isMixOf(file: number, range: Range, one: Stretch, other: Stretch): boolean {
  for (const [position, length] of chunksOf(range)) {
    const offset = position - range[0];
    const read = (stretch: Stretch, into: Buffer): Buffer => {
      const stored = Math.max(0, Math.min(length, stretch.length - offset));
      readPadded(stretch.file, into, stored, stretch.position + offset);
      return into.fill(0, stored, length).subarray(0, length);
    };
    const [actual, a, b] = [readPadded(file, third, length, position), read(one, left), read(other, right)];
    if (actual.equals(a) || actual.equals(b)) continue;
    if (!actual.every((byte, index) => byte === a[index] || byte === b[index])) return false;
  }
  return true;
}
