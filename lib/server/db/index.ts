import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import { type Prisma, PrismaClient } from "@/lib/generated/prisma/client";
import { log } from "../log";
import { settings } from "../settings";
import { singleton } from "../singleton";

export type Transaction = Prisma.TransactionClient;

export function connectionOptions(connectionString = process.env.DATABASE_URL): pg.ClientConfig {
  if (!connectionString) throw new Error("DATABASE_URL is not set. Start Caper with `caper up` or `caper server`.");
  return {
    connectionString,
    // Prisma's adapter sends times without a zone.
    options: "-c TimeZone=UTC",
    connectionTimeoutMillis: 5000,
    // The connection that only listens would otherwise never notice that its server has gone.
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/** A lost connection also fails its query, which is where it is handled. Unheard, the event would end the process. */
export function tolerateLostConnections(pool: pg.Pool): pg.Pool {
  const onLost = (err: Error): void => log.debug({ err }, "lost a database connection");
  return pool.on("error", onLost).on("connect", (client) => client.on("error", onLost));
}

const holder = singleton<{ open?: { pool: pg.Pool; client: PrismaClient } }>("db", () => ({}));

function open(): { pool: pg.Pool; client: PrismaClient } {
  const state = holder();
  if (!state.open) {
    const max = settings().databaseConnections;
    const pool = new pg.Pool({ ...connectionOptions(), max, idleTimeoutMillis: 600_000, allowExitOnIdle: true });
    tolerateLostConnections(pool);
    const transactionOptions = { maxWait: 10_000, timeout: 20_000 };
    state.open = { pool, client: new PrismaClient({ adapter: new PrismaPg(pool), transactionOptions }) };
  }
  return state.open;
}

export function pool(): pg.Pool {
  return open().pool;
}

/** Connects on first use. */
export const db = new Proxy({} as PrismaClient, {
  get(_, property) {
    const { client } = open();
    const value = Reflect.get(client, property);
    return typeof value === "function" ? value.bind(client) : value;
  },
});

export async function closeDb(): Promise<void> {
  const state = holder();
  const closing = state.open;
  state.open = undefined;
  await closing?.client.$disconnect();
  await closing?.pool.end();
}
