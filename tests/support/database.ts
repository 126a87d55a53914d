import { closeDb } from "@/lib/server/db";
import { migrate } from "@/lib/server/db/migrate";
import { onCleanUp, tempFolder } from "./cleanup";
import { createDatabase } from "./sql";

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
