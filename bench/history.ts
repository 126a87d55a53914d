import { parseArgs } from "node:util";
import { median } from "@/lib/domain/common/lists";
import { closeDb, db } from "@/lib/server/db";
import { migrate } from "@/lib/server/db/migrate";
import { cleanUp, tempFolder } from "@/tests/support/cleanup";
import { service } from "@/tests/support/services";
import { query } from "@/tests/support/sql";
import { measureExport } from "./history/export-memory";
import { fill } from "./history/fill";
import { OPERATIONS } from "./history/operations";

const SMALL = 10_000;
const TARGET = 3;
const ROUNDS = 3;
const RUNS = 9;

// With --postgres, the databases stay on that server, and the next run uses them again.
const { values } = parseArgs({
  options: { commands: { type: "string", default: "1000000" }, postgres: { type: "string" } },
});
const large = Number(values.commands);
if (!Number.isInteger(large) || large < SMALL) throw new Error(`--commands must be a whole number from ${SMALL}.`);

async function use(url: string): Promise<void> {
  await closeDb();
  process.env.DATABASE_URL = url;
}

async function prepare(server: string, count: number): Promise<string> {
  const name = `caper_bench_${count}`;
  const url = Object.assign(new URL(server), { pathname: name }).href;
  const known = await query(server, "SELECT FROM pg_database WHERE datname = $1", [name]);
  if (known.length === 0) await query(server, `CREATE DATABASE ${name}`);
  await migrate(url);
  await use(url);
  const stored = await db.command.count();
  if (stored === 0) await fill(count);
  else if (stored !== count) throw new Error(`${name} holds ${stored} commands. Drop it, and run this again.`);
  return url;
}

async function time(operation: () => Promise<unknown>): Promise<number[]> {
  await operation();
  const times: number[] = [];
  while (times.length < RUNS) {
    const start = performance.now();
    await operation();
    times.push(performance.now() - start);
  }
  return times;
}

try {
  process.env.CAPER_HOME = tempFolder("home");
  const server = values.postgres ?? (await service("postgres"));
  const urls = [await prepare(server, SMALL), await prepare(server, large)];

  console.log(
    `| Median of ${ROUNDS * RUNS} | ${SMALL} commands | ${large} commands | Ratio, at most ${TARGET} |\n|---|---|---|---|`,
  );
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    const times = urls.map((): number[] => []);
    // The sizes take turns, so that a busy moment falls on both.
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, url] of urls.entries()) {
        await use(url);
        times[index]?.push(...(await time(operation)));
      }
    }
    const [few = 0, many = 0] = times.map(median);
    if (many > TARGET * few) process.exitCode = 1;
    console.log(`| ${name} | ${few.toFixed(1)} ms | ${many.toFixed(1)} ms | ${(many / few).toFixed(2)} |`);
  }

  await use(urls[1] ?? "");
  console.log(`\n${await measureExport()}`);
} finally {
  await closeDb();
  await cleanUp();
}
