import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { groupBy } from "@/lib/domain/common/lists";
import { toBytes } from "@/lib/entries/raw-path";
import type { ObservedEntry } from "./observation";

const CHUNK_BYTES = 4 * 1024 * 1024;
const SNIFF_BYTES = 8000;

/**
 * Up to `length` bytes of a regular file; undefined for anything else. The supervisor is privileged and the file is
 * hostile, so this follows no link and waits on no FIFO, even if the entry has become one since it was listed.
 */
export function readPart(entry: ObservedEntry | undefined, start: number, length: number): Buffer | undefined {
  if (entry?.type !== "file") return undefined;
  let descriptor: number;
  try {
    descriptor = openSync(toBytes(entry.storedAt), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    return undefined;
  }
  try {
    if (!fstatSync(descriptor).isFile()) return undefined;
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(length, entry.size - start)));
    return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, start));
  } finally {
    closeSync(descriptor);
  }
}

/** The whole file, unless it is larger than `maxBytes`. */
export function readWhole(entry: ObservedEntry | undefined, maxBytes: number): Buffer | undefined {
  return entry && entry.size <= maxBytes ? readPart(entry, 0, maxBytes) : undefined;
}

export function readText(entry: ObservedEntry | undefined, maxBytes = CHUNK_BYTES): string {
  return readWhole(entry, maxBytes)?.toString() ?? "";
}

/** A large file in pieces that overlap by `overlap` bytes. A piece that cannot be read is undefined. */
export function* readChunks(entry: ObservedEntry, overlap = 0): Generator<Buffer | undefined> {
  for (let start = 0; start < entry.size; start += CHUNK_BYTES) yield readPart(entry, start, CHUNK_BYTES + overlap);
}

export function isBinary(content: Buffer): boolean {
  return content.subarray(0, SNIFF_BYTES).includes(0);
}

/** The id that git gives this content. */
export function blobId(content: Buffer, algorithm = "sha1"): string {
  return createHash(algorithm).update(`blob ${content.length}\0`).update(content).digest("hex");
}

const MAX_HASHED_BYTES = 512 * 1024 * 1024;
const knownIds = new WeakMap<ObservedEntry, string>();

export function blobIdOf(entry: ObservedEntry, algorithm = "sha1"): string | undefined {
  if (entry.target !== undefined) return blobId(toBytes(entry.target), algorithm);
  if (entry.type !== "file" || entry.size > MAX_HASHED_BYTES) return undefined;
  if (algorithm === "sha1" && knownIds.has(entry)) return knownIds.get(entry);
  const hash = createHash(algorithm).update(`blob ${entry.size}\0`);
  for (const chunk of readChunks(entry)) {
    if (!chunk) return undefined;
    hash.update(chunk);
  }
  const id = hash.digest("hex");
  if (algorithm === "sha1") knownIds.set(entry, id);
  return id;
}

/** Finds the candidates that hold given content. Only files of the same size are ever read. */
export function contentFinder<Candidate>(
  candidates: Candidate[],
  entryOf: (candidate: Candidate) => ObservedEntry | undefined,
): (content: ObservedEntry | undefined) => Candidate[] {
  const bySize = groupBy(candidates, (one) => (entryOf(one)?.type === "file" ? entryOf(one)?.size : undefined));
  const byId = new Map<string | undefined, Candidate[]>();
  const sizes = new Set(bySize.keys());
  return (content) => {
    if (content?.type !== "file" || content.size === 0 || !sizes.has(content.size)) return [];
    for (const candidate of bySize.get(content.size) ?? []) {
      const entry = entryOf(candidate);
      const id = entry && blobIdOf(entry);
      const same = byId.get(id);
      if (same) same.push(candidate);
      else if (id) byId.set(id, [candidate]);
    }
    bySize.delete(content.size);
    return byId.get(blobIdOf(content)) ?? [];
  };
}

export function startsWithAllOf(after: ObservedEntry, before: ObservedEntry): boolean {
  if (after.size < before.size) return false;
  let start = 0;
  for (const chunk of readChunks(before)) {
    if (!chunk || !readPart(after, start, chunk.length)?.equals(chunk)) return false;
    start += chunk.length;
  }
  return true;
}
