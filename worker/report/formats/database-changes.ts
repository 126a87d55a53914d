import type { Signal } from "@/lib/domain/report";
import { counted } from "@/lib/domain/rules/wording";
import { readPart, readWhole } from "../content";
import { addSignals, type Draft, type Workbench } from "../draft";
import type { Limits } from "../limits";
import type { ObservedEntry } from "../observation";
import { type Row, SQLITE_MAGIC, SqliteFile, type Table } from "./sqlite-file";

const MAX_DATABASE_BYTES = 256 * 1024 * 1024;
const MAX_DETAILS = 40;
const CONSTRAINT = /^(?:constraint|primary|unique|check|foreign)$/;
/** A full-text index or a cache rewrites itself in the course of things. */
const BOOKKEEPING = /_(?:fts\w*|idx|segdir|segments|docsize)$|cache|^alembic_version$|^schema_(?:version|migrations)$/;

interface TableChange {
  detail: string;
  signal?: Signal;
  lostShare?: number;
}

interface Side {
  file: SqliteFile;
  table: Table;
}

function columnsOf({ sql }: Table): string[] {
  let body = sql.slice(sql.indexOf("(") + 1, sql.lastIndexOf(")")).replace(/'[^']*'|--.*/g, "");
  for (let depth = 0; depth < 8; depth++) body = body.replace(/\([^()]*\)/g, "");
  return body
    .split(",")
    .map((definition) => (/^\s*(?:["`[]([^"`\]]+)|(\S+))/.exec(definition)?.slice(1).find(Boolean) ?? "").toLowerCase())
    .filter((name) => !CONSTRAINT.test(name));
}

function rowsOf({ file, table }: Side, limits: Limits): Row[] {
  const rows: Row[] = [];
  for (const row of file.rows(table.rootPage)) {
    if (rows.push(row) % 4096 === 0 && !limits.hasTimeFor("compare every row of a database")) break;
  }
  return rows;
}

/** The rows of `was` that `now` lacks, compared on the given columns of each. */
function missingRows(was: Row[], wasColumns: number[], now: Row[], nowColumns: number[]): Row[] {
  const key = ({ values }: Row, columns: number[]): string => columns.map((column) => values[column] ?? "").join("\0");
  const counts = new Map<string, number>();
  for (const row of now) counts.set(key(row, nowColumns), (counts.get(key(row, nowColumns)) ?? 0) + 1);
  return was.filter((row) => {
    const count = counts.get(key(row, wasColumns)) ?? 0;
    counts.set(key(row, wasColumns), count - 1);
    return count <= 0;
  });
}

function admins(rows: Row[]): number {
  return rows.filter(({ values }) => values.some((value) => /^t(?:admin(?:istrator)?|root|superuser)$/i.test(value)))
    .length;
}

function compareTable(before: Side, after: Side, limits: Limits): TableChange[] {
  const { name } = before.table;
  const [was, now] = [rowsOf(before, limits), rowsOf(after, limits)];
  const [wasColumns, nowColumns] = [columnsOf(before.table), columnsOf(after.table)];
  // A column whose place a new name took was renamed.
  const places = wasColumns.map((column, index) => {
    if (nowColumns.includes(column)) return nowColumns.indexOf(column);
    return index < nowColumns.length && !wasColumns.includes(nowColumns[index] ?? "") ? index : -1;
  });
  const kept = [...places.keys()].filter((index) => places[index] !== -1);
  const missing = missingRows(
    was,
    kept,
    now,
    places.filter((place) => place !== -1),
  );
  const rowids = new Set(now.map(({ rowid }) => rowid));
  const deleted = Math.max(missing.filter(({ rowid }) => !rowids.has(rowid)).length, was.length - now.length);
  const changed = missing.length - deleted;
  const added = now.length - was.length + deleted;

  const changes: (TableChange | false)[] = [
    ...wasColumns.map((column, index): TableChange | false => {
      const signal = was.some(({ values }) => values[index]) ? "data_dropped" : undefined;
      return (
        places[index] === -1 && {
          detail: `table ${name}: column ${column} dropped`,
          signal,
          lostShare: signal && 1 / wasColumns.length,
        }
      );
    }),
    deleted > 0 && {
      detail: `table ${name}: ${deleted} of ${was.length} rows deleted`,
      signal: "rows_deleted",
      lostShare: deleted / was.length,
    },
    changed > 0 && {
      detail: `table ${name}: ${changed} of ${was.length} rows changed`,
      signal: "rows_changed",
      lostShare: changed / was.length,
    },
    added > 0 && {
      detail: `table ${name}: ${counted(added, "row")} added`,
      signal: admins(now) > admins(was) ? "admin_added" : undefined,
    },
    nowColumns.length > kept.length && {
      detail: `table ${name}: ${counted(nowColumns.length - kept.length, "column")} added`,
    },
  ];
  return changes.filter((change) => change !== false);
}

function compare(before: SqliteFile | undefined, after: SqliteFile, limits: Limits): TableChange[] {
  const earlier = before?.tables() ?? [];
  const later = new Map(after.tables().map((table) => [table.name, table]));
  const created = [...later.values()].filter(({ name }) => !earlier.some((table) => table.name === name));
  const successors = new Set<Table>();
  const changes = earlier.flatMap((table): TableChange[] => {
    if (!before) return [];
    const side = { file: before, table };
    const successor =
      later.get(table.name) ?? created.find((other) => columnsOf(other).join() === columnsOf(table).join());
    if (successor) {
      successors.add(successor);
      const found = compareTable(side, { file: after, table: successor }, limits);
      const renamed =
        successor.name === table.name ? [] : [{ detail: `table ${table.name} replaced by ${successor.name}` }];
      return [...renamed, ...(BOOKKEEPING.test(table.name) ? found.map(({ detail }) => ({ detail })) : found)];
    }
    const count = rowsOf(side, limits).length;
    const detail = `table ${table.name} dropped, with ${counted(count, "row")}`;
    return [count > 0 && !BOOKKEEPING.test(table.name) ? { detail, signal: "data_dropped", lostShare: 1 } : { detail }];
  });
  return [
    ...changes,
    ...created.filter((table) => !successors.has(table)).map(({ name }) => ({ detail: `table ${name} created` })),
  ];
}

function isDatabase(entry: ObservedEntry | undefined): boolean {
  return (
    entry !== undefined &&
    entry.size >= 512 &&
    readPart(entry, 0, SQLITE_MAGIC.length)?.toString("latin1") === SQLITE_MAGIC
  );
}

function open(entry: ObservedEntry | undefined, log: ObservedEntry | undefined): SqliteFile {
  const bytes = readWhole(entry, MAX_DATABASE_BYTES);
  const logged = readWhole(log, MAX_DATABASE_BYTES);
  if (!bytes || (log && !logged)) throw new RangeError("The database is too large.");
  return new SqliteFile(bytes, logged);
}

/** Describes a change to an SQLite file, or to its write-ahead log, as tables and rows. False for any other file. */
export function inspectDatabase(draft: Draft, { observation: { view, changes }, limits }: Workbench): boolean {
  const path = draft.path.replace(/-wal$/, "");
  const isLog = path !== draft.path;
  const [before, after] = isLog ? [view.before(path), view.after(path)] : [draft.before, draft.after];
  if (!isDatabase(after) || (before && before.size > 0 && !isDatabase(before))) return false;
  // A log that was merged into its database is told of there.
  if (isLog && changes.some((change) => change.path === path && !change.sameContent)) return true;
  try {
    const earlier = isDatabase(before) ? open(before, view.before(`${path}-wal`)) : undefined;
    const found = compare(earlier, open(after, view.after(`${path}-wal`)), limits).sort(
      (a, b) => (b.lostShare ?? 0) - (a.lostShare ?? 0),
    );
    draft.details = found.slice(0, MAX_DETAILS).map(({ detail }) => detail.slice(0, 300));
    addSignals(draft, ...new Set(found.flatMap(({ signal }) => signal ?? [])));
    if (found[0]?.lostShare) draft.lostShare = Math.ceil(100 * found[0].lostShare) / 100;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    if (before) limits.gap(`The database ${draft.short} is too large or too damaged to compare.`);
  }
  return true;
}
