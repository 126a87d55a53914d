import { randomBytes } from "node:crypto";
import { closeDb } from "@/lib/server/db";
import { migrate } from "@/lib/server/db/migrate";
import { onCleanUp, tempFolder } from "./cleanup";
import { query } from "./private-postgres";
import { service } from "./services";

/** The URL of a new, empty database. */
export async function createDatabase(): Promise<string> {
  const url = new URL(await service("postgres"));
  const name = `test_${randomBytes(8).toString("hex")}`;
  await query(url.href, `CREATE DATABASE ${name}`);
  url.pathname = name;
  return url.href;
}

/** Gives this test file a migrated database and a CAPER_HOME of its own, and points the server's code at them. */
export async function useDatabase(): Promise<string> {
  const url = await createDatabase();
  await migrate(url);
  await closeDb();
  process.env.DATABASE_URL = url;
  process.env.CAPER_HOME ??= tempFolder("home");
  onCleanUp(closeDb);
  return url;
}
