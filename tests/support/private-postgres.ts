import pg from "pg";
import { Cluster, stopServer } from "@/lib/host/postgres/cluster";
import { POSTGRESQL } from "@/lib/host/postgres/installation";
import { ensurePackages } from "@/lib/host/system-packages";
import { onCleanUp, tempFolder } from "./cleanup";

export async function query<Row extends pg.QueryResultRow>(url: string, sql: string, values?: unknown[]): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query<Row>(sql, values)).rows;
  } finally {
    await client.end();
  }
}

export async function startPostgres(): Promise<string> {
  await ensurePackages(POSTGRESQL);
  const cluster = new Cluster(tempFolder("postgres"), { fsync: "off", max_connections: "300" });
  const server = await cluster.start();
  onCleanUp(() => stopServer(server));
  return cluster.url;
}
