import { sha256 } from "@/lib/domain/common/sha256";
import { Prisma } from "@/lib/generated/prisma/client";
import { pool, type Transaction } from ".";

export const { sql, raw, join, empty } = Prisma;
export type Sql = Prisma.Sql;

const statementNames = new Map<string, string>();

/**
 * Runs SQL as a prepared statement, for the path that every command takes: it costs a fraction of a Prisma query.
 * Statements are kept for good, so their text must not vary with the input.
 */
export async function query<Row extends object>(statement: Sql, tx?: Transaction): Promise<Row[]> {
  if (tx) return tx.$queryRaw<Row[]>(statement);
  const { text } = statement;
  const name = statementNames.get(text) ?? sha256(text).slice(0, 32);
  statementNames.set(text, name);
  const { rows } = await pool().query<Row>({ name, text, values: statement.values.map(storable) });
  return rows;
}

/** PostgreSQL's text holds neither a NUL nor half of a surrogate pair. */
export function storableText(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, "\ufffd");
}

function storable(value: unknown): unknown {
  if (typeof value === "string") return storableText(value);
  return Array.isArray(value) ? value.map(storable) : value;
}

export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, field: unknown) => (typeof field === "string" ? storableText(field) : field));
}

export function violates(error: unknown, constraint: string): boolean {
  return error instanceof Error && "constraint" in error && error.constraint === constraint;
}
