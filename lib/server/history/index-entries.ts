import { categoryOf, readData } from "@/lib/domain/history/audit-kinds";
import { isoDay } from "@/lib/domain/history/days";
import { factsOf, titleOf } from "@/lib/domain/history/describe-event";
import { outcomeOf } from "@/lib/domain/history/outcome";
import { pathTerms, personTerm, ruleTerm, wordTerms } from "@/lib/domain/history/search-terms";
import { reportSchema } from "@/lib/domain/report";
import type { AuditEvent } from "@/lib/generated/prisma/client";
import type { Transaction } from "../db";
import { type Sql, sql } from "../db/sql";
import type { IndexedCommand } from "./indexed-command";
import { asRows, termKey, workspaceKey } from "./keys";

const REPORT_BYTES_AT_ONCE = 2_000_000;
const MAX_WORDS = 2000;

const touchedSchema = reportSchema.pick({ workspace: true, home: true, files: true, folds: true, secrets: true });

interface Posting {
  seq: bigint;
  terms: string[];
}

const textsOf = (...values: unknown[]): string[] =>
  values.filter((value): value is string => typeof value === "string" && value !== "");

const contextOf = ({ id, place, score }: IndexedCommand): object => ({
  command_id: id,
  workspace: workspaceKey(place),
  score,
});

export function entryOf(event: AuditEvent, command: IndexedCommand | undefined): object {
  const data = readData(event.data);
  const category = categoryOf(event.kind);
  return {
    seq: String(event.seq),
    day: isoDay(event.at),
    category,
    agent_id: textsOf(command?.tokenId, data.tokenId, event.actorType === "token" && event.actorId)[0],
    workspace: textsOf(data.workspace).map(workspaceKey)[0],
    verdict: category === "command" ? command?.verdict : outcomeOf({ kind: event.kind, data })?.verdict,
    ...(command && contextOf(command)),
  };
}

/** An event is found by who acted and by whom it is about. These terms follow from the chain alone, so Verify checks them. */
export function lastingTerms(event: AuditEvent, command?: IndexedCommand): string[] {
  const { actorType, actorId, actorName, reason } = event;
  const { userId, ownerId } = readData(event.data);
  const people = textsOf(actorType === "user" && actorId, userId, ownerId, command?.ownerId);
  return [...people.map(personTerm), ...wordTerms(actorName, command?.id, reason).slice(0, MAX_WORDS)];
}

/** It is also found by whose token acted, and by the words that the page shows for it. */
function eventTerms(event: AuditEvent, owners: Map<string, string | null>, command?: IndexedCommand): string[] {
  const said = { kind: event.kind, data: readData(event.data) };
  const shown =
    categoryOf(said.kind) === "command"
      ? []
      : [titleOf(said.kind), outcomeOf(said)?.label, ...factsOf(said).map(([, value]) => value)];
  return [
    ...lastingTerms(event, command),
    ...textsOf(owners.get(event.actorId ?? "")).map(personTerm),
    ...wordTerms(command?.command.slice(0, 200), ...shown).slice(0, MAX_WORDS),
  ];
}

/** Pairs of a term and a row, to select from. */
export function asPostingRows(postings: Posting[]): Sql {
  const keys = new Map([...new Set(postings.flatMap(({ terms }) => terms))].map((term) => [term, termKey(term)]));
  const terms = postings.flatMap((posting) => posting.terms.map((term) => keys.get(term)));
  const seqs = postings.flatMap((posting) => Array<string>(posting.terms.length).fill(String(posting.seq)));
  return sql`unnest(${`{${terms.join()}}`}::text::bigint[], ${`{${seqs.join()}}`}::text::bigint[])`;
}

async function addTerms(tx: Transaction, postings: Posting[]): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO history_terms (term, seq) SELECT * FROM ${asPostingRows(postings)} ORDER BY 1, 2 ON CONFLICT DO NOTHING`;
}

/** A command's words, findings and paths lead to it and to its decisions. Connections are too many to get them all. */
async function postingsOf(tx: Transaction, commands: IndexedCommand[]): Promise<Posting[]> {
  const found = await tx.$queryRaw<{ id: string; seqs: bigint[]; report: string | null }[]>`
    SELECT id, ARRAY(SELECT seq FROM history_entries WHERE command_id = id AND category <> 'network') AS seqs,
      (SELECT report FROM command_reports WHERE command_id = id) AS report
    FROM json_array_elements_text(${JSON.stringify(commands.map(({ id }) => id))}::text::json) AS id`;
  const stored = new Map(found.map((row) => [row.id, row]));
  return commands.flatMap(({ id, command, task, reason, sessionName, assessment }) => {
    const { seqs = [], report } = stored.get(id) ?? {};
    const touched = report ? touchedSchema.safeParse(readData(report)).data : undefined;
    const words = wordTerms(id, sessionName, reason, command, task).slice(0, MAX_WORDS);
    const terms = [...words, ...(assessment?.rules.map(ruleTerm) ?? []), ...(touched ? pathTerms(touched) : [])];
    return seqs.map((seq) => ({ seq, terms }));
  });
}

/** Reports can be large, so few of those are in memory at once. */
export async function* commandPostings(tx: Transaction, commands: IndexedCommand[]): AsyncGenerator<Posting[]> {
  let [start, bytes] = [0, 0];
  for (const [index, { reportBytes }] of commands.entries()) {
    bytes += reportBytes ?? 0;
    if (bytes < REPORT_BYTES_AT_ONCE && index + 1 < commands.length) continue;
    yield postingsOf(tx, commands.slice(start, index + 1));
    [start, bytes] = [index + 1, 0];
  }
}

export function workspacesOf(commands: IndexedCommand[]): string[] {
  const placed = commands.filter(({ reported, assessment }) => reported || assessment);
  return [...new Set(placed.map(({ place }) => workspaceKey(place)))];
}

/** An entry made while its command still ran learns the workspace, verdict and score. */
async function updateEntries(tx: Transaction, commands: IndexedCommand[]): Promise<void> {
  const rows = commands.map((command) => ({ ...contextOf(command), verdict: command.verdict }));
  await tx.$executeRaw`
    UPDATE history_entries e
    SET workspace = c.workspace, score = c.score, verdict = CASE e.category WHEN 'command' THEN c.verdict ELSE e.verdict END
    FROM ${asRows("history_entries", rows)} c,
      LATERAL (SELECT seq FROM history_entries WHERE command_id = c.command_id OFFSET 0) known
    WHERE e.seq = known.seq AND ((e.workspace, e.score) IS DISTINCT FROM (c.workspace, c.score)
      OR e.category = 'command' AND e.verdict IS DISTINCT FROM c.verdict)`;
  await tx.historyWorkspace.createMany({
    data: workspacesOf(commands).map((path) => ({ path })),
    skipDuplicates: true,
  });
}

export async function indexEntries(tx: Transaction, events: AuditEvent[], commands: IndexedCommand[]): Promise<void> {
  await updateEntries(tx, commands);
  const listed = events.filter(({ kind }) => categoryOf(kind) !== null);
  const byId = new Map(commands.map((command) => [command.id, command]));
  const entries = listed.map((event) => entryOf(event, byId.get(event.commandId ?? "")));
  await tx.$executeRaw`
    WITH added AS (
      INSERT INTO history_entries SELECT * FROM ${asRows("history_entries", entries)} ON CONFLICT DO NOTHING RETURNING *
    )
    INSERT INTO history_days AS known SELECT day, min(seq), max(seq) FROM added GROUP BY day
    ON CONFLICT (day) DO UPDATE SET last_seq = greatest(known.last_seq, excluded.last_seq)`;

  const tokenIds = new Set(listed.flatMap(({ actorType, actorId }) => (actorType === "token" && actorId) || []));
  const tokens = await tx.token.findMany({ where: { id: { in: [...tokenIds] } }, select: { id: true, ownerId: true } });
  const owners = new Map(tokens.map(({ id, ownerId }) => [id, ownerId]));
  await addTerms(
    tx,
    listed.map((event) => ({ seq: event.seq, terms: eventTerms(event, owners, byId.get(event.commandId ?? "")) })),
  );
  for await (const postings of commandPostings(tx, commands)) await addTerms(tx, postings);
}
