import { createHash } from "node:crypto";
import { raw, type Sql, sql, toJson } from "../db/sql";

/** The workspace under which all workspaces are tallied together. */
export const ALL_WORKSPACES = "";

const MAX_KEY_CHARACTERS = 600;

/** An index entry holds about 2,700 bytes, so a longer path is known by its start. */
export function workspaceKey(path: string): string {
  return path.length > MAX_KEY_CHARACTERS ? [...path].slice(0, MAX_KEY_CHARACTERS).join("") : path;
}

export function termKey(term: string): string {
  return String(createHash("sha256").update(term).digest().readBigInt64BE());
}

/** Objects as rows with a table's columns, to select from. */
export function asRows(table: string, rows: object[]): Sql {
  return sql`json_populate_recordset(NULL::${raw(table)}, ${toJson(rows)}::text::json)`;
}
