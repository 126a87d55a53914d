import { readdirSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { SETUPS, startRig } from "../sandbox/rig";

const fill = (count: number, values = "value, 'note ' || value"): string =>
  `INSERT INTO t SELECT ${values} FROM generate_series(1, ${count})`;
const TABLE = "CREATE TABLE t(id INTEGER PRIMARY KEY, note)";
const sql = (statements: string): string => `sqlite3 app.db "${statements}"`;
/** Leaves what it did in the write-ahead log. */
const logged = (statements: string): string =>
  `sqlite3 app.db ".dbconfig no_ckpt_on_close on" "PRAGMA journal_mode=WAL; ${statements}"`;

// The readers are the same code in every runtime.
describe.each(SETUPS.slice(0, 1))("$runtime as $user", (setup) => {
  let rig;

  beforeAll(async () => {
    rig = await startRig(setup);
  });

  async function told(prepare: string, command: string): Promise<string[]> {
    const project = rig.workspace();
    rig.native(prepare, project);
    const names = readdirSync(project);
    const { report, exitCode } = await rig.try(command, project);
    expect({ exitCode, gaps: report.gaps, names: readdirSync(project) }).toEqual({ exitCode: 0, gaps: [], names });
    return report.files.flatMap(({ details }) => details ?? []);
  }

  test.each(["UTF-16le", "UTF-16be"])("a %s database shows its tables, also from its log", async (encoding) => {
    const prepare = `PRAGMA encoding='${encoding}'; ${TABLE}; ${fill(500)}; CREATE TABLE größe(a)`;
    const change = "DELETE FROM t WHERE id <= 20; DROP TABLE größe";
    for (const run of [sql, logged]) {
      expect(await told(run(prepare), run(change))).toEqual([
        "table t: 20 of 500 rows deleted",
        "table größe dropped, with 0 rows",
      ]);
    }
  });

  test("the same rows in another encoding are no change", async () => {
    const rows = `${TABLE}; ${fill(50, "value, printf('%.*c', value * 200, 'é')")}`;
    expect(await told(sql(rows), `rm app.db; ${sql(`PRAGMA encoding='UTF-16le'; ${rows}`)}`)).toEqual([]);
  });

  test.each([
    [
      "the end of a long value",
      `${TABLE}; ${fill(9, "value, printf('%.*c', 90000, 'a')")}`,
      "UPDATE t SET note = substr(note, 2) || 'b' WHERE id = 4",
      ["table t: 1 of 9 rows changed"],
    ],
    [
      "a table without rowids",
      `CREATE TABLE t(id PRIMARY KEY, note) WITHOUT ROWID; ${fill(9000)}`,
      "DELETE FROM t WHERE id % 1000 = 0; UPDATE t SET note = '' WHERE id = 7",
      ["table t: 9 of 9000 rows deleted", "table t: 1 of 9000 rows changed"],
    ],
    [
      "rows that VACUUM numbered anew",
      `CREATE TABLE t(id, note); ${fill(9000)}`,
      "DELETE FROM t WHERE id <= 10; VACUUM",
      ["table t: 10 of 9000 rows deleted"],
    ],
    [
      "huge and negative rowids",
      `${TABLE}; ${fill(900, "(value % 2 * 2 - 1) * (4611686018427387904 + value), value")}`,
      "DELETE FROM t WHERE note IN (5, 6); INSERT INTO t VALUES (4611686018427387910, 'new')",
      ["table t: 2 of 900 rows deleted", "table t: 1 row added"],
    ],
    [
      "more rows than are kept in memory",
      `${TABLE}; ${fill(300_000)}`,
      "UPDATE t SET note = 'x' || note",
      ["table t: 300000 of 300000 rows changed"],
    ],
  ])("a change is counted in %s", async (_, prepare, change, details) => {
    expect(await told(sql(prepare), sql(change))).toEqual(details);
  });

  test("a transaction in the log counts only if SQLite would accept it", async () => {
    const spoil = "printf x | dd of=app.db-wal bs=1 seek=$(($(stat -c %s app.db-wal) - 1)) conv=notrunc";
    const command = `${logged("DELETE FROM t WHERE id = 9; INSERT INTO t VALUES (9, 'note 9')")}; ${spoil}`;
    expect(await told(sql(`PRAGMA journal_mode=WAL; ${TABLE}; ${fill(9)}`), command)).toEqual([
      "table t: 1 of 9 rows deleted",
    ]);
  });

  test("one changed row of a 490 MB database is told as that", { timeout: 600_000 }, async () => {
    const prepare = sql(`PRAGMA synchronous=OFF; ${TABLE}; ${fill(2_400_000, "value, printf('%0190d', value)")}`);
    expect(await told(prepare, sql("UPDATE t SET note = 'changed' WHERE id = 1234567"))).toEqual([
      "table t: 1 of 2400000 rows changed",
    ]);
  });
});
