import type { Cause } from "@/lib/domain/command";
import { can } from "@/lib/domain/roles";
import type { Command } from "@/lib/generated/prisma/client";
import type { Caller } from "../auth/caller";
import type { Transaction } from "../db";
import { query, raw, sql } from "../db/sql";
import { Problem } from "../problem";

const FIELDS = [
  "id",
  "state",
  "hold",
  "command",
  "task",
  "cwd",
  "workspace",
  "sessionId",
  "workerId",
  "tokenId",
  "ownerId",
  "background",
  "tool",
  "cleared",
  "callHash",
  "reportHash",
  "score",
  "verdict",
  "humanVerdict",
  "reason",
  "comment",
  "cause",
  "exitCode",
  "finalCwd",
  "masked",
  "timedOut",
  "conflicts",
  "changedReads",
  "notes",
  "policyFolders",
  "createdAt",
  "deadlineAt",
] as const;

export type CommandRecord = Pick<Command, (typeof FIELDS)[number]> & { cause: Cause | null };

export function columnOf(field: string): string {
  return field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** The columns of a `CommandRecord`, from the table `c`. */
export const RECORD_COLUMNS = raw(FIELDS.map((field) => `c.${columnOf(field)} AS "${field}"`).join(", "));

/** The states of `commands_open_idx`. They are written into the statement, or the planner could not use that index. */
export const OPEN_STATES = raw("('queued', 'running', 'scoring', 'held', 'committing', 'rolling_back', 'undoing')");

/** The value of `written_by`. */
export const THIS_TRANSACTION = raw("pg_current_xact_id()::xid::text");

export function noSuchCommand(): Problem {
  return new Problem("not-found", "You have no command with this id. `caper log` lists yours.");
}

export async function findCommand(id: string): Promise<CommandRecord | undefined> {
  const [command] = await query<CommandRecord>(sql`SELECT ${RECORD_COLUMNS} FROM commands c WHERE c.id = ${id}`);
  return command;
}

export async function lockCommand(tx: Transaction, id: string): Promise<CommandRecord> {
  const [command] = await query<CommandRecord>(
    sql`SELECT ${RECORD_COLUMNS} FROM commands c WHERE c.id = ${id} FOR NO KEY UPDATE`,
    tx,
  );
  if (!command) throw noSuchCommand();
  return command;
}

export function isOwn(caller: Caller, { tokenId, ownerId }: CommandRecord): boolean {
  return (tokenId !== null && tokenId === caller.tokenId) || (ownerId !== null && ownerId === caller.userId);
}

/** Someone else's command looks like one that does not exist. */
export function visibleTo<Found extends CommandRecord>(caller: Caller, command: Found | undefined): Found {
  if (!command || !(can(caller.role, "read") || isOwn(caller, command))) throw noSuchCommand();
  return command;
}
