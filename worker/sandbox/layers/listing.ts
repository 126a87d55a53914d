import { EntryMode, type EntryStats } from "@/lib/entries/entry-stats";
import { relativeParent } from "@/lib/entries/paths";
import { fromBytes } from "@/lib/entries/raw-path";
import type { Node } from "./stack";

/**
 * Thirteen little-endian 64-bit numbers, and then the path. `worker/sandbox/native/folders.c` writes them. A large layer's
 * listing is kept for undo, so this layout is part of the staged format.
 */
const RECORD_BYTES = 104;
const NO_FOLDERS: readonly string[] = [];

export interface ListedNode extends Node {
  /** False for an entry that is certainly neither an opaque nor a renamed folder. */
  mayBeMarked: boolean;
  entries: ListedNode[] | undefined;
}

/** Decodes a field only when it is asked for, which keeps a layer of many files small in memory. */
class ListedStats extends EntryMode implements EntryStats {
  /** When a class's last instance is collected, V8 throws away all the code that it compiled for it. */
  static readonly keptAlive = new ListedStats(new DataView(new ArrayBuffer(RECORD_BYTES)), 0);

  constructor(
    private readonly records: DataView,
    private readonly offset: number,
  ) {
    super(records.getUint16(offset, true));
  }

  get uid(): number {
    return this.number(1);
  }
  get gid(): number {
    return this.number(2);
  }
  get size(): number {
    return this.number(3);
  }
  get nlink(): number {
    return this.number(4);
  }
  get dev(): bigint {
    return this.bigint(5);
  }
  get ino(): bigint {
    return this.bigint(6);
  }
  get rdev(): bigint {
    return this.bigint(7);
  }
  get blocks(): number {
    return this.number(8);
  }
  get mtimeNs(): bigint {
    return this.bigint(9);
  }
  get ctimeNs(): bigint {
    return this.bigint(10);
  }

  private number(index: number): number {
    const start = this.offset + 8 * index;
    return this.records.getUint32(start + 4, true) ? Number(this.bigint(index)) : this.records.getUint32(start, true);
  }

  private bigint(index: number): bigint {
    return this.records.getBigInt64(this.offset + 8 * index, true);
  }
}

/** The entries of each folder, by its path below `folder`. Sorted, so that a report reads the same everywhere. */
export function parseListing(bytes: Buffer, folder: string): Map<string, ListedNode[]> {
  const records = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const prefix = `${folder}/`;
  const folders = new Map<string, ListedNode[]>();
  let nodes: ListedNode[] | undefined;

  function entriesOf(path: string): ListedNode[] {
    const entries = folders.get(path) ?? [];
    folders.set(path, entries);
    return entries;
  }

  for (let offset = 0; offset < bytes.length; ) {
    const record = offset;
    const pathStart = record + RECORD_BYTES;
    offset = pathStart + records.getUint16(pathStart - 8, true);
    if (offset === pathStart) {
      nodes = undefined;
      continue;
    }
    const stats = new ListedStats(records, record);
    const path = fromBytes(bytes, pathStart, offset);
    const mayBeMarked = bytes[pathStart - 16] === 1;
    const entries = stats.isDirectory() ? entriesOf(path) : undefined;
    nodes ??= entriesOf(relativeParent(path));
    nodes.push({ path, storedAt: prefix + path, stats, folders: NO_FOLDERS, mayBeMarked, entries });
  }
  return folders;
}
