import { type Actor, appendAudit } from "../audit/append";
import { readEvents } from "../audit/read";
import { db, type Transaction } from "../db";
import { query, sql } from "../db/sql";
import { singleton } from "../singleton";
import { indexEntries } from "./index-entries";
import { indexTallies } from "./index-tallies";
import { loadCommands } from "./indexed-command";

const BATCH = 1000;
const PAGE_BUDGET_MS = 1500;

/** Callers in one process share a batch, so that they do not each hold a connection while they wait for the lock. */
const current = singleton<{ batch?: Promise<void> }>("history-indexer", () => ({}));

async function indexBatch(tx: Transaction): Promise<void> {
  const [state] = await tx.$queryRaw<{ seq: bigint }[]>`SELECT indexed_seq AS seq FROM history_state FOR UPDATE`;
  const events = await readEvents(sql`WHERE seq > ${state?.seq} ORDER BY seq LIMIT ${BATCH}`, tx);
  const last = events.at(-1);
  if (!last) return;
  const commands = await loadCommands(tx, [...new Set(events.flatMap(({ commandId }) => commandId ?? []))]);
  await indexEntries(tx, events, commands);
  await indexTallies(tx, commands);
  await tx.historyState.updateMany({ data: { indexedSeq: last.seq } });
}

// Prisma's own `_max` would read the whole table.
async function progress(): Promise<{ indexed: bigint; last: bigint }> {
  const [row] = await query<{ indexed: string; last: string | null }>(sql`
    SELECT indexed_seq AS indexed, (SELECT max(seq) FROM audit_events) AS last FROM history_state`);
  return { indexed: BigInt(row?.indexed ?? 0), last: BigInt(row?.last ?? 0) };
}

/**
 * Brings the search index and the tallies up to the present end of the audit chain. Following the chain keeps this
 * work off every command's path, and counts each row once however many replicas call it. False if time ran out.
 */
export async function indexHistory(budgetMs: number = PAGE_BUDGET_MS): Promise<boolean> {
  const deadline = Date.now() + budgetMs;
  let { indexed, last } = await progress();
  const goal = last;
  while (indexed < goal && indexed < last) {
    if (Date.now() > deadline) return false;
    const state = current();
    state.batch ??= db.$transaction(indexBatch, { timeout: 600_000 }).finally(() => {
      state.batch = undefined;
    });
    await state.batch;
    ({ indexed, last } = await progress());
  }
  return true;
}

/** Makes the index again. Its terms are only added to, because only they still know the paths of dropped reports. */
export async function reindexHistory(actor: Actor): Promise<void> {
  await db.$transaction(
    async (tx) => {
      await tx.historyState.updateMany({ data: { indexedSeq: 0 } });
      await tx.$executeRaw`TRUNCATE history_entries, history_days, scored_commands, score_tallies, metric_tallies`;
      await appendAudit(tx, { kind: "audit.reindexed", actor });
    },
    { timeout: 600_000 },
  );
  await indexHistory(Number.POSITIVE_INFINITY);
}
