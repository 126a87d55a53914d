import { closeSync, constants, lstatSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from "node:fs";
import { errorCode } from "@/lib/domain/common/errors";
import { type EntryStats, toEntryStats } from "./entry-stats";
import { fromBytes, toBytes } from "./raw-path";

const COMPARE_CHUNK_BYTES = 256 * 1024;
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export function isAbsence(error: unknown): boolean {
  return errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
}

export function statEntry(path: string): EntryStats | undefined {
  try {
    const stats = lstatSync(toBytes(path), { bigint: true, throwIfNoEntry: false });
    return stats && toEntryStats(stats);
  } catch (error) {
    // Nothing lies below a link that leads to itself.
    if (isAbsence(error) || errorCode(error) === "ELOOP") return undefined;
    throw error;
  }
}

export function listNames(folder: string): string[] {
  try {
    return readdirSync(toBytes(folder), { encoding: "buffer" }).map((name) => fromBytes(name));
  } catch (error) {
    if (isAbsence(error)) return [];
    throw error;
  }
}

export function linkTarget(path: string): string {
  return fromBytes(readlinkSync(toBytes(path), { encoding: "buffer" }));
}

export function withFile<Result>(path: string, use: (descriptor: number) => Result): Result {
  const descriptor = openSync(toBytes(path), READ_FLAGS);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Never follows a link, and never waits on a FIFO. */
export function readContent(path: string): Buffer {
  return withFile(path, (descriptor) => readFileSync(descriptor));
}

const leftChunk = Buffer.allocUnsafe(COMPARE_CHUNK_BYTES);
const rightChunk = Buffer.allocUnsafe(COMPARE_CHUNK_BYTES);

export function haveSameBytes(leftPath: string, rightPath: string): boolean {
  return withFile(leftPath, (left) =>
    withFile(rightPath, (right) => {
      for (;;) {
        const length = readSync(left, leftChunk);
        if (leftChunk.compare(rightChunk, 0, readSync(right, rightChunk), 0, length) !== 0) return false;
        if (length === 0) return true;
      }
    }),
  );
}
