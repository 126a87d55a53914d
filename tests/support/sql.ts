import { randomBytes } from "node:crypto";
import pg from "pg";
import { service } from "./services";

export async function query<Row extends pg.QueryResultRow>(
  url: string,
  sql: string,
  values?: unknown[],
): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query<Row>(sql, values)).rows;
  } finally {
    await client.end();
  }
}

/** The URL of a new, empty database. */
export async function createDatabase(): Promise<string> {
  const url = new URL(await service("postgres"));
  const name = `test_${randomBytes(8).toString("hex")}`;
  await query(url.href, `CREATE DATABASE ${name}`);
  url.pathname = name;
  return url.href;
}
