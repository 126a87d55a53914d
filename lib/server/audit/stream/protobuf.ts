const [VARINT, FIXED64, DELIMITED, FIXED32] = [0, 1, 2, 5];

/** The fields that Caper sends, by their JSON names. Where a name has two numbers, its parent comes first. */
const FIELDS: Record<string, [number: number, wireType: number]> = {
  resourceLogs: [1, DELIMITED],
  resource: [1, DELIMITED],
  "resource.attributes": [1, DELIMITED],
  scopeLogs: [2, DELIMITED],
  scope: [1, DELIMITED],
  name: [1, DELIMITED],
  version: [2, DELIMITED],
  logRecords: [2, DELIMITED],
  timeUnixNano: [1, FIXED64],
  severityNumber: [2, VARINT],
  severityText: [3, DELIMITED],
  body: [5, DELIMITED],
  "logRecords.attributes": [6, DELIMITED],
  observedTimeUnixNano: [11, FIXED64],
  eventName: [12, DELIMITED],
  key: [1, DELIMITED],
  value: [2, DELIMITED],
  stringValue: [1, DELIMITED],
  intValue: [3, VARINT],
};

function varint(value: bigint | number): Buffer {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

function payload(name: string, wireType: number, value: string | number | object): Buffer {
  if (wireType === DELIMITED) {
    const bytes = typeof value === "object" ? encodeMessage(value, name) : Buffer.from(String(value));
    return Buffer.concat([varint(bytes.length), bytes]);
  }
  if (wireType === VARINT) return varint(BigInt(String(value)));
  const fixed = Buffer.alloc(8);
  fixed.writeBigUInt64LE(BigInt.asUintN(64, BigInt(String(value))));
  return fixed;
}

/** The binary form of a message of OTLP's logs, from its JSON form. */
export function encodeMessage(message: object, parent = ""): Buffer {
  const parts = Object.entries(message).flatMap(([name, values]) => {
    const field = FIELDS[`${parent}.${name}`] ?? FIELDS[name];
    if (!field) throw new Error(`No field number is known for ${name}.`);
    const [number, wireType] = field;
    return [values].flat().flatMap((value) => [varint(number * 8 + wireType), payload(name, wireType, value)]);
  });
  return Buffer.concat(parts);
}

/** A message's numbers and byte strings, by field number. Null if the bytes are no message. */
export function decodeFields(bytes: Buffer): Map<number, number | Buffer> | null {
  const fields = new Map<number, number | Buffer>();
  let at = 0;
  const readVarint = (): number => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = bytes[at++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  while (at < bytes.length) {
    const tag = readVarint();
    const [number, wireType] = [Math.floor(tag / 8), tag % 8];
    if (wireType === VARINT) fields.set(number, readVarint());
    else if (wireType === FIXED64 || wireType === FIXED32) at += wireType === FIXED64 ? 8 : 4;
    else if (wireType === DELIMITED) {
      const length = readVarint();
      fields.set(number, bytes.subarray(at, at + length));
      at += length;
    } else return null;
  }
  return at === bytes.length ? fields : null;
}
