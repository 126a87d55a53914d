import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Cluster, connectionError, stopServer } from "@/lib/machine/postgres/cluster";
import { tempFolder } from "../support/cleanup";
import { query } from "../support/sql";

test("the private database keeps acknowledged rows over kill -9, in a closed folder with a long name and spaces", async () => {
  const folder = join(tempFolder(), "a 'folder' with spaces", "x".repeat(150));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const cluster = new Cluster(folder);
  const first = await cluster.start();
  await query(cluster.url, "CREATE TABLE kept AS SELECT 42 AS answer");
  first.kill("SIGKILL");
  await once(first, "exit");
  expect(cluster.isRunning).toBe(false);

  const second = await cluster.start();
  expect(await query(cluster.url, "SELECT answer FROM kept")).toEqual([{ answer: 42 }]);
  const guessed = await connectionError(cluster.url.replace(/caper:\w+@/, "caper:guess@"));
  expect(guessed?.message).toContain("password authentication failed");

  const third = await new Cluster(folder).start();
  expect(second.exitCode, "a leftover server is stopped cleanly").toBe(0);
  await stopServer(third);
});
