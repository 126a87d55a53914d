import { isUtf8 } from "node:buffer";

// File names are bytes. A byte that is not UTF-8 is kept as the lone surrogate U+DC00 + byte, which survives JSON.
const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /[\udc80-\udcff]/u;
const ESCAPED_BYTES = /([\udc80-\udcff])/gu;

function characterLength(bytes: Buffer, start: number): number | undefined {
  return [1, 2, 3, 4].find((length) => isUtf8(bytes.subarray(start, start + length)));
}

export function fromBytes(buffer: Buffer, start = 0, end: number = buffer.length): string {
  const decoded = buffer.toString("utf8", start, end);
  if (!decoded.includes("\ufffd")) return decoded;
  const bytes = buffer.subarray(start, end);
  let text = "";
  for (let index = 0; index < bytes.length; ) {
    const length = characterLength(bytes, index);
    text += length
      ? bytes.toString("utf8", index, index + length)
      : String.fromCharCode(ESCAPE_BASE + bytes.readUInt8(index));
    index += length ?? 1;
  }
  return text;
}

export function toBytes(path: string): Buffer {
  if (!ESCAPED_BYTE.test(path)) return Buffer.from(path);
  const parts = path.split(ESCAPED_BYTES);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

export function toDisplay(path: string): string {
  return path.replace(ESCAPED_BYTES, (byte) => `\\x${(byte.charCodeAt(0) - ESCAPE_BASE).toString(16)}`);
}
