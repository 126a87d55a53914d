import { inflateSync } from "node:zlib";
import { readPart } from "../content";
import type { ObservedEntry } from "../observation";

export interface GitObject {
  type: string;
  content: Buffer;
}

export const MAX_OBJECT_BYTES = 32 * 1024 * 1024;
const TYPES = ["", "commit", "tree", "blob", "tag"];
const OFFSET_DELTA = 6;
const ID_DELTA = 7;
const MAX_DELTA_DEPTH = 250;
const FANOUT_AT = 8;
const IDS_AT = FANOUT_AT + 256 * 4;
const EMPTY = Buffer.alloc(0);

/** As strict as git: every step lies within its source, and together they fill the size that the delta declares. */
function applyDelta(base: Buffer, delta: Buffer): Buffer {
  let at = 0;

  function declaredSize(): number {
    let size = 0;
    for (let scale = 1; ; scale *= 128) {
      size += (delta.readUInt8(at) & 127) * scale;
      if (delta.readUInt8(at++) < 128) return size;
    }
  }

  function operand(present: number): number {
    let value = 0;
    for (let scale = 1; present > 0; present >>= 1, scale *= 256)
      if (present & 1) value += delta.readUInt8(at++) * scale;
    return value;
  }

  if (declaredSize() !== base.length) throw new RangeError("A git delta is for another base.");
  const total = declaredSize();
  if (!(total <= MAX_OBJECT_BYTES)) throw new RangeError("A git object is too large.");
  const result = Buffer.allocUnsafe(total);
  let length = 0;
  while (at < delta.length) {
    const opcode = delta.readUInt8(at++);
    const isLiteral = opcode < 128;
    const start = isLiteral ? at : operand(opcode & 15);
    const size = isLiteral ? opcode : operand((opcode >> 4) & 7) || 0x10000;
    if (isLiteral) at += size;
    const copied = (isLiteral ? delta : base).copy(result, length, start, start + size);
    if (size === 0 || copied !== size) throw new RangeError("A step of a git delta is out of bounds.");
    length += size;
  }
  if (length !== total) throw new RangeError("A git delta ends early.");
  return result;
}

/** One pack and its version 2 index. Only the bytes that a look-up needs are read. A malformed pack throws. */
export class Pack {
  private readonly fanout: Buffer;
  private readonly buckets = new Map<number, Buffer>();

  constructor(
    private readonly index: ObservedEntry,
    private readonly data: ObservedEntry,
  ) {
    this.fanout = readPart(index, FANOUT_AT, 256 * 4) ?? EMPTY;
  }

  has(id: string): boolean {
    return this.positionOf(Buffer.from(id, "hex")) !== undefined;
  }

  read(id: string, depth = 0): GitObject | undefined {
    const key = Buffer.from(id, "hex");
    const position = this.positionOf(key);
    if (position === undefined) return undefined;
    const count = this.fanout.readUInt32BE(255 * 4);
    const offsetsAt = IDS_AT + count * (key.length + 4);
    const small = (readPart(this.index, offsetsAt + position * 4, 4) ?? EMPTY).readUInt32BE(0);
    const large = (): Buffer => readPart(this.index, offsetsAt + count * 4 + (small - 2 ** 31) * 8, 8) ?? EMPTY;
    return this.readAt(small < 2 ** 31 ? small : Number(large().readBigUInt64BE(0)), key.length, depth);
  }

  private positionOf(key: Buffer): number | undefined {
    if (this.fanout.length < 256 * 4) return undefined;
    const first = key[0] ?? 0;
    const start = first === 0 ? 0 : this.fanout.readUInt32BE((first - 1) * 4);
    const length = Math.min((this.fanout.readUInt32BE(first * 4) - start) * key.length, MAX_OBJECT_BYTES);
    const bucket = this.buckets.get(first) ?? readPart(this.index, IDS_AT + start * key.length, length) ?? EMPTY;
    this.buckets.set(first, bucket);
    const at = bucket.indexOf(key);
    return at >= 0 && at % key.length === 0 ? start + at / key.length : undefined;
  }

  private readAt(offset: number, idBytes: number, depth: number): GitObject | undefined {
    if (depth > MAX_DELTA_DEPTH || offset < 0) return undefined;
    const header = readPart(this.data, offset, 64) ?? EMPTY;
    let at = 0;
    let byte = header.readUInt8(at++);
    const type = (byte >> 4) & 7;
    let size = byte & 15;
    for (let scale = 16; byte & 128; scale *= 128) {
      byte = header.readUInt8(at++);
      size += (byte & 127) * scale;
    }
    if (size > MAX_OBJECT_BYTES) return undefined;

    let base: GitObject | undefined;
    if (type === OFFSET_DELTA) {
      let distance = -1;
      do distance = (distance + 1) * 128 + (header.readUInt8(at) & 127);
      while (header.readUInt8(at++) & 128);
      base = this.readAt(offset - distance, idBytes, depth + 1);
    } else if (type === ID_DELTA) {
      base = this.read(header.toString("hex", at, at + idBytes), depth + 1);
      at += idBytes;
    }
    const compressed = readPart(this.data, offset + at, size + (size >> 3) + 128) ?? EMPTY;
    const content = inflateSync(compressed, { maxOutputLength: MAX_OBJECT_BYTES });
    if (type < OFFSET_DELTA) return { type: TYPES[type] ?? "", content };
    return base && { type: base.type, content: applyDelta(base.content, content) };
  }
}
