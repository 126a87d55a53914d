import { createHash } from "node:crypto";
import { fromBytes, toBytes } from "@/lib/entries/raw-path";

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const MODE_OFFSET = 24;
const EXTENDED_FLAG = 0x4000;
/** In version 4 each name can repeat the whole of the one before, so a small file can spell out gigabytes. */
const MAX_NAME_BYTES = 256 * 1024 * 1024;

export interface GitIndexEntry {
  mode: number;
  /** The blob's id, in hex. */
  objectId: string;
  /** Not 0 during a merge conflict. */
  stage: number;
}

/** git's list of tracked files, read without running git. */
export class GitIndex {
  constructor(
    private readonly bytes: Buffer,
    private readonly hashBytes: number,
    /** In git's order, one character for each byte. */
    private readonly names: string[],
    private readonly offsets: number[],
  ) {}

  /** `path` is relative to the top of the work tree. */
  find(path: string): GitIndexEntry | undefined {
    const name = toBytes(path).toString("latin1");
    const position = this.firstFrom(name);
    const offset = this.offsets[position];
    if (this.names[position] !== name || offset === undefined) return undefined;
    const idEnd = offset + STAT_BYTES + this.hashBytes;
    return {
      mode: this.bytes.readUInt32BE(offset + MODE_OFFSET),
      objectId: this.bytes.toString("hex", offset + STAT_BYTES, idEnd),
      stage: (this.bytes.readUInt16BE(idEnd) >> 12) & 3,
    };
  }

  /** The files that `other` does not have. */
  namesNotIn(other: GitIndex | undefined): string[] {
    const others = new Set(other?.names);
    return this.names.filter((name) => !others.has(name)).map((name) => fromBytes(Buffer.from(name, "latin1")));
  }

  /** The first tracked file with this content. */
  nameWith(objectId: string): string | undefined {
    const at = this.bytes.indexOf(Buffer.from(objectId, "hex"));
    const name = at < 0 ? undefined : this.names[this.offsets.indexOf(at - STAT_BYTES)];
    return name && fromBytes(Buffer.from(name, "latin1"));
  }

  tracksAnythingUnder(folder: string): boolean {
    const prefix = toBytes(`${folder}/`).toString("latin1");
    return this.names[this.firstFrom(prefix)]?.startsWith(prefix) ?? false;
  }

  /** The same for two indexes that differ only in the file times and sizes that git caches. */
  stagedDigest(): string {
    const hash = createHash("sha256").update(this.names.join("\0"), "latin1");
    const staged = Buffer.alloc(this.offsets.length * (this.hashBytes + 8));
    let length = 0;
    for (const offset of this.offsets) {
      const flagsAt = offset + STAT_BYTES + this.hashBytes;
      const end = flagsAt + (this.bytes.readUInt16BE(flagsAt) & EXTENDED_FLAG ? 4 : 2);
      length += this.bytes.copy(staged, length, offset + MODE_OFFSET, offset + MODE_OFFSET + 4);
      length += this.bytes.copy(staged, length, offset + STAT_BYTES, end);
    }
    return hash.update(staged).digest("hex");
  }

  private firstFrom(name: string): number {
    let low = 0;
    let high = this.names.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.names[middle] ?? "") < name) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

function parse(bytes: Buffer, hashBytes: number): GitIndex | undefined {
  const prefixCompressed = bytes.readUInt32BE(4) === 4;
  const names: string[] = [];
  const offsets: number[] = [];
  let offset = HEADER_BYTES;
  let nameBytes = 0;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const flagsAt = offset + STAT_BYTES + hashBytes;
    const flags = bytes.readUInt16BE(flagsAt);
    let nameAt = flagsAt + (flags & EXTENDED_FLAG ? 4 : 2);
    let prefix = "";
    if (prefixCompressed) {
      let dropped = -1;
      do dropped = (dropped + 1) * 128 + (bytes.readUInt8(nameAt) & 127);
      while (bytes.readUInt8(nameAt++) & 128);
      const previous = names.at(-1) ?? "";
      prefix = previous.slice(0, previous.length - dropped);
    }
    const nameEnd = bytes.indexOf(0, nameAt);
    const name = prefix + bytes.toString("latin1", nameAt, nameEnd);
    if (nameEnd < 0 || Math.min(name.length, 0xfff) !== (flags & 0xfff) || name === "") return undefined;
    nameBytes += name.length;
    if (nameBytes > MAX_NAME_BYTES) return undefined;
    names.push(name);
    offsets.push(offset);
    offset = prefixCompressed ? nameEnd + 1 : offset + ((nameEnd - offset + 8) & ~7);
  }
  // A split index keeps most entries in another file.
  if (bytes.toString("latin1", offset, offset + 4) === "link") return undefined;
  return new GitIndex(bytes, hashBytes, names, offsets);
}

/** Undefined for anything that is not a whole index of version 2 to 4, with SHA-1 or SHA-256 ids. */
export function readGitIndex(bytes: Buffer): GitIndex | undefined {
  if (bytes.toString("latin1", 0, 4) !== "DIRC") return undefined;
  try {
    return parse(bytes, 20) ?? parse(bytes, 32);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
