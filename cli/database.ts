import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { caperHome } from "@/lib/machine/home";
import { withLock } from "@/lib/machine/lock";
import { Cluster, connectionError, stopServer } from "@/lib/machine/postgres/cluster";
import { POSTGRESQL } from "@/lib/machine/postgres/installation";
import { ensurePackages } from "@/lib/machine/system-packages";
import { closeDb } from "@/lib/server/db";
import { migrate } from "@/lib/server/db/migrate";

// Prisma's query compiler is WebAssembly. V8 would spend a second optimising it for the few queries that the CLI makes.
setFlagsFromString("--wasm-tiering-budget=2000000000");

export function privateCluster(): Cluster {
  // On a full disk its own restarts would crash again without a pause. `caper up` starts it again, and backs off.
  return new Cluster(join(caperHome(), "postgres"), { restart_after_crash: "off" });
}

/** Whoever starts the private database holds this, so that two never do at once. */
export function whileStartingDatabase<T>(work: () => Promise<T>): Promise<T> {
  return withLock(join(caperHome(), "postgres/start.lock"), work);
}

export async function requireOutsideDatabase(url: string): Promise<void> {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new Error(
      "DATABASE_URL must look like postgresql://user:password@host:5432/name. Unset it to use a private database.",
    );
  }
  const problem = await connectionError(url).catch((error: Error) => error);
  if (!problem) return;
  const cause = problem.message || "connection refused";
  throw new Error(
    `Cannot use the database in DATABASE_URL: ${cause}. Check it, or unset it to use a private database.`,
  );
}

async function use<T>(url: string, work: () => Promise<T>): Promise<T> {
  process.env.DATABASE_URL = url;
  try {
    await migrate(url);
    return await work();
  } finally {
    await closeDb();
  }
}

/** Runs `work` with DATABASE_URL set to this installation's database. A stopped private one runs for just that long. */
export async function withDatabase<T>(work: () => Promise<T>): Promise<T> {
  const outside = process.env.DATABASE_URL;
  if (outside) return requireOutsideDatabase(outside).then(() => use(outside, work));
  const cluster = privateCluster();
  if (!cluster.exists) {
    throw new Error(
      `There is no database in ${caperHome()}. Run \`caper up\` once, or set CAPER_HOME or DATABASE_URL as the server has it.`,
    );
  }
  return whileStartingDatabase(async () => {
    if (cluster.isRunning) return use(cluster.url, work);
    await ensurePackages(POSTGRESQL);
    const server = await cluster.start();
    return use(cluster.url, work).finally(() => stopServer(server));
  });
}
