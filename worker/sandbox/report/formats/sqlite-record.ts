import { createHash } from "node:crypto";
import { TextDecoder } from "node:util";

const FIXED_SIZES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0];
const FIRST_VARIABLE_TYPE = 12;
/** SQLite's own limit. */
const MAX_HEADER_BYTES = 98_307;

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

export function varint(bytes: Buffer, at: number): [value: number, next: number] {
  let value = 0;
  for (let index = 0; index < 8; index++) {
    const byte = bytes.readUInt8(at + index);
    value = value * 128 + (byte & 127);
    if (byte < 128) return [value, at + index + 1];
  }
  return [value * 256 + bytes.readUInt8(at + 8), at + 9];
}

/** A rowid is signed, and may be too large for a number. */
export function rowidAt(bytes: Buffer, at: number): [rowid: number | bigint, next: number] {
  const [rough, next] = varint(bytes, at);
  if (rough <= Number.MAX_SAFE_INTEGER) return [rough, next];
  const exact = bytes
    .subarray(at, next)
    .reduce(
      (value, byte, index) => (index === 8 ? value * 256n + BigInt(byte) : value * 128n + BigInt(byte & 127)),
      0n,
    );
  return [BigInt.asIntN(64, exact), next];
}

/** A record's bytes, taken in order from its own page and then from its overflow pages. */
export class Payload {
  private at = 0;

  constructor(
    private piece: Buffer,
    private readonly overflow: Iterator<Buffer>,
  ) {}

  /** The header, which starts with its own length. */
  header(): Buffer {
    const [length] = varint(this.piece, 0);
    if (length < 1 || length > MAX_HEADER_BYTES) throw new RangeError("A row's header is not valid.");
    const first = this.take(length);
    return first.length === length ? first : Buffer.concat([first, ...this.pieces(length - first.length)]);
  }

  /** One character for each byte. */
  text(length: number): string {
    if (this.at + length > this.piece.length) return Buffer.concat([...this.pieces(length)]).toString("latin1");
    this.at += length;
    return this.piece.toString("latin1", this.at - length, this.at);
  }

  *pieces(length: number): Generator<Buffer> {
    for (let left = length; left > 0; ) {
      const piece = this.take(left);
      left -= piece.length;
      yield piece;
    }
  }

  private take(most: number): Buffer {
    if (this.at === this.piece.length) {
      const next = this.overflow.next();
      if (next.done) throw new RangeError("A value is larger than its row.");
      [this.piece, this.at] = [next.value, 0];
    }
    const piece = this.piece.subarray(this.at, this.at + most);
    this.at += piece.length;
    return piece;
  }
}

function* asUtf8(pieces: Iterable<Buffer>, encoding: Encoding): Generator<Buffer> {
  const decoder = new TextDecoder(encoding, { ignoreBOM: true });
  for (const piece of pieces) yield Buffer.from(decoder.decode(piece, { stream: true }));
  yield Buffer.from(decoder.decode());
}

/** The bytes themselves up to `maxBytes`, and beyond that their hash, so that no large value is ever held whole. */
function condensed(pieces: Iterable<Buffer>, maxBytes: number): string {
  let start = "";
  let hash: ReturnType<typeof createHash> | undefined;
  for (const piece of pieces) {
    if (!hash && start.length + piece.length > maxBytes) hash = createHash("sha256").update(start, "latin1");
    if (hash) hash.update(piece);
    else start += piece.toString("latin1");
  }
  return hash ? `h${hash.digest("base64")}` : `t${start}`;
}

/** Each value as a tag and its bytes, with text in UTF-8 whatever the file's encoding. NULL is empty. */
export function valuesOf(payload: Payload, encoding: Encoding, maxValueBytes: number): string[] {
  const header = payload.header();
  const values: string[] = [];
  for (let [, at] = varint(header, 0); at < header.length; ) {
    const [type, next] = varint(header, at);
    const size = FIXED_SIZES[type] ?? Math.floor((type - FIRST_VARIABLE_TYPE) / 2);
    const isUtf16 = type % 2 === 1 && encoding !== "utf-8";
    if (type < FIRST_VARIABLE_TYPE) values.push(type === 0 ? "" : type.toString(12) + payload.text(size));
    else if (isUtf16) values.push(condensed(asUtf8(payload.pieces(size), encoding), maxValueBytes));
    else values.push(size > maxValueBytes ? condensed(payload.pieces(size), maxValueBytes) : `t${payload.text(size)}`);
    at = next;
  }
  return values;
}
