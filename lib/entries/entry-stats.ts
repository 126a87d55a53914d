import { type BigIntStats, constants } from "node:fs";

const { S_IFMT, S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO, S_IFSOCK, S_IFCHR } = constants;

export class EntryMode {
  constructor(readonly mode: number) {}

  get format(): number {
    return this.mode & S_IFMT;
  }
  get permissions(): number {
    return this.mode & 0o7777;
  }

  isFile(): boolean {
    return this.format === S_IFREG;
  }
  isDirectory(): boolean {
    return this.format === S_IFDIR;
  }
  isSymbolicLink(): boolean {
    return this.format === S_IFLNK;
  }
  isFIFO(): boolean {
    return this.format === S_IFIFO;
  }
  isSocket(): boolean {
    return this.format === S_IFSOCK;
  }
  isCharacterDevice(): boolean {
    return this.format === S_IFCHR;
  }
}

type Numbers = Record<"uid" | "gid" | "size" | "nlink" | "blocks", number>;

/** Bigints are slow, so only what needs all its 64 bits is one. */
export type EntryStats = EntryMode &
  Readonly<Numbers & Pick<BigIntStats, "dev" | "ino" | "rdev" | "mtimeNs" | "ctimeNs">>;

export function toEntryStats(stats: BigIntStats): EntryStats {
  const { dev, ino, rdev, mtimeNs, ctimeNs } = stats;
  return Object.assign(new EntryMode(Number(stats.mode)), {
    uid: Number(stats.uid),
    gid: Number(stats.gid),
    size: Number(stats.size),
    nlink: Number(stats.nlink),
    blocks: Number(stats.blocks),
    dev,
    ino,
    rdev,
    mtimeNs,
    ctimeNs,
  });
}

export function changedSince(stats: EntryStats, sinceNs: bigint): boolean {
  // A time in the future says that the clock was set back, and nothing about an edit.
  return stats.ctimeNs > sinceNs && stats.ctimeNs < BigInt(Date.now() + 60_000) * 1_000_000n;
}
