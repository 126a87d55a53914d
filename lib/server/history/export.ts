import type { AuditFilter } from "@/lib/domain/history/audit-filter";
import { categoryOf, readData } from "@/lib/domain/history/audit-kinds";
import { CSV_BOM, type CsvValue, csvLine } from "@/lib/domain/history/csv";
import { decidersOf, isFirstApproval, isPersonsAnswer, outcomeOf } from "@/lib/domain/history/outcome";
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
  "outcome",
  "decision",
  "decidedBy",
  "tool",
] as const;

type Row = Record<(typeof COLUMNS)[number], CsvValue>;
type Context = Pick<Row, "command" | "workspace" | "agent" | "verdict" | "score" | "tool">;
type Decided = Pick<Row, "decision" | "decidedBy">;
const NO_COMMAND: Context = { command: null, workspace: null, agent: null, verdict: null, score: null, tool: null };
const UNDECIDED: Decided = { decision: null, decidedBy: null };

/** Of these events' commands, those that match the filter themselves. */
async function matchingCommands(filter: AuditFilter, events: AuditEvent[]): Promise<Set<string | null>> {
  const ids = events.flatMap(({ commandId }) => commandId ?? []);
  const firsts = await readEvents(sql`WHERE command_id = ANY(${ids}::text[]) AND kind = 'command.submitted'`);
  const among = firsts.map(({ seq }) => seq);
  const matching = new Set(await searchEntries(filter, { among, order: "oldest", take: among.length }));
  return new Set(firsts.filter(({ seq }) => matching.has(seq)).map(({ commandId }) => commandId));
}

/** The matching entries, and with each command every row about it. No row comes twice. */
async function* readMatches(filter: AuditFilter): AsyncGenerator<AuditEvent[]> {
  await indexHistory(Number.POSITIVE_INFINITY);
  let after = 0n;
  for (;;) {
    const seqs = await searchEntries(filter, { after, order: "oldest", take: ENTRIES_AT_ONCE });
    const entries = await readEvents(sql`WHERE seq = ANY(${seqs.map(String)}::bigint[])`);
    const ids = entries.flatMap(({ kind, commandId }) => (categoryOf(kind) === "command" && commandId) || []);
    const related = await readEvents(sql`WHERE command_id = ANY(${ids}::text[])`);
    const others = entries.filter(({ kind }) => categoryOf(kind) !== "command");
    const given = await matchingCommands(filter, others);
    yield [...related, ...others.filter(({ commandId }) => !given.has(commandId))].sort((a, b) =>
      Number(a.seq - b.seq),
    );
    const last = seqs[ENTRIES_AT_ONCE - 1];
    if (last === undefined) return;
    after = last;
  }
}

/** For each command, the last decision that settled what became of its changes. */
async function decisionsOf(ids: string[]): Promise<Map<string | null, Decided>> {
  const rows = await readEvents(
    sql`WHERE command_id = ANY(${ids}::text[])
      AND kind IN ('command.decision', 'network.decision', 'command.commit_postponed') ORDER BY seq`,
  );
  const decisions = new Map<string | null, Decided>();
  for (const row of rows) {
    const event = { ...row, data: readData(row.data) };
    if (isFirstApproval(event)) continue;
    const decision = outcomeOf(event)?.verdict;
    decisions.set(row.commandId, decision ? { decision, decidedBy: decidersOf(event).join(", ") } : UNDECIDED);
  }
  return decisions;
}

async function withContext(events: AuditEvent[]): Promise<Row[]> {
  const ids = [...new Set(events.flatMap(({ commandId }) => commandId ?? []))];
  const commands = await query<Context & { id: string; wasHeld: boolean }>(sql`
    SELECT id, command, workspace, submitter_name AS agent, verdict, score, tool, held_at IS NOT NULL AS "wasHeld"
    FROM commands WHERE id = ANY(${ids}::text[])`);
  const contexts = new Map(commands.map(({ id, wasHeld: _, ...context }) => [id, context]));
  const decisions = await decisionsOf(commands.filter(({ wasHeld }) => wasHeld).map(({ id }) => id));
  return events.map((event) => {
    const { kind, commandId } = event;
    const isAnswer = isPersonsAnswer(kind);
    const outcome = isAnswer || kind === "command.verdict" ? outcomeOf({ kind, data: readData(event.data) }) : null;
    return {
      ...event,
      seq: Number(event.seq),
      at: event.at.toISOString(),
      ...(contexts.get(commandId ?? "") ?? NO_COMMAND),
      ...(isAnswer && { verdict: outcome?.verdict ?? null }),
      outcome: outcome?.label ?? null,
      ...(decisions.get(commandId) ?? UNDECIDED),
    };
  });
}

/** Audit rows exactly as they were hashed, each with what a reader wants to know of its command. */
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
