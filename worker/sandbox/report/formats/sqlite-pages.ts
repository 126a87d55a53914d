import type { Budget } from "@/worker/sandbox/report/budget";
import { readPart } from "../content";
import type { ObservedEntry } from "../observation";

/** The largest page. */
const BLOCK_BYTES = 64 * 1024;
const KEPT_BLOCKS = 32;
const LOG_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const LOG_MAGIC = { littleEndian: 0x377f0682, bigEndian: 0x377f0683 };
const STEPS_BETWEEN_CLOCK_READS = 64;

type Checksum = [number, number];

/** Reads a file through a few recent blocks, so that neighbouring pages cost one system call. */
class Blocks {
  private readonly recent = new Map<number, Buffer>();

  constructor(private readonly entry: ObservedEntry) {}

  read(start: number, length: number): Buffer {
    const offset = start % BLOCK_BYTES;
    const bytes =
      offset + length > BLOCK_BYTES
        ? readPart(this.entry, start, length)
        : this.block(start - offset)?.subarray(offset, offset + length);
    if (bytes?.length !== length) throw new RangeError("A page lies past the end of its file.");
    return bytes;
  }

  private block(start: number): Buffer | undefined {
    const block = this.recent.get(start) ?? readPart(this.entry, start, BLOCK_BYTES);
    if (block) this.recent.set(start, block);
    if (this.recent.size > KEPT_BLOCKS) this.recent.delete(this.recent.keys().next().value ?? 0);
    return block;
  }
}

function extend([first, second]: Checksum, bytes: Buffer, littleEndian: boolean): Checksum {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let at = 0; at < bytes.length; at += 8) {
    first = (first + words.getInt32(at, littleEndian) + second) | 0;
    second = (second + words.getInt32(at + 4, littleEndian) + first) | 0;
  }
  return [first, second];
}

function isStoredAt([first, second]: Checksum, header: Buffer, at: number): boolean {
  return header.readInt32BE(at) === first && header.readInt32BE(at + 4) === second;
}

/** A database's pages as SQLite would see them, with what its write-ahead log has committed. Each is read on demand. */
export class Pages {
  readonly size: number;
  /** How many pages the file and the log hold between them. */
  readonly count: number;
  private readonly file: Blocks;
  private readonly log: Blocks | undefined;
  /** Where the log has each page's latest content. */
  private readonly logged = new Map<number, number>();
  private steps = 0;

  constructor(
    file: ObservedEntry,
    log: ObservedEntry | undefined,
    private readonly budget: Budget,
  ) {
    this.file = new Blocks(file);
    const size = this.file.read(16, 2).readUInt16BE();
    this.size = size === 1 ? 65536 : size;
    if (this.size < 512 || !Number.isInteger(Math.log2(this.size))) throw new RangeError("The page size is not valid.");
    if (log && log.type !== "file") throw new RangeError("The write-ahead log is not a file.");
    this.log = log && new Blocks(log);
    if (this.log && log && log.size >= LOG_HEADER_BYTES) this.replay(this.log, log.size);
    this.count = Math.floor(file.size / this.size) + this.logged.size;
  }

  read(number: number): Buffer {
    this.step();
    if (number < 1) throw new RangeError("There is no page 0.");
    const start = this.logged.get(number);
    return this.log && start ? this.log.read(start, this.size) : this.file.read((number - 1) * this.size, this.size);
  }

  /** A hostile file can make any walk endless, so each piece of work is a step, and steps end with the report's time. */
  step(): void {
    if (++this.steps % STEPS_BETWEEN_CLOCK_READS === 0 && !this.budget.hasTimeFor("compare every row of a database"))
      throw new RangeError("The time is up.");
  }

  /** Stops at the first frame that SQLite would not accept, or a forged log could show rows that are gone. */
  private replay(log: Blocks, logBytes: number): void {
    const header = log.read(0, LOG_HEADER_BYTES);
    const magic = header.readUInt32BE(0);
    const littleEndian = magic === LOG_MAGIC.littleEndian;
    let sum = extend([0, 0], header.subarray(0, 24), littleEndian);
    if (!Object.values(LOG_MAGIC).includes(magic) || !isStoredAt(sum, header, 24)) return;
    if (header.readUInt32BE(8) !== this.size) throw new RangeError("The write-ahead log has another page size.");

    const frameBytes = FRAME_HEADER_BYTES + this.size;
    const uncommitted = new Map<number, number>();
    for (let at = LOG_HEADER_BYTES; at + frameBytes <= logBytes; at += frameBytes) {
      this.step();
      const frame = log.read(at, frameBytes);
      sum = extend(extend(sum, frame.subarray(0, 8), littleEndian), frame.subarray(FRAME_HEADER_BYTES), littleEndian);
      const hasSalt = frame.subarray(8, 16).equals(header.subarray(16, 24));
      if (frame.readUInt32BE(0) === 0 || !hasSalt || !isStoredAt(sum, frame, 16)) return;
      uncommitted.set(frame.readUInt32BE(0), at + FRAME_HEADER_BYTES);
      const endsTransaction = frame.readUInt32BE(4) !== 0;
      if (!endsTransaction) continue;
      for (const [number, start] of uncommitted) this.logged.set(number, start);
      uncommitted.clear();
    }
  }
}

/** A set of page numbers, packed sixteen to an entry. */
export class PageSet {
  private readonly words = new Map<number, number>();

  has(number: number): boolean {
    return ((this.words.get(number >>> 4) ?? 0) & (1 << (number & 15))) !== 0;
  }

  add(number: number): void {
    this.words.set(number >>> 4, (this.words.get(number >>> 4) ?? 0) | (1 << (number & 15)));
  }
}
