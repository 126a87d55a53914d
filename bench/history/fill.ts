import { pool } from "@/lib/server/db";
import { indexHistory } from "@/lib/server/history/indexer";
import { seedHistory } from "@/tests/history/seed";

const DAYS = 29;
const HELD = 40;

/** Stores and indexes a month of commands, with the app's own indexer, and leaves the latest holds open. */
export async function fill(count: number): Promise<void> {
  let stored = 0;
  let indexing = Promise.resolve(true);
  for await (const batch of seedHistory(count, DAYS)) {
    await indexing;
    stored += batch.length;
    // Autovacuum does this for a history that grows at a real pace.
    if (Number.isInteger(Math.log2(stored / batch.length))) await pool().query("ANALYZE");
    if (stored % 50_000 === 0) console.error(`Stored ${stored} of ${count} commands`);
    indexing = indexHistory(Number.POSITIVE_INFINITY);
  }
  await indexing;
  await pool().query(`
    UPDATE commands SET state = 'held', hold = 'report'
    WHERE id IN (SELECT id FROM commands WHERE verdict = 'hold' ORDER BY id DESC LIMIT ${HELD})`);
  await pool().query("VACUUM ANALYZE");
}
