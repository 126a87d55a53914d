export const SQLITE_MAGIC = "SQLite format 3\0";

const FILE_HEADER_BYTES = 100;
const WAL_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const PAGE = { indexInterior: 2, tableInterior: 5, indexLeaf: 10, tableLeaf: 13 };
const FIXED_SIZES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0];

export interface Row {
  /** Undefined in a table without rowids. */
  rowid?: number;
  /** Each value's type and bytes, to compare but not to show. Empty for NULL. */
  values: string[];
}

export interface Table {
  name: string;
  rootPage: number;
  sql: string;
}

function varint(bytes: Buffer, at: number): [value: number, next: number] {
  let value = 0;
  for (let index = 0; index < 8; index++) {
    const byte = bytes.readUInt8(at + index);
    value = value * 128 + (byte & 127);
    if (byte < 128) return [value, at + index + 1];
  }
  return [value * 256 + bytes.readUInt8(at + 8), at + 9];
}

function valuesOf(record: Buffer): string[] {
  const values: string[] = [];
  const [headerEnd, first] = varint(record, 0);
  for (let at = first, body = headerEnd; at < headerEnd; ) {
    const [type, next] = varint(record, at);
    const size = FIXED_SIZES[type] ?? Math.floor((type - 12) / 2);
    const tag = type >= 12 ? "t" : type.toString(12);
    values.push(type === 0 ? "" : tag + record.toString("latin1", body, body + size));
    [at, body] = [next, body + size];
  }
  return values;
}

/**
 * Reads the tables of a database file by its documented format. SQLite itself is not used: it would run the hostile
 * file's views and recovery, in a privileged process. A malformed file throws.
 */
export class SqliteFile {
  private readonly pageSize: number;
  private readonly usableSize: number;
  private readonly logged = new Map<number, Buffer>();

  constructor(
    private readonly bytes: Buffer,
    log: Buffer | undefined,
  ) {
    const size = bytes.readUInt16BE(16);
    this.pageSize = size === 1 ? 65536 : size;
    this.usableSize = this.pageSize - bytes.readUInt8(20);
    if (this.usableSize < 480) throw new RangeError("The page size is not valid.");
    if (log) this.replay(log);
  }

  tables(): Table[] {
    const text = (value = ""): string => Buffer.from(value.slice(1), "latin1").toString();
    return [...this.rows(1)]
      .filter(({ values }) => text(values[0]) === "table" && !text(values[1]).startsWith("sqlite_"))
      .map(({ values: [, name, , root = "", sql] }) => ({
        name: text(name),
        rootPage: [...root.slice(1)].reduce((page, byte) => page * 256 + byte.charCodeAt(0), 0),
        sql: text(sql),
      }))
      .filter(({ rootPage }) => rootPage > 0);
  }

  *rows(rootPage: number): Generator<Row> {
    // A set visits what is added while it is iterated, and visits nothing twice, so a cycle of pages ends.
    const pages = new Set([rootPage]);
    for (const number of pages) {
      const page = this.page(number);
      const header = number === 1 ? FILE_HEADER_BYTES : 0;
      const type = page.readUInt8(header);
      if (!Object.values(PAGE).includes(type)) throw new RangeError("A page is of no known type.");
      const interior = type === PAGE.indexInterior || type === PAGE.tableInterior;
      if (interior) pages.add(page.readUInt32BE(header + 8));
      for (let cell = 0; cell < page.readUInt16BE(header + 3); cell++) {
        const at = page.readUInt16BE(header + (interior ? 12 : 8) + 2 * cell);
        if (interior) pages.add(page.readUInt32BE(at));
        if (type !== PAGE.tableInterior) yield this.row(page, interior ? at + 4 : at, type === PAGE.tableLeaf);
      }
    }
  }

  private row(page: Buffer, at: number, hasRowid: boolean): Row {
    const [size, afterSize] = varint(page, at);
    const [rowid, start] = hasRowid ? varint(page, afterSize) : [undefined, afterSize];
    const usable = this.usableSize;
    const most = hasRowid ? usable - 35 : Math.floor(((usable - 12) * 64) / 255) - 23;
    if (size <= most) return { rowid, values: valuesOf(page.subarray(start, start + size)) };
    if (size > this.bytes.length + this.logged.size * this.pageSize)
      throw new RangeError("A row is larger than its file.");

    const least = Math.floor(((usable - 12) * 32) / 255) - 23;
    const filled = least + ((size - least) % (usable - 4));
    const local = filled <= most ? filled : least;
    const parts = [page.subarray(start, start + local)];
    for (let next = page.readUInt32BE(start + local), left = size - local; left > 0; left -= usable - 4) {
      const overflow = this.page(next);
      parts.push(overflow.subarray(4, 4 + Math.min(left, usable - 4)));
      next = overflow.readUInt32BE(0);
    }
    return { rowid, values: valuesOf(Buffer.concat(parts)) };
  }

  private page(number: number): Buffer {
    return this.logged.get(number) ?? this.bytes.subarray((number - 1) * this.pageSize, number * this.pageSize);
  }

  /** Takes the pages of each committed transaction in the write-ahead log. */
  private replay(log: Buffer): void {
    const salt = log.subarray(16, 24);
    const frameBytes = FRAME_HEADER_BYTES + this.pageSize;
    const pending = new Map<number, Buffer>();
    for (
      let at = WAL_HEADER_BYTES;
      at + frameBytes <= log.length && log.subarray(at + 8, at + 16).equals(salt);
      at += frameBytes
    ) {
      pending.set(log.readUInt32BE(at), log.subarray(at + FRAME_HEADER_BYTES, at + frameBytes));
      if (log.readUInt32BE(at + 4) === 0) continue;
      for (const [number, page] of pending) this.logged.set(number, page);
      pending.clear();
    }
  }
}
