import { isDeepStrictEqual } from "node:util";
import { categoryOf } from "@/lib/domain/history/audit-kinds";
import type { Fault } from "@/lib/domain/history/checkpoint";
import { readEvents } from "../audit/read";
import { inSnapshot } from "../audit/snapshot";
import type { Transaction } from "../db";
import { raw, type Sql, sql } from "../db/sql";
import { asPostingRows, commandPostings, entryOf, lastingTerms, workspacesOf } from "./index-entries";
import { scoredRows } from "./index-tallies";
import { type IndexedCommand, loadCommands } from "./indexed-command";
import { ALL_WORKSPACES, asRows } from "./keys";
import { measuresOf } from "./measures";

const BATCH = 1000n;
const REMEDY = "`caper audit reindex` makes it again.";

async function firstOf(tx: Transaction, seqs: Sql): Promise<number | undefined> {
  const [found] = await tx.$queryRaw<{ seq: bigint | null }[]>`SELECT min(seq) AS seq FROM (${seqs}) AS wrong`;
  return found?.seq == null ? undefined : Number(found.seq);
}

const difference = (one: Sql, other: Sql): Sql =>
  sql`((${one}) EXCEPT (${other})) UNION ALL ((${other}) EXCEPT (${one}))`;

/** Commands that the index has yet to catch up with. */
async function unsettled(tx: Transaction, ids: string[], indexedSeq: bigint): Promise<Set<string>> {
  const rows = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM commands c WHERE id = ANY(${ids}::text[])
      AND (state = 'running' OR (SELECT max(seq) FROM audit_events WHERE command_id = c.id) > ${indexedSeq})`;
  return new Set(rows.map(({ id }) => id));
}

/** The first of these rows that the index does not hold as the indexer would write it. */
async function firstMisindexed(tx: Transaction, first: bigint): Promise<number | undefined> {
  const { indexedSeq } = await tx.historyState.findFirstOrThrow();
  const range = sql`seq BETWEEN ${first} AND least(${first + BATCH - 1n}::bigint, ${indexedSeq}::bigint)`;
  const all = await readEvents(sql`WHERE ${range} ORDER BY seq`, tx);
  const ids = [...new Set(all.flatMap(({ commandId }) => commandId ?? []))];
  const open = await unsettled(tx, ids, indexedSeq);
  const byId = new Map((await loadCommands(tx, ids)).map((command) => [command.id, command]));
  const skipped = all.flatMap(({ seq, commandId }) => (open.has(commandId ?? "") ? String(seq) : []));
  const listed = all
    .filter(({ kind, commandId }) => categoryOf(kind) !== null && !open.has(commandId ?? ""))
    .map((event) => ({ event, command: byId.get(event.commandId ?? "") }));
  const submitted = listed.flatMap(({ event, command }): [bigint, IndexedCommand][] =>
    event.kind === "command.submitted" && command ? [[event.seq, command]] : [],
  );
  const commands = submitted.map(([, command]) => command);

  const scored = await scoredRows(tx, commands);
  const folders = await tx.historyWorkspace.findMany({ where: { path: { in: workspacesOf(commands) } } });
  const known = new Set(folders.map(({ path }) => path));
  const miscounted = submitted.find(
    ([, command]) =>
      !isDeepStrictEqual(scored.get(command.id) ?? null, command.scored) ||
      workspacesOf([command]).some((path) => !known.has(path)),
  );
  if (miscounted) return Number(miscounted[0]);

  const entries = listed.map(({ event, command }) => entryOf(event, command));
  const stored = sql`SELECT * FROM history_entries WHERE ${range} AND seq <> ALL(${skipped}::bigint[])`;
  const missing = (rows: Sql): Sql => sql`
    SELECT seq FROM ${rows} AS p(term, seq)
    WHERE (SELECT 1 FROM history_terms t WHERE t.term = p.term AND t.seq = p.seq) IS NULL`;
  const terms = listed.map(({ event, command }) => ({ seq: event.seq, terms: lastingTerms(event, command) }));
  let wrong = await firstOf(
    tx,
    sql`
      SELECT seq FROM (${difference(stored, sql`SELECT * FROM ${asRows("history_entries", entries)}`)}) AS differing
      UNION ALL SELECT seq FROM (${stored}) e LEFT JOIN history_days d USING (day)
        WHERE (seq BETWEEN d.first_seq AND d.last_seq) IS NOT TRUE
      UNION ALL ${missing(asPostingRows(terms))}`,
  );
  for await (const postings of commandPostings(tx, commands))
    wrong ??= await firstOf(tx, missing(asPostingRows(postings)));
  return wrong;
}

async function talliesDiffer(tx: Transaction): Promise<boolean> {
  const kind = raw("day, must_hold, escalated, verdict, sample_rate");
  const counted = sql`
    SELECT folder, ${kind}, coalesce(answer::text, ''), coalesce(source, ''), score::int, count(*)::int
    FROM scored_commands, LATERAL (SELECT workspace UNION SELECT ${ALL_WORKSPACES}::text) AS place(folder)
    GROUP BY folder, ${kind}, answer, source, score`;
  const tallied = sql`
    SELECT workspace, ${kind}, answer, source, place::int - 1, commands
    FROM score_tallies, unnest(by_score) WITH ORDINALITY AS bar(commands, place) WHERE commands <> 0`;
  const measured = sql`SELECT * FROM (${measuresOf(raw("scored_commands"), 1)}) AS sums WHERE value <> 0`;
  const [found] = await tx.$queryRaw<{ differ: boolean }[]>`
    SELECT EXISTS (${difference(counted, tallied)})
      OR EXISTS (SELECT FROM score_tallies WHERE count <> (SELECT sum(commands) FROM unnest(by_score) AS commands))
      OR EXISTS (${difference(measured, sql`SELECT day, metric, key, value FROM metric_tallies WHERE value <> 0`)})
      AS differ`;
  return found?.differ ?? true;
}

/** Works the index and the tallies out again, and compares. Trust it only if the commands match the chain. */
export async function indexFaults(lastSeq: number): Promise<Fault[]> {
  for (let first = 1n; first <= lastSeq; first += BATCH) {
    const seq = await inSnapshot((tx) => firstMisindexed(tx, first));
    if (seq !== undefined) {
      return [{ kind: "index", seq, message: `The index for search and tuning is wrong about row ${seq}. ${REMEDY}` }];
    }
  }
  const message = `The index for the Overview and Tuning pages does not add up to the commands. ${REMEDY}`;
  return (await inSnapshot(talliesDiffer)) ? [{ kind: "index", seq: lastSeq, message }] : [];
}
