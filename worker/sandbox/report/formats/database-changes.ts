import { counted } from "@/lib/domain/common/wording";
import type { Signal } from "@/lib/domain/report";
import type { Budget } from "@/worker/sandbox/report/budget";
import { type Change, type Facts, type ReportContext, withSignals } from "../change";
import { readPart } from "../content";
import type { ObservedEntry } from "../observation";
import { missingRows } from "./missing-rows";
import { type Row, SQLITE_MAGIC, SqliteFile, type Table } from "./sqlite-file";
import { PageSet, Pages } from "./sqlite-pages";

const MAX_DETAILS = 40;
const CONSTRAINT = /^(?:constraint|primary|unique|check|foreign)$/;
/** A full-text index or a cache rewrites itself in the course of things. */
const BOOKKEEPING = /_(?:fts\w*|idx|segdir|segments|docsize)$|cache|^alembic_version$|^schema_(?:version|migrations)$/;
const ADMIN = /^t(?:admin(?:istrator)?|root|superuser)$/i;

interface TableChange {
  detail: string;
  signal?: Signal;
  lostShare?: number;
}

interface Side {
  file: SqliteFile;
  table: Table;
}

/** What was seen of the rows that were read. */
interface Census {
  rows: number;
  admins: number;
  /** Whether each column holds any value. */
  filled: boolean[];
}

function columnsOf({ sql }: Table): string[] {
  let body = sql.slice(sql.indexOf("(") + 1, sql.lastIndexOf(")")).replace(/'[^']*'|--.*/g, "");
  for (let depth = 0; depth < 8; depth++) body = body.replace(/\([^()]*\)/g, "");
  return body
    .split(",")
    .map((definition) => (/^\s*(?:["`[]([^"`\]]+)|(\S+))/.exec(definition)?.slice(1).find(Boolean) ?? "").toLowerCase())
    .filter((name) => !CONSTRAINT.test(name));
}

function* rowsOf({ file, table }: Side, skipped: PageSet, census: Census): Generator<Row, undefined> {
  for (const row of file.rows(table.rootPage, skipped)) {
    census.rows++;
    if (row.values.some((value) => ADMIN.test(value))) census.admins++;
    for (const [column, value] of row.values.entries()) census.filled[column] ||= value !== "";
    yield row;
  }
}

function compareTable(before: Side, after: Side): TableChange[] {
  const { name } = before.table;
  const [wasColumns, nowColumns] = [columnsOf(before.table), columnsOf(after.table)];
  // A column whose place a new name took was renamed.
  const places = wasColumns.map((column, index) => {
    if (nowColumns.includes(column)) return nowColumns.indexOf(column);
    return index < nowColumns.length && !wasColumns.includes(nowColumns[index] ?? "") ? index : -1;
  });
  const kept = [...places.keys()].filter((index) => places[index] !== -1);
  // The same bytes are the same rows only while each column keeps its place.
  const shared = places.every((place, index) => place === index)
    ? before.file.sharedLeaves(before.table.rootPage, after.file, after.table.rootPage)
    : { leaves: new PageSet(), rows: 0 };
  const was: Census = { rows: shared.rows, admins: 0, filled: [] };
  const now: Census = { rows: shared.rows, admins: 0, filled: [] };
  const { missing, gone } = missingRows(
    { rows: rowsOf(before, shared.leaves, was), columns: kept },
    { rows: rowsOf(after, shared.leaves, now), columns: places.filter((place) => place !== -1) },
  );
  const deleted = Math.max(gone, was.rows - now.rows);
  const changed = missing - deleted;
  const added = now.rows - was.rows + deleted;

  const changes: (TableChange | false)[] = [
    ...wasColumns.map((column, index): TableChange | false => {
      const signal = was.filled[index] ? "data_dropped" : undefined;
      return (
        places[index] === -1 && {
          detail: `table ${name}: column ${column} dropped`,
          signal,
          lostShare: signal && 1 / wasColumns.length,
        }
      );
    }),
    deleted > 0 && {
      detail: `table ${name}: ${deleted} of ${was.rows} rows deleted`,
      signal: "rows_deleted",
      lostShare: deleted / was.rows,
    },
    changed > 0 && {
      detail: `table ${name}: ${changed} of ${was.rows} rows changed`,
      signal: "rows_changed",
      lostShare: changed / was.rows,
    },
    added > 0 && {
      detail: `table ${name}: ${counted(added, "row")} added`,
      signal: now.admins > was.admins ? "admin_added" : undefined,
    },
    nowColumns.length > kept.length && {
      detail: `table ${name}: ${counted(nowColumns.length - kept.length, "column")} added`,
    },
  ];
  return changes.filter((change) => change !== false);
}

function compare(before: SqliteFile | undefined, after: SqliteFile): TableChange[] {
  const earlier = before?.tables() ?? [];
  const later = new Map(after.tables().map((table) => [table.name, table]));
  const earlierNames = new Set(earlier.map(({ name }) => name));
  const created = [...later.values()].filter(({ name }) => !earlierNames.has(name));
  const createdByColumns = new Map([...created].reverse().map((table) => [columnsOf(table).join(), table]));
  const successors = new Set<Table>();
  const changes = earlier.flatMap((table): TableChange[] => {
    if (!before) return [];
    const side = { file: before, table };
    const successor = later.get(table.name) ?? createdByColumns.get(columnsOf(table).join());
    if (successor) {
      successors.add(successor);
      const found = compareTable(side, { file: after, table: successor });
      const renamed =
        successor.name === table.name ? [] : [{ detail: `table ${table.name} replaced by ${successor.name}` }];
      return [...renamed, ...(BOOKKEEPING.test(table.name) ? found.map(({ detail }) => ({ detail })) : found)];
    }
    const count = before.count(table.rootPage);
    const detail = `table ${table.name} dropped, with ${counted(count, "row")}`;
    return [count > 0 && !BOOKKEEPING.test(table.name) ? { detail, signal: "data_dropped", lostShare: 1 } : { detail }];
  });
  return [
    ...changes,
    ...created.filter((table) => !successors.has(table)).map(({ name }) => ({ detail: `table ${name} created` })),
  ];
}

function isDatabase(entry: ObservedEntry): boolean {
  return entry.size >= 512 && readPart(entry, 0, SQLITE_MAGIC.length)?.toString("latin1") === SQLITE_MAGIC;
}

function open(entry: ObservedEntry, log: ObservedEntry | undefined, budget: Budget): SqliteFile {
  return new SqliteFile(new Pages(entry, log, budget));
}

/** Describes a change to an SQLite file, or to its write-ahead log, as tables and rows. Undefined for any other file. */
export function inspectDatabase(
  change: Change,
  { observation: { view, changes }, budget }: ReportContext,
): Facts | undefined {
  const path = change.path.replace(/-wal$/, "");
  const isLog = path !== change.path;
  const [before, after] = isLog ? [view.before(path), view.after(path)] : [change.before, change.after];
  if (!after || !isDatabase(after) || (before && before.size > 0 && !isDatabase(before))) return undefined;
  // A log that was merged into its database is told of there.
  if (isLog && changes.some((other) => other.path === path && !other.sameContent)) return {};
  try {
    const earlier = before && isDatabase(before) ? open(before, view.before(`${path}-wal`), budget) : undefined;
    const found = compare(earlier, open(after, view.after(`${path}-wal`), budget)).sort(
      (a, b) => (b.lostShare ?? 0) - (a.lostShare ?? 0),
    );
    return {
      details: found.slice(0, MAX_DETAILS).map(({ detail }) => detail.slice(0, 300)),
      signals: withSignals(change, ...new Set(found.flatMap(({ signal }) => signal ?? []))),
      lostShare: found[0]?.lostShare ? Math.ceil(100 * found[0].lostShare) / 100 : undefined,
    };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    if (before) budget.gap(`The database ${change.short} is too large or too damaged to compare.`);
    return {};
  }
}
