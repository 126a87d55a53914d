import { PageSet, type Pages } from "./sqlite-pages";
import { type Encoding, Payload, rowidAt, valuesOf, varint } from "./sqlite-record";

export const SQLITE_MAGIC = "SQLite format 3\0";

const FILE_HEADER_BYTES = 100;
const PAGE = { indexInterior: 2, tableInterior: 5, indexLeaf: 10, tableLeaf: 13 };
const ENCODINGS: Record<number, Encoding> = { 2: "utf-16le", 3: "utf-16be" };
/** SQLite's own limit. */
const MAX_DEPTH = 20;
const MAX_VALUE_BYTES = 1024;
const MAX_SCHEMA_VALUE_BYTES = 1024 * 1024;
const MAX_SCHEMA_BYTES = 32 * 1024 * 1024;

export interface Row {
  /** Undefined in a table without rowids. */
  rowid?: number | bigint;
  /** Each value's type and bytes, to compare but not to show. Empty for NULL. */
  values: string[];
}

export interface Table {
  name: string;
  rootPage: number;
  sql: string;
}

/** One page of a table's B-tree. */
interface TreePage {
  number: number;
  bytes: Buffer;
  type: number;
  isLeaf: boolean;
  /** Where the page's own header starts. */
  header: number;
  cells: number;
}

interface Cell {
  rowid?: number | bigint;
  /** Where the part of the record that is on the cell's own page starts and ends. */
  start: number;
  end: number;
  overflowBytes: number;
}

function cellStart({ bytes, header, isLeaf }: TreePage, index: number): number {
  return bytes.readUInt16BE(header + (isLeaf ? 8 : 12) + 2 * index);
}

function rowCount({ type, cells }: TreePage): number {
  return type === PAGE.tableInterior ? 0 : cells;
}

/**
 * Reads the tables of a database file by its documented format. A malformed file throws a RangeError.
 *
 * SQLite itself was tried, as node-sqlite3-wasm, since the supervisor can load no add-on. Opened read-only, it still
 * makes a lock folder beside the file, runs the expressions of generated columns, and refuses a file in WAL mode. And
 * a query must read every row, where this skips each page that two versions share.
 */
export class SqliteFile {
  private readonly usableSize: number;
  private readonly encoding: Encoding;

  constructor(private readonly pages: Pages) {
    const header = pages.read(1);
    this.usableSize = pages.size - header.readUInt8(20);
    if (this.usableSize < 480) throw new RangeError("The page size is not valid.");
    this.encoding = ENCODINGS[header.readUInt32BE(56) & 3] ?? "utf-8";
  }

  tables(): Table[] {
    const text = (value = ""): string => Buffer.from(value.slice(1), "latin1").toString();
    const tables: Table[] = [];
    let left = MAX_SCHEMA_BYTES;
    for (const { values } of this.rows(1, new PageSet(), MAX_SCHEMA_VALUE_BYTES)) {
      const [kind, name = "", , root = "", sql = ""] = values;
      const rootPage = [...root.slice(1)].reduce((page, byte) => page * 256 + byte.charCodeAt(0), 0);
      if (text(kind) !== "table" || text(name).startsWith("sqlite_") || rootPage === 0) continue;
      left -= name.length + sql.length + FILE_HEADER_BYTES;
      if (left < 0 || !sql.startsWith("t")) throw new RangeError("The schema is too large or has no text.");
      tables.push({ name: text(name), rootPage, sql: text(sql) });
    }
    return tables;
  }

  count(rootPage: number): number {
    let rows = 0;
    for (const page of this.tree(rootPage)) rows += rowCount(page);
    return rows;
  }

  /** In the order of their rowids, if they have any, and without those on the `skipped` leaves. */
  *rows(rootPage: number, skipped: PageSet, maxValueBytes = MAX_VALUE_BYTES): Generator<Row> {
    for (const page of this.tree(rootPage, skipped)) {
      for (let index = 0; index < rowCount(page); index++) {
        this.pages.step();
        const cell = this.cell(page, index);
        const payload = new Payload(page.bytes.subarray(cell.start, cell.end), this.overflow(page, cell));
        yield { rowid: cell.rowid, values: valuesOf(payload, this.encoding, maxValueBytes) };
      }
    }
  }

  /** The leaves of a table that are also in `other`'s table, byte for byte, and how many rows they hold. */
  sharedLeaves(rootPage: number, other: SqliteFile, otherRootPage: number): { leaves: PageSet; rows: number } {
    const shared = { leaves: new PageSet(), rows: 0 };
    if (this.usableSize !== other.usableSize || this.encoding !== other.encoding) return shared;
    const theirs = new PageSet();
    for (const { number } of other.tree(otherRootPage)) theirs.add(number);
    for (const page of this.tree(rootPage)) {
      if (!page.isLeaf || !theirs.has(page.number) || !page.bytes.equals(other.pages.read(page.number))) continue;
      if (!this.hasSameOverflow(page, other)) continue;
      shared.leaves.add(page.number);
      shared.rows += page.cells;
    }
    return shared;
  }

  /** A long value can change while its leaf stays as it was. */
  private hasSameOverflow(page: TreePage, other: SqliteFile): boolean {
    for (let index = 0; index < page.cells; index++) {
      const cell = this.cell(page, index);
      if (cell.overflowBytes === 0) continue;
      const theirs = other.overflow(page, cell);
      for (const piece of this.overflow(page, cell)) if (!theirs.next().value?.equals(piece)) return false;
    }
    return true;
  }

  private *tree(number: number, skipped = new PageSet(), seen = new PageSet(), depth = 0): Generator<TreePage> {
    if (seen.has(number) || depth > MAX_DEPTH) throw new RangeError("A table's pages do not form a tree.");
    seen.add(number);
    if (skipped.has(number)) return;
    const bytes = this.pages.read(number);
    const header = number === 1 ? FILE_HEADER_BYTES : 0;
    const type = bytes.readUInt8(header);
    if (!Object.values(PAGE).includes(type)) throw new RangeError("A page is of no known type.");
    const isLeaf = type === PAGE.indexLeaf || type === PAGE.tableLeaf;
    const page = { number, bytes, type, isLeaf, header, cells: bytes.readUInt16BE(header + 3) };
    yield page;
    for (let index = 0; !isLeaf && index <= page.cells; index++) {
      const child = bytes.readUInt32BE(index < page.cells ? cellStart(page, index) : header + 8);
      yield* this.tree(child, skipped, seen, depth + 1);
    }
  }

  private cell(page: TreePage, index: number): Cell {
    const hasRowid = page.type === PAGE.tableLeaf;
    const [size, afterSize] = varint(page.bytes, cellStart(page, index) + (page.isLeaf ? 0 : 4));
    const [rowid, start] = hasRowid ? rowidAt(page.bytes, afterSize) : [undefined, afterSize];
    const usable = this.usableSize;
    const most = hasRowid ? usable - 35 : Math.floor(((usable - 12) * 64) / 255) - 23;
    if (size <= most) return { rowid, start, end: start + size, overflowBytes: 0 };
    if (size > this.pages.count * this.pages.size) throw new RangeError("A row is larger than its file.");

    const least = Math.floor(((usable - 12) * 32) / 255) - 23;
    const filled = least + ((size - least) % (usable - 4));
    const local = filled <= most ? filled : least;
    return { rowid, start, end: start + local, overflowBytes: size - local };
  }

  private *overflow(page: TreePage, { end, overflowBytes }: Cell): Generator<Buffer, undefined> {
    let link = page.bytes.subarray(end);
    for (let left = overflowBytes; left > 0; left -= this.usableSize - 4) {
      link = this.pages.read(link.readUInt32BE(0));
      yield link.subarray(4, 4 + Math.min(left, this.usableSize - 4));
    }
  }
}
