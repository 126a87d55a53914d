import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { entryAt } from "@/tests/formats/entry";
import { tempFolder } from "@/tests/support/cleanup";
import { Budget } from "@/worker/sandbox/report/budget";
import { SqliteFile } from "@/worker/sandbox/report/formats/sqlite-file";
import { PageSet, Pages } from "@/worker/sandbox/report/formats/sqlite-pages";
import { damage, edits } from "./damage";
import { fuzz, unlessRefused } from "./fuzz";

const PAGE_BYTES = 512;
const CONTENT = `CREATE TABLE plain(id INTEGER PRIMARY KEY, note, more); CREATE TABLE keyed(name PRIMARY KEY, n) WITHOUT ROWID;
  INSERT INTO plain SELECT value * value * value - 99, printf('%.*c', value % 9 * value * 3, 'é'), value / 2.0 FROM generate_series(1, 40);
  INSERT INTO keyed SELECT printf('%.*c', value * 6, 'k'), zeroblob(value) FROM generate_series(1, 30);
  PRAGMA journal_mode=WAL; DELETE FROM plain WHERE id < 0; DELETE FROM keyed WHERE length(n) = 9`;

function open(path: string): SqliteFile {
  const file = entryAt(path);
  if (!file) throw new Error(`${path} is missing`);
  return new SqliteFile(new Pages(file, entryAt(`${path}-wal`), new Budget()));
}

/** How many rows each table has, counted in the two ways that a comparison uses. */
function rowCounts(file: SqliteFile, other: SqliteFile): number[][] {
  return file.tables().map(({ rootPage }) => {
    const shared = file.sharedLeaves(rootPage, other, rootPage);
    for (const _ of file.rows(rootPage, new PageSet()));
    return [file.count(rootPage), shared.rows + [...file.rows(rootPage, shared.leaves)].length];
  });
}

describe.each(["UTF-8", "UTF-16be"])("a database in %s", (encoding) => {
  const folder = tempFolder("fuzz");
  const [whole, damaged] = [join(folder, "whole.db"), join(folder, "damaged.db")];
  const setUp = `PRAGMA page_size=${PAGE_BYTES}; PRAGMA encoding='${encoding}'; ${CONTENT}`;
  execFileSync("sqlite3", ["-init", "/dev/null", whole, ".dbconfig no_ckpt_on_close on", setUp]);

  test("is read whole, with its log", () => {
    expect(rowCounts(open(whole), open(whole))).toEqual([
      [36, 36],
      [29, 29],
    ]);
  });

  const pageStart = fc.tuple(fc.nat(80), fc.nat(24)).map(([page, at]) => page * PAGE_BYTES + at);
  const damages = fc.tuple(
    fc.constantFrom("", "", "", "-wal"),
    edits(fc.oneof(fc.nat(PAGE_BYTES), pageStart, fc.nat())),
  );
  fuzz("is refused when damaged, or its rows add up", 250, damages, ([target, changes]) => {
    for (const suffix of ["", "-wal"])
      writeFileSync(damaged + suffix, damage(readFileSync(whole + suffix), suffix === target ? changes : []));
    const counts = unlessRefused(() => rowCounts(open(damaged), open(whole))) ?? [];
    expect(counts.filter(([counted, read]) => counted !== read)).toEqual([]);
  });
});
