import fc from "fast-check";

export interface Edit {
  kind: "overwrite" | "insert" | "remove" | "truncate";
  /** Taken modulo the length. */
  at: number;
  bytes: number[];
}

const EDGES = [0, 1, 2, 10, 13, 32, 0x7f, 0x80, 0xfe, 0xff];
const byte = fc.oneof(fc.constantFrom(...EDGES), fc.nat(255));

/** A few edits. Most keep the length, so that what follows them is still reached. */
export function edits(at: fc.Arbitrary<number> = fc.oneof(fc.nat(128), fc.nat())): fc.Arbitrary<Edit[]> {
  const kind = fc.oneof(
    { weight: 6, arbitrary: fc.constant("overwrite" as const) },
    { weight: 1, arbitrary: fc.constantFrom("insert" as const, "remove" as const, "truncate" as const) },
  );
  const bytes = fc.array(byte, { minLength: 1, maxLength: 4 });
  return fc.array(fc.record({ kind, at, bytes }), { minLength: 1, maxLength: 4 });
}

export function damage(original: Buffer, changes: Edit[]): Buffer {
  return changes.reduce((whole, { kind, at, bytes }) => {
    const start = at % (whole.length || 1);
    if (kind === "truncate") return whole.subarray(0, start);
    const rest = whole.subarray(kind === "insert" ? start : start + bytes.length);
    return Buffer.concat([whole.subarray(0, start), Buffer.from(kind === "remove" ? [] : bytes), rest]);
  }, original);
}

export const cuts: fc.Arbitrary<number[]> = fc.array(fc.nat(), { maxLength: 6 });

/** The same bytes, as a stream might deliver them. */
export function inChunks(bytes: Buffer, places: number[]): Buffer[] {
  const ends = [...places.map((place) => place % (bytes.length + 1)), bytes.length].sort((a, b) => a - b);
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)).filter(({ length }) => length > 0);
}

export function someBytes(maxLength: number): fc.Arbitrary<Buffer> {
  return fc.array(byte, { maxLength, size: "max" }).map((bytes) => Buffer.from(bytes));
}
