import type { Assessment, AuditEvent, Command, Decision, Label } from "@/lib/generated/prisma/client";
import { query, type Sql, sql } from "../db/sql";
import { REPORT_HASHES } from "./written";

/** Of an audit row, what says something about its command. */
export interface Step extends Pick<AuditEvent, "at" | "kind" | "actorName" | "reason" | "data"> {
  seq: number;
  /** Of a decision: the person who acted or whose token did, or else the token. Version 0.1.0 left it out of `data`. */
  deciderId: string | null;
}

export interface StoredCommand {
  command: Command;
  sessionName: string | null;
  assessment: Assessment | null;
  decisions: Decision[];
  label: Label | null;
  /** Null without a report, and where none was asked for. */
  hashes: { report: string; output: string } | null;
  /** Oldest first. */
  steps: Step[];
}

const fields = new Map<string, string>();

/** A table's row from its JSON form, as Prisma would give it. */
function fromJson<Row extends object | null>(row: Row): Row {
  const entries = Object.entries(row ?? {}).map(([column, value]) => {
    const field = fields.get(column) ?? column.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    fields.set(column, field);
    return [field, typeof value === "string" && /^at$|_at$/.test(column) ? new Date(value) : value];
  });
  return row && Object.fromEntries(entries);
}

/**
 * The commands `c` that the clauses select, each with its audit rows. It is one statement, so a command that moves
 * meanwhile does not look altered.
 */
export async function readStoredCommands(clauses: Sql, withReports: boolean): Promise<StoredCommand[]> {
  const rows = await query<StoredCommand>(sql`
    SELECT to_jsonb(c) - 'sealed' AS command,
      (SELECT name FROM sessions WHERE id = c.session_id) AS "sessionName",
      (SELECT to_json(a) FROM assessments a WHERE command_id = c.id) AS assessment,
      (SELECT coalesce(json_agg(d), '[]') FROM decisions d WHERE command_id = c.id) AS decisions,
      (SELECT to_json(l) FROM labels l WHERE command_id = c.id) AS label,
      (SELECT to_json(h) FROM (
        SELECT ${REPORT_HASHES} FROM command_reports r WHERE ${withReports}::boolean AND command_id = c.id) h) AS hashes,
      (SELECT coalesce(json_agg(e ORDER BY seq), '[]') FROM (
        SELECT seq, at, kind, actor_name, reason, data,
          CASE WHEN kind LIKE '%.decision'
            THEN coalesce((SELECT owner_id FROM tokens WHERE id = actor_id), actor_id) END AS decider_id
        FROM audit_events WHERE command_id = c.id) e) AS steps
    FROM commands c ${clauses}`);
  return rows.map((row) => ({
    ...row,
    command: fromJson(row.command),
    assessment: fromJson(row.assessment),
    decisions: row.decisions.map(fromJson),
    label: fromJson(row.label),
    steps: row.steps.map(fromJson),
  }));
}
