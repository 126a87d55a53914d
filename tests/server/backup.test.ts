import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startCaper } from "@/tests/support/caper";
import { tempFolder } from "@/tests/support/cleanup";
import { createDatabase } from "@/tests/support/sql";
import { until } from "@/tests/support/until";
import { makeWorkspace } from "@/tests/support/workspace";
import { Api } from "./support/api";

test("a restored backup has a whole audit chain, commits what it held, and runs nothing a second time", async () => {
  const caper = await startCaper();
  const workspace = makeWorkspace();
  const [cwd, dump] = [workspace.path, join(tempFolder("backup"), "caper.dump")];
  const agent = new Api(caper.url, await caper.token());
  const held = await caper.run("echo held > held.txt; echo '# more' >> ~/.bashrc", { cwd });
  expect(held.state).toBe("held");

  const submit = async (command: string) => (await agent.post("/commands", { command, cwd, session: "s" })).body.id;
  const [running, queued] = [await submit("sleep 600"), await submit("echo ran >> count.txt")];
  await until("the first one runs", async () => (await agent.get(`/commands/${running}`)).body.state === "running");
  execFileSync("pg_dump", ["--format=custom", `--file=${dump}`, caper.databaseUrl]);
  await agent.post(`/commands/${running}/cancel`);
  expect((await agent.get(`/commands/${queued}?wait=60`)).body.state).toBe("committed");
  await caper.stop();

  caper.env.DATABASE_URL = await createDatabase();
  execFileSync("pg_restore", ["--no-owner", "--single-transaction", `--dbname=${caper.databaseUrl}`, dump]);
  await caper.start();
  for (const id of [running, queued]) {
    const { body } = await agent.get(`/commands/${id}?wait=60`);
    expect(body).toMatchObject({ state: "failed", reason: expect.stringContaining("restored from a backup") });
  }
  expect((await caper.decide(held, "commit")).state).toBe("committed");
  expect([workspace.read("held.txt"), workspace.read("count.txt")]).toEqual(["held\n", "ran\n"]);
  expect((await caper.cli(["audit", "verify"])).code).toBe(0);
}, 300_000);
