// git's reftable format, as Documentation/technical/reftable.adoc describes it.
import { inflateSync } from "node:zlib";
import { once } from "@/lib/domain/common/once";

const MAX_LOG_BLOCK_BYTES = 16 * 1024 * 1024;
/** Each key can repeat the whole of the one before, so a small table can spell out gigabytes. */
const MAX_KEY_BYTES = 64 * 1024 * 1024;
/** After a log record's name come a NUL and its number. */
const LOG_SUFFIX_BYTES = 9;

export interface Reftables {
  refs: Map<string, string>;
  /** A ref's name, or a commit's id when detached. */
  head: string | undefined;
  /** Each id that the ref has been set to. */
  logOf(ref: string): string[];
}

class Reader {
  constructor(
    private readonly bytes: Buffer,
    public at: number,
  ) {}

  number(): number {
    let value = -1;
    do value = (value + 1) * 128 + (this.bytes.readUInt8(this.at) & 127);
    while (this.bytes.readUInt8(this.at++) & 128);
    return value;
  }

  take(length: number): Buffer {
    if (!(this.at + length <= this.bytes.length)) throw new RangeError("a reftable ends early");
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }
}

/** Reads one record's value. Undefined for a record that deletes its key. */
type ValueReader = (reader: Reader, type: number, idBytes: number) => string | undefined;

const refValue: ValueReader = (reader, type, idBytes) => {
  reader.number();
  if (type > 3) throw new RangeError("a reftable has a record of an unknown type");
  if (type === 3) return reader.take(reader.number()).toString();
  return type === 0 ? undefined : reader.take(type * idBytes).toString("hex", 0, idBytes);
};

const logValue: ValueReader = (reader, type, idBytes) => {
  if (type === 0) return undefined;
  const id = reader.take(2 * idBytes).toString("hex", idBytes);
  // The name, address, time, zone and message.
  reader.take(reader.number());
  reader.take(reader.number());
  reader.number();
  reader.take(2);
  reader.take(reader.number());
  return /^0+$/.test(id) ? undefined : id;
};

function inflate(bytes: Buffer): { buffer: Buffer; engine: { bytesWritten: number } } {
  try {
    // With `info`, zlib also says how much of the input the stream took up.
    return inflateSync(bytes, { info: true, maxOutputLength: MAX_LOG_BLOCK_BYTES }) as never;
  } catch {
    throw new RangeError("a reftable's log is damaged");
  }
}

/** Applies one table's records of a kind to those of the older tables. */
function applyTable(table: Buffer | undefined, kind: "r" | "g", records: Map<string, string>): void {
  const version = table?.toString("latin1", 0, 4) === "REFT" ? table[4] : undefined;
  if (!table || (version !== 1 && version !== 2))
    throw new RangeError("a reftable is missing or of an unknown version");
  const [headerBytes, blockSize] = [version === 1 ? 24 : 28, table.readUIntBE(5, 3)];
  const idBytes = version === 2 && table.toString("latin1", 24, 28) === "s256" ? 32 : 20;
  const footer = table.length - headerBytes - 44;
  let keyBytes = 0;
  // The first block begins with the file's header.
  for (let start = kind === "g" ? Number(table.readBigUInt64BE(footer + headerBytes + 24)) : 0; start < footer; ) {
    const skipped = start === 0 ? headerBytes : 0;
    if (start + skipped >= footer || table.toString("latin1", start + skipped, start + skipped + 1) !== kind) return;
    const length = table.readUIntBE(start + skipped + 1, 3);
    const body = start + skipped + 4;
    const log = kind === "g" ? inflate(table.subarray(body, footer)) : undefined;
    const block = log?.buffer ?? table.subarray(body, start + length);
    const end = block.length - 2 - 3 * block.readUInt16BE(block.length - 2);
    const reader = new Reader(block, 0);
    for (let key = ""; reader.at < end; ) {
      const [shared, suffix] = [reader.number(), reader.number()];
      key = key.slice(0, shared) + reader.take(Math.floor(suffix / 8)).toString("latin1");
      keyBytes += key.length;
      if (keyBytes > MAX_KEY_BYTES) throw new RangeError("it has too many refs");
      const value = (log ? logValue : refValue)(reader, suffix % 8, idBytes);
      if (value === undefined) records.delete(key);
      else records.set(key, value);
    }
    const isPadded = table[start + length] === 0 && blockSize > length;
    start = log ? body + log.engine.bytesWritten : start + (isPadded ? blockSize : length);
  }
}

/** The tables of `tables.list`, oldest first. One that cannot be read throws a RangeError. */
export function readReftables(tables: (Buffer | undefined)[]): Reftables {
  function merged(kind: "r" | "g"): Map<string, string> {
    const records = new Map<string, string>();
    for (const table of tables) applyTable(table, kind, records);
    return records;
  }
  const named = [...merged("r")].map(([name, value]) => [Buffer.from(name, "latin1").toString(), value] as const);
  const logs = once(() => [...merged("g")]);
  return {
    refs: new Map(named.filter(([name, value]) => name.startsWith("refs/") && !value.startsWith("refs/"))),
    head: named.find(([name]) => name === "HEAD")?.[1],
    logOf: (ref) => logs().flatMap(([key, id]) => (key.slice(0, -LOG_SUFFIX_BYTES) === ref ? id : [])),
  };
}
