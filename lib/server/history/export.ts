import type { AuditFilter } from "@/lib/domain/history/audit-filter";
import { categoryOf } from "@/lib/domain/history/audit-kinds";
import { CSV_BOM, type CsvValue, csvLine } from "@/lib/domain/history/csv";
import type { AuditEvent } from "@/lib/generated/prisma/client";
import { readChain, readEvents } from "../audit/read";
import { query, sql } from "../db/sql";
import { indexHistory } from "./indexer";
import { searchEntries } from "./search";

export type ExportFormat = "jsonl" | "csv";

const ENTRIES_AT_ONCE = 400;
const COLUMNS = [
  "seq",
  "at",
  "kind",
  "actorType",
  "actorId",
  "actorName",
  "commandId",
  "reason",
  "data",
  "previousHash",
  "hash",
  "command",
  "workspace",
  "agent",
  "verdict",
  "score",
] as const;

type Row = Record<(typeof COLUMNS)[number], CsvValue>;
type Context = Pick<Row, "command" | "workspace" | "agent" | "verdict" | "score">;
const NO_COMMAND: Context = { command: null, workspace: null, agent: null, verdict: null, score: null };

/** The matching entries, and with each command the steps of its life. */
async function* readMatches(filter: AuditFilter): AsyncGenerator<AuditEvent[]> {
  await indexHistory(Number.POSITIVE_INFINITY);
  let after = 0n;
  for (;;) {
    const seqs = await searchEntries(filter, { after, order: "oldest", take: ENTRIES_AT_ONCE });
    const entries = await readEvents(sql`WHERE seq = ANY(${seqs.map(String)}::bigint[])`);
    const ids = entries.flatMap(({ kind, commandId }) => (categoryOf(kind) === "command" && commandId) || []);
    const related = await readEvents(sql`WHERE command_id = ANY(${ids}::text[])`);
    const steps = related.filter(({ kind }) => categoryOf(kind) === null);
    yield [...entries, ...steps].sort((a, b) => Number(a.seq - b.seq));
    const last = seqs[ENTRIES_AT_ONCE - 1];
    if (last === undefined) return;
    after = last;
  }
}

async function withContext(events: AuditEvent[]): Promise<Row[]> {
  const ids = [...new Set(events.flatMap(({ commandId }) => commandId ?? []))];
  const commands = await query<Context & { id: string }>(sql`
    SELECT id, command, workspace, submitter_name AS agent, verdict, score FROM commands WHERE id = ANY(${ids}::text[])`);
  const contexts = new Map(commands.map(({ id, ...context }) => [id, context]));
  return events.map((event) => ({
    ...event,
    seq: Number(event.seq),
    at: event.at.toISOString(),
    ...(contexts.get(event.commandId ?? "") ?? NO_COMMAND),
  }));
}

/** Audit rows exactly as they were hashed, each with its command's text, workspace, agent, verdict and score. */
export async function* exportAudit(filter: AuditFilter, format: ExportFormat): AsyncGenerator<string> {
  const line = (row: Row): string =>
    format === "csv" ? csvLine(COLUMNS.map((column) => row[column])) : `${JSON.stringify(row)}\n`;
  if (format === "csv") yield CSV_BOM + csvLine(COLUMNS);
  for await (const events of Object.keys(filter).length > 0 ? readMatches(filter) : readChain()) {
    yield (await withContext(events)).map(line).join("");
  }
}

/** Reads the next batch only when the client has taken the last. */
export function toStream(chunks: AsyncGenerator<string>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
    cancel: async () => void (await chunks.return(undefined)),
  });
}
