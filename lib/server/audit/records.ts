import { listOf } from "@/lib/domain/common/wording";
import { readData } from "@/lib/domain/history/audit-kinds";
import type { Coverage, Fault } from "@/lib/domain/history/checkpoint";
import { DAY_MS } from "@/lib/domain/history/days";
import { db } from "../db";
import { type Sql, sql } from "../db/sql";
import { decisionsMatch, labelMatches } from "./answers";
import { assessmentValues } from "./assessment-written";
import { readEvents } from "./read";
import { replay } from "./replay";
import { readStoredCommands, type Step, type StoredCommand } from "./stored-commands";
import { keyedMarkOf, markOf } from "./written";

const BATCH = 250;
const AUDITED_TEXT = 2000;
/** For the clocks of the app and the database to differ by. */
const SKEW_MS = 3_600_000;
/** Progress changes these with no audit row. They are covered once the command stops running. */
const PROVISIONAL = ["command", "task", "workspace", "masked", "report", "output"];
const NAMES: Record<string, string> = {
  command: "text",
  commandStart: "text",
  cwd: "folder",
  finalCwd: "folder",
  tokenId: "agent",
  submitterName: "agent",
  ownerId: "owner",
  sessionId: "session",
  sessionName: "session",
  workerId: "worker",
  humanVerdict: "decision",
  scoring: "assessment",
  masked: "count of masked secrets",
};

interface Checked {
  id: string;
  /** Its first and last audit rows. */
  rows: [number, number] | null;
  /** What differs from the chain, each with the row that says otherwise. */
  altered: { name: string; seq: number }[];
  isCovered: boolean;
}

function nameOf(field: string): string {
  return NAMES[field] ?? (field.endsWith("At") ? "times" : field.replace(/[A-Z]/g, " $&").toLowerCase());
}

function valuesOf({ command, sessionName, assessment: a, hashes }: StoredCommand): Record<string, unknown> {
  return {
    ...command,
    ...hashes,
    commandStart: command.command.slice(0, AUDITED_TEXT),
    sessionName,
    assessment: a && assessmentValues(a),
    scoredAt: a?.createdAt,
    scoring: a && [a.score, a.verdict, a.policyVersion, a.observeOnly, a.rules],
  };
}

function endedBefore(steps: Step[], time: number): boolean {
  const end = steps.find(({ kind }) => /^command\.(committed|rolled_back|failed|cancelled)$/.test(kind));
  return end !== undefined && end.at.getTime() < time;
}

/** `droppedBefore` is how far retention has reached. Without it, reports are not checked. */
function check(stored: StoredCommand, droppedBefore: number | undefined): Checked {
  const { command, steps, hashes } = stored;
  const { id } = command;
  const [first, last] = [steps[0]?.seq, steps.at(-1)?.seq];
  if (!first || !last) return { id, rows: null, altered: [{ name: "whole record", seq: 0 }], isCovered: true };
  const { claims, isCovered: isMarked } = replay(steps);
  const values = valuesOf(stored);
  const unchecked = [
    ...(claims.get("state")?.mark === markOf("running") ? PROVISIONAL : []),
    ...(droppedBefore === undefined || (!hashes && endedBefore(steps, droppedBefore)) ? ["report", "output"] : []),
  ];
  const altered: Checked["altered"] = [];
  let isCovered = isMarked;
  for (const [field, { mark, seq }] of claims) {
    if (unchecked.includes(field)) continue;
    const key = typeof mark === "string" && /^[^.]+\./.exec(mark)?.[0];
    const found = key ? keyedMarkOf(values[field]) : markOf(values[field]);
    if (key && !String(found).startsWith(key)) isCovered = false;
    else if (found !== mark) altered.push({ name: nameOf(field), seq });
  }
  if (!decisionsMatch(stored.decisions, steps)) altered.push({ name: "decision", seq: last });
  if (!labelMatches(stored.label, steps)) altered.push({ name: "label", seq: last });
  return { id, rows: [first, last], altered, isCovered };
}

/** Retention may have dropped the report of a command that ended before this time. */
async function retentionReach(): Promise<number> {
  const [furthest] = await readEvents(sql`
    WHERE kind = 'retention.applied'
    ORDER BY at - substring(data FROM '"days":([0-9]{1,5})')::int * interval '1 day' DESC NULLS LAST LIMIT 1`);
  return furthest ? furthest.at.getTime() - Number(readData(furthest.data).days) * DAY_MS + SKEW_MS : 0;
}

async function checkCommands(clauses: Sql, withReports: boolean): Promise<Checked[]> {
  const commands = await readStoredCommands(clauses, withReports);
  // Read afterwards, so that it takes in whatever was dropped before.
  const reach = withReports && commands.some(({ hashes }) => !hashes) ? await retentionReach() : 0;
  return commands.map((command) => check(command, withReports ? reach : undefined));
}

const namesIn = ({ altered }: Checked): string[] => [...new Set(altered.map(({ name }) => name))];

/** For a page of commands: what is stored otherwise than their audit rows say. Reports are too large to check for a list. */
export async function alterationsOf(ids: string[], { withReports = false } = {}): Promise<Map<string, string[]>> {
  const checked = await checkCommands(sql`WHERE id = ANY(${ids}::text[])`, withReports);
  return new Map(checked.map((one) => [one.id, namesIn(one)]));
}

function faultOf(checked: Checked): Fault[] {
  const { id, rows, altered } = checked;
  if (!rows) return [{ kind: "altered", seq: 0, message: `Command ${id} was added: no audit row tells of it.` }];
  const seqs = [...new Set(altered.map(({ seq }) => seq))].sort((a, b) => a - b);
  if (seqs[0] === undefined) return [];
  const source = `${seqs.length > 1 ? "rows" : "row"} ${listOf(seqs.map(String))}`;
  const message = `Command ${id} was altered. What is stored as its ${listOf(namesIn(checked))} does not match ${source}.`;
  return [{ kind: "altered", seq: seqs[0], message }];
}

async function removedCommands(most: number): Promise<Fault[]> {
  const rows = await db.$queryRaw<{ seq: bigint; id: string }[]>`
    SELECT seq, command_id AS id FROM audit_events e
    WHERE kind = 'command.submitted' AND NOT EXISTS (SELECT FROM commands WHERE id = e.command_id) ORDER BY seq LIMIT ${most}`;
  return rows.map(({ seq, id }) => ({
    kind: "altered",
    seq: Number(seq),
    message: `Command ${id}, of row ${seq}, was removed.`,
  }));
}

/** Compares every command, with its assessment, decisions, label and report, with its audit rows. */
export async function commandFaults(most: number): Promise<Coverage & { faults: Fault[] }> {
  const faults = await removedCommands(most);
  let [commands, after] = [0, ""];
  let uncovered = null as Coverage["uncovered"];
  for (;;) {
    const batch = await checkCommands(sql`WHERE id > ${after} ORDER BY id LIMIT ${BATCH}`, true);
    if (faults.length < most) faults.push(...batch.flatMap(faultOf));
    for (const { rows, isCovered } of batch) {
      if (isCovered || !rows) continue;
      const { commands: count = 0, firstSeq = rows[0], lastSeq = 0 } = uncovered ?? {};
      uncovered = { commands: count + 1, firstSeq: Math.min(firstSeq, rows[0]), lastSeq: Math.max(lastSeq, rows[1]) };
    }
    commands += batch.length;
    const last = batch[BATCH - 1];
    if (!last) return { commands, uncovered, faults: faults.slice(0, most) };
    after = last.id;
  }
}
