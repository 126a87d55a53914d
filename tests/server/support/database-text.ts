import { pool } from "@/lib/server/db";

/** Every row of every table as text, with bytes in hex. */
export async function databaseText(): Promise<string> {
  const { rows: tables } = await pool().query<{ name: string }>(
    "SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables WHERE schemaname IN ('public', 'graphile_worker')",
  );
  const contents = await Promise.all(tables.map(({ name }) => pool().query(`SELECT t::text FROM ${name} t`)));
  return JSON.stringify(contents.map(({ rows }) => rows));
}
