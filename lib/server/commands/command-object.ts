import { isUtf8 } from "node:buffer";
import type { CommandList, CommandObject, ListQuery } from "@/lib/domain/command";
import { listOf } from "@/lib/domain/common/wording";
import { can } from "@/lib/domain/roles";
import type { Caller } from "../auth/caller";
import { empty, query, raw, type Sql, sql } from "../db/sql";
import { settings } from "../settings";
import { factsOfCall } from "./call-facts";
import { type CommandRecord, OPEN_STATES, RECORD_COLUMNS, visibleTo } from "./record";

interface Row extends CommandRecord {
  session: string | null;
  stdout?: Buffer | null;
  stderr?: Buffer | null;
  /** Null until there is a report. */
  released?: boolean | null;
  /** What reviewers wrote when they let its connections through. */
  allowComments?: string[] | null;
}

const OUTPUT_WITHHELD = "The job's output is withheld until it ends and is judged, because of what it has done so far.";

function describeChangedReads(paths: string[]): string {
  return `Files that the command read have changed since it ran, so its results may be out of date: ${listOf(paths)}.`;
}

/** An approval that a full disk put off says nothing about a hold that then expired or was cancelled. */
export function commentToAgent({ comment, cause }: { comment: string | null; cause: string | null }): string | null {
  return cause === "expired" || cause === "cancelled" ? null : comment;
}

export function commandUrl(id: string): string {
  return `${settings().publicUrl}/commands/${id}`;
}

export function maySeeContent(caller: Caller, { state }: CommandRecord): boolean {
  return state === "committed" || can(caller.role, "read");
}

function exactBytes(stream: Buffer | null | undefined): string | undefined {
  return stream && !isUtf8(stream) ? stream.toString("base64") : undefined;
}

function toCommandObject(caller: Caller, row: Row): CommandObject {
  const isOpen = maySeeContent(caller, row);
  const isLiveJob = row.background && row.state === "running";
  const { stdout, stderr }: Partial<Row> = isOpen || (isLiveJob && row.released) ? row : {};
  const call = factsOfCall(row);
  return {
    ...call,
    id: row.id,
    state: row.state,
    command: row.command,
    task: row.task,
    session: row.session,
    cwd: row.cwd,
    workspace: row.workspace,
    background: row.background,
    hold: row.hold,
    score: row.score,
    reason: row.reason,
    cause: row.cause,
    comment: commentToAgent(row),
    reportHash: row.reportHash,
    exitCode: isOpen ? row.exitCode : null,
    stdout: stdout?.toString() ?? null,
    stderr: stderr?.toString() ?? null,
    finalCwd: isOpen ? row.finalCwd : null,
    stdoutBase64: exactBytes(stdout),
    stderrBase64: exactBytes(stderr),
    masked: row.masked,
    timedOut: row.timedOut,
    conflicts: row.conflicts,
    changedReads: row.changedReads,
    notes: [
      ...row.notes,
      ...call.notes,
      ...(row.allowComments ?? []).map((comment) => `A reviewer allowed a connection, and said about it: ${comment}`),
      ...(!isOpen && isLiveJob && row.released === false ? [OUTPUT_WITHHELD] : []),
      ...(row.changedReads.length > 0 ? [describeChangedReads(row.changedReads)] : []),
    ],
    url: commandUrl(row.id),
    createdAt: row.createdAt.toISOString(),
  };
}

export async function readCommand(caller: Caller, id: string): Promise<CommandObject> {
  const [row] = await query<Row>(sql`
    SELECT ${RECORD_COLUMNS}, s.name AS session, r.stdout, r.stderr, r.released,
      (SELECT array_agg(h.comment ORDER BY h.created_at) FROM connection_holds h
        WHERE h.command_id = c.id AND h.answer <> 'denied' AND h.comment IS NOT NULL) AS "allowComments"
    FROM commands c JOIN sessions s ON s.id = c.session_id LEFT JOIN command_reports r ON r.command_id = c.id
    WHERE c.id = ${id}`);
  return toCommandObject(caller, visibleTo(caller, row));
}

function ownedBy(caller: Caller): Sql {
  if (can(caller.role, "read")) return empty;
  return caller.userId ? sql`AND c.owner_id = ${caller.userId}` : sql`AND c.token_id = ${caller.tokenId}`;
}

/** Newest first. */
export async function listCommands(caller: Caller, filter: ListQuery): Promise<CommandList> {
  const { state, session, background, open, before, limit } = filter;
  const rows = await query<Row>(sql`
    SELECT ${RECORD_COLUMNS}, s.name AS session FROM commands c JOIN sessions s ON s.id = c.session_id
    WHERE true ${ownedBy(caller)}
      ${state ? sql`AND c.state = ${state}` : empty}
      ${session ? sql`AND s.name = ${session}` : empty}
      ${background === undefined ? empty : raw(background ? "AND c.background" : "AND NOT c.background")}
      ${open ? sql`AND c.state IN ${OPEN_STATES}` : empty}
      ${before ? sql`AND c.id < ${before}` : empty}
    ORDER BY c.id DESC LIMIT ${limit + 1}`);
  const commands = rows.slice(0, limit).map((row) => toCommandObject(caller, row));
  return { commands, next: rows.length > limit ? (commands.at(-1)?.id ?? null) : null };
}
