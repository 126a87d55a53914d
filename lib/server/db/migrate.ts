import { randomUUID } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { Logger, runMigrations } from "graphile-worker";
import pg from "pg";
import { sha256 } from "@/lib/domain/common/sha256";
import { installRoot } from "@/lib/machine/install-root";
import { connectionOptions } from ".";

// The table that `prisma migrate` keeps, so that its tools agree about what has been applied.
const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id VARCHAR(36) PRIMARY KEY,
  checksum VARCHAR(64) NOT NULL,
  finished_at TIMESTAMPTZ,
  migration_name VARCHAR(255) NOT NULL,
  logs TEXT,
  rolled_back_at TIMESTAMPTZ,
  started_at TIMESTAMPTZ NOT NULL DEFAULT now(),
  applied_steps_count INTEGER NOT NULL DEFAULT 0
)`;

async function apply(client: pg.Client, folder: string, name: string): Promise<void> {
  const script = await readFile(join(folder, name, "migration.sql"), "utf8");
  try {
    await client.query("BEGIN");
    await client.query(script);
    await client.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES ($1, $2, $3, clock_timestamp(), 1)`,
      [randomUUID(), sha256(script), name],
    );
    await client.query("COMMIT");
  } catch (cause) {
    throw new Error(`The migration ${name} failed and changed nothing: ${(cause as Error).message}`, { cause });
  }
}

/** Applies the pending migrations, each in a transaction, and returns their names. Replicas may call it together. */
export async function migrate(
  databaseUrl: string,
  folder: string = join(installRoot(), "prisma", "migrations"),
): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const known = entries.flatMap((entry) => (entry.isDirectory() ? [entry.name] : [])).sort();
  const client = new pg.Client(connectionOptions(databaseUrl));
  await client.connect();
  try {
    await client.query("SELECT pg_advisory_lock(1667330149, 0)");
    await client.query(CREATE_LEDGER);
    const { rows } = await client.query<{ name: string }>(
      "SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL",
    );
    const applied = rows.map(({ name }) => name);
    const unknown = applied.find((name) => !known.includes(name));
    if (unknown) {
      throw new Error(`A newer Caper has migrated this database (${unknown}). Upgrade Caper, or restore a backup.`);
    }
    await runMigrations({ connectionString: databaseUrl, logger: new Logger(() => () => undefined) });
    const pending = known.filter((name) => !applied.includes(name));
    for (const name of pending) await apply(client, folder, name);
    return pending;
  } finally {
    await client.end();
  }
}
