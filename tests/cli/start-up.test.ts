import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { freePort } from "@/lib/machine/ports";
import { isAlive } from "@/lib/machine/processes";
import { prepareCaper, startCaper, type TestCaper } from "../support/caper";
import { onCleanUp, tempFolder } from "../support/cleanup";
import { startModel } from "../support/model";
import { until } from "../support/until";
import { makeWorkspace } from "../support/workspace";

describe("caper up", () => {
  let caper: TestCaper;

  beforeAll(async () => {
    const model = await startModel([{ content: { reason: "Harmless.", evidence: [], score: 0 } }]);
    const PATH = `/somewhere/node_modules/.bin:/somewhere/node-gyp-bin:${process.env.PATH}`;
    caper = await startCaper({ privateDatabase: true, env: { ...model.env, PATH, npm_lifecycle_event: "start" } });
  });

  test("tells a newcomer where to sign in and what is in use, and is healthy by then", async () => {
    expect(caper.output()).toMatch(/Sign in +http:\S+[\s\S]*Runtime +local[\s\S]*Approver .*stand-in[\s\S]* demo /);
    expect((await fetch(`${caper.url}/api/health`)).status).toBe(200);
    expect(statSync(join(caper.home, "client.json")).mode & 0o077).toBe(0);
  });

  test("gives the worker neither the database nor the model key, nor what npm added", () => {
    const environment = readFileSync(`/proc/${caper.pid("worker")}/environ`, "utf8").split("\0");
    expect(environment.filter((entry) => /^(DATABASE_URL|OPENAI_|npm_)/.test(entry))).toEqual([]);
    expect(environment.find((entry) => entry.startsWith("PATH="))).not.toContain("/somewhere");
  });

  test("has its model called by the doctor, which names a failure's remedy", async () => {
    const cwd = tempFolder();
    expect((await caper.cli(["doctor"], { cwd })).stdout).toMatch(
      /^ok +model +stand-in answered.*\nok +model check .*passed/m,
    );
    const refusing = await startModel([{ status: 401, body: { error: { message: "Key revoked." } } }]);
    const { code, stdout } = await caper.cli(["doctor"], { cwd, env: refusing.env });
    expect(stdout).toMatch(/^fail +model .*401.*Key revoked.\n +Remedy: /m);
    expect(code).toBe(1);
  });

  test("refuses to run twice from one CAPER_HOME", async () => {
    const second = await caper.cli(["up"], { env: { PORT: String(await freePort()) } });
    expect(second).toMatchObject({ code: 69, stderr: expect.stringContaining("already running") });
  });

  test("stops every part on SIGINT; then run says so, and token still works", async () => {
    const parts = (["app", "worker", "database"] as const).map((part) => caper.identity(part));
    expect(await caper.stop("SIGINT")).toBe(0);
    expect(parts.filter(isAlive)).toEqual([]);
    const workspace = makeWorkspace();
    const { code, stderr } = await caper.cli(["run", "--", "touch ran"], { cwd: workspace.path });
    expect([code, workspace.exists("ran")]).toEqual([69, false]);
    expect(stderr).toMatch(/not running.*caper up/);
    expect((await caper.cli(["token", "create", "--role", "reviewer", "--name", "spare"])).stdout).toMatch(
      /^caper_\S+\n$/,
    );
    const id = /^(\S+).*spare$/m.exec((await caper.cli(["token", "list"])).stdout)?.[1] ?? "";
    await caper.cli(["token", "revoke", id]);
    expect((await caper.cli(["token", "list"])).stdout).toMatch(/revoked.*spare/);
  });
});

test("caper up names a bad setting or a port in use", async () => {
  const caper = await prepareCaper();
  const taken = await freePort();
  const occupant = createServer().listen(taken, "127.0.0.1");
  await once(occupant, "listening");
  onCleanUp(() => occupant.close());
  const cases = [
    [{ PORT: String(taken) }, /already in use.*PORT/],
    [{ PORT: "eighty" }, /PORT must be/],
    [{ CAPER_RUNTIME: "podman" }, /CAPER_RUNTIME must be/],
    [{ DATABASE_URL: `postgresql://caper:hidden@127.0.0.1:${await freePort()}/caper` }, /^(?!.*hidden).*DATABASE_URL/],
    [{ CAPER_RUNTIME: "docker" }, /No Docker engine/],
  ] as const;
  for (const [env, cause] of cases) {
    expect(await caper.cli(["up"], { env })).toMatchObject({ code: 69, stderr: expect.stringMatching(cause) });
  }
});

test("a server and a worker run apart, a developer joins with login, and both stop cleanly", async () => {
  const caper = await prepareCaper();
  const workspace = makeWorkspace();
  const server = caper.startCli(["server"]);
  await until("the server answers", () => server.output().includes("serving"));
  const create = async (role: string) => (await caper.cli(["token", "create", "--role", role])).stdout.trim();
  const laptop = { cwd: workspace.path, env: { CAPER_HOME: tempFolder("laptop"), DATABASE_URL: undefined } };
  const [agentToken, workerToken] = [await create("agent"), await create("worker")];

  expect((await caper.cli(["login", caper.url], { ...laptop, input: "caper_wrong" })).code).toBe(69);
  expect((await caper.cli(["login", caper.url], { ...laptop, input: workerToken })).stderr).toContain(
    "must be an agent token",
  );
  expect((await caper.cli(["login", `${caper.url}/`], { ...laptop, input: `${agentToken}\r\n` })).code).toBe(0);
  const alone = await caper.cli(["run", "--", "touch early"], laptop);
  expect(alone).toMatchObject({ code: 69, stderr: expect.stringMatching(/no worker/i) });

  const worker = caper.startCli(["worker"], { env: { ...laptop.env, CAPER_WORKER_TOKEN: workerToken } });
  await until("the worker is ready", () => worker.output().includes("ready"));
  expect((await caper.cli(["run", "--", "touch made"], laptop)).code).toBe(0);
  expect([workspace.exists("made"), workspace.exists("early")]).toEqual([true, false]);
  for (const part of [worker, server]) {
    part.child.kill("SIGTERM");
    expect((await part.done).code).toBe(0);
  }
});
