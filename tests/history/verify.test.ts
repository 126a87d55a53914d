import fc from "fast-check";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { signCheckpoint, signingKey } from "@/lib/domain/history/checkpoint";
import { appendAudit, CONSOLE } from "@/lib/server/audit/append";
import { makeCheckpoint, readCheckpoints, verifyAudit } from "@/lib/server/audit/verify";
import { db, pool } from "@/lib/server/db";
import { indexHistory } from "@/lib/server/history/indexer";
import { useDatabase } from "../support/database";

const ROWS = 12;

/** As someone with full rights on the database could. */
const tamper = (sql) => pool().query(`BEGIN; SET LOCAL session_replication_role = replica; ${sql}; COMMIT`);
const append = (reason) => appendAudit(db, { kind: "token.created", actor: CONSOLE, reason });
const restore = () =>
  tamper("DELETE FROM audit_events; INSERT INTO audit_events TABLE saved; UPDATE history_state SET indexed_seq = 0");

beforeAll(async () => {
  await useDatabase();
  for (let row = 1; row <= ROWS; row++) await append(`naïve ${row}`);
  await pool().query("CREATE TABLE saved AS TABLE audit_events");
});
beforeEach(restore);

test("an untouched chain is whole, also against an earlier checkpoint", async () => {
  const checkpoint = await makeCheckpoint();
  await append("later");
  expect(await verifyAudit([checkpoint])).toMatchObject({ whole: true, rows: ROWS + 1, faults: [] });
});

test("an edit of any field of any row is found at that row", async () => {
  const texts = [
    "kind",
    "actor_type",
    "actor_id",
    "actor_name",
    "command_id",
    "reason",
    "data",
    "previous_hash",
    "hash",
  ];
  const edits = [...texts.map((column) => `${column} = 'x'`), "reason = NULL", "at = at + '1 ms'", "at = 'infinity'"];
  for (const [index, edit] of edits.entries()) {
    await restore();
    await tamper(`UPDATE audit_events SET ${edit} WHERE seq = ${ROWS - index}`);
    expect((await verifyAudit()).faults[0], edit).toMatchObject({ seq: ROWS - index });
  }
});

test.each([1, 7])("the removal of row %i is found", async (seq) => {
  await tamper(`DELETE FROM audit_events WHERE seq = ${seq}`);
  expect((await verifyAudit()).faults).toEqual([{ kind: "removed", seq, message: `Row ${seq} is missing.` }]);
});

test("any two rows that changed places are found", async () => {
  const anyPair = fc.uniqueArray(fc.integer({ min: 1, max: ROWS }), { minLength: 2, maxLength: 2 });
  await fc.assert(
    fc.asyncProperty(anyPair, async ([a, b]) => {
      await restore();
      await tamper(
        `UPDATE audit_events SET seq = seq - ${a + b} WHERE seq IN (${a}, ${b}); UPDATE audit_events SET seq = abs(seq)`,
      );
      expect((await verifyAudit()).faults[0]).toMatchObject({ kind: "out_of_place", seq: Math.min(a, b) });
    }),
    { seed: 6, numRuns: 10 },
  );
});

test("a checkpoint shows a cut tail, also once new rows have filled the gap", async () => {
  const checkpoint = await makeCheckpoint();
  await tamper("DELETE FROM audit_events WHERE seq > 10");
  expect(await verifyAudit()).toMatchObject({ whole: true });
  expect((await verifyAudit([checkpoint])).faults).toMatchObject([{ kind: "cut", seq: 11 }]);
  for (const reason of ["a", "b", "c"]) await append(reason);
  expect((await verifyAudit([checkpoint])).faults).toMatchObject([{ kind: "rewritten", seq: ROWS }]);
});

test("a cut tail that had been indexed shows without a checkpoint, and is not signed", async () => {
  await indexHistory();
  await tamper("DELETE FROM audit_events WHERE seq > 10");
  await expect(makeCheckpoint()).rejects.toThrow("The tail was cut. Rows 11 to 12 are missing");
});

test("a checkpoint that was altered, or signed with another key, is refused", async () => {
  const real = await makeCheckpoint();
  for (const forged of [{ ...real, seq: 3 }, signCheckpoint(real, new Date(), signingKey(Buffer.alloc(32)))]) {
    expect((await verifyAudit([forged])).faults).toMatchObject([{ kind: "foreign_checkpoint" }]);
  }
});

test("a file may hold a checkpoint on each line, and anything else is named", async () => {
  const line = JSON.stringify(await makeCheckpoint());
  expect(readCheckpoints("log", Buffer.from(`\uFEFF${line}\r\n${line}\r\n`))).toHaveLength(2);
  expect(() => readCheckpoints("empty.json", Buffer.from(""))).toThrow("empty.json is not a checkpoint");
});
