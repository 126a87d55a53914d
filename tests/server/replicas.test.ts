import { beforeAll, expect, test } from "vitest";
import { stopChild } from "@/lib/machine/processes";
import { db } from "@/lib/server/db";
import { createToken } from "@/lib/server/team/tokens";
import { useDatabase } from "@/tests/support/database";
import { type ModelReply, startModel } from "@/tests/support/model";
import { untilChecked } from "@/tests/support/model-check";
import { query } from "@/tests/support/sql";
import { until } from "@/tests/support/until";
import { type App, startApp } from "./support/app";
import { addDeveloper, apiAs, decide, HOLD_ALL } from "./support/developer";
import { created } from "./support/protocol-worker";

const SAFE: ModelReply = { content: { score: 5, reason: "Routine.", evidence: ["f1"] } };
let reply: () => ModelReply | Promise<ModelReply> = () => SAFE;
let env: Record<string, string>;
let databaseUrl: string;
let one: App;

beforeAll(async () => {
  databaseUrl = await useDatabase();
  env = (await startModel(() => reply())).env;
  one = await startApp(env);
  await untilChecked(one.url, await createToken({ role: "agent" }));
});

test("a model's score reaches the worker through its poll, and is stored with its model, prompt and cost", async () => {
  reply = () => SAFE;
  const dev = await addDeveloper(one.url);
  const run = await dev.start();
  expect(await dev.worker.report(run, created(`${dev.cwd}/a.txt`))).toEqual([]);
  expect(await dev.worker.next()).toMatchObject({ kind: "commit", id: run.id });
  expect(await db.assessment.findUnique({ where: { commandId: run.id } })).toMatchObject({
    ...{ score: 5, model: "stand-in", inputTokens: 100, outputTokens: 20 },
    promptVersion: expect.stringMatching(/./),
  });
  expect(await dev.worker.report(await dev.start())).toMatchObject([{ kind: "commit" }]);
});

test("a model that fails means hold, with the cause", async () => {
  reply = () => ({ status: 401 });
  const dev = await addDeveloper(one.url);
  const run = await dev.start();
  await dev.worker.report(run, created(`${dev.cwd}/a.txt`));
  const { body } = await dev.agent.get(`/commands/${run.id}?wait=30&seen=none`);
  expect(body).toMatchObject({ state: "held", reason: expect.stringMatching(/model/i) });
});

test("replicas wake each other's waiters, also after the database has dropped every connection", async () => {
  const two = await startApp(env);
  const dev = await addDeveloper(one.url, HOLD_ALL);
  const submitted = dev.agent.at(two.url).post("/commands?wait=600", { command: "make", cwd: dev.cwd });
  await dev.worker.finish(await dev.worker.nextRun());
  const held = (await submitted).body;

  const others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
  const [{ now }] = await query(databaseUrl, "SELECT now()");
  const waiting = dev.agent.at(two.url).get(`/commands/${held.id}?wait=600`);
  await until("the call waits", async () => {
    const reads = `SELECT ${others} AND state = 'idle' AND query_start > $1 AND query LIKE '%r.released%'`;
    return (await query(databaseUrl, reads, [now])).length > 0;
  });
  await query(databaseUrl, `SELECT pg_terminate_backend(pid) ${others}`);
  await until("the decision is taken", async () => (await decide(dev.reviewer, held, "commit")).status !== 503);
  await until("the commit is recorded", () =>
    dev.worker.outcome(held.id, { kind: "committed" }).then(
      () => true,
      () => false,
    ),
  );
  expect((await waiting).body.state).toBe("committed");
});

test("a scoring that dies with its replica becomes a hold, which can still be committed", async () => {
  reply = () => ({ hang: true });
  const doomed = await startApp(env);
  const dev = await addDeveloper(doomed.url, { observeOnly: true });
  const run = await dev.start();
  await dev.worker.report(run, created(`${dev.cwd}/a.txt`));
  await stopChild(doomed.child, "SIGKILL", 10_000);
  // In place of waiting for the lease to run out.
  await db.command.update({
    where: { id: run.id, state: "scoring", deadlineAt: { not: null } },
    data: { deadlineAt: new Date() },
  });
  const { body: held } = await dev.agent.at(one.url).get(`/commands/${run.id}?wait=30&seen=none`);
  expect(held).toMatchObject({ state: "held", reason: expect.stringContaining("stopped") });
  expect((await decide(dev.reviewer.at(one.url), held, "commit")).body.state).toBe("committing");
});

test("on SIGTERM a replica answers its waiters, takes no new work, finishes its scoring and exits", async () => {
  let answerModel = (_: ModelReply): void => undefined;
  const answer = new Promise<ModelReply>((resolve) => (answerModel = resolve));
  reply = () => answer;
  const leaving = await startApp(env);
  const dev = await addDeveloper(leaving.url);
  const waiting = dev.submit({}, 600);
  const run = await dev.worker.nextRun();
  await dev.worker.report(run, created(`${dev.cwd}/a.txt`));

  leaving.child.kill("SIGTERM");
  expect(await waiting).toMatchObject({ status: 200, body: { id: run.id, state: "scoring" } });
  expect(await dev.submit()).toMatchObject({ status: 503, body: { code: "unavailable" } });
  answerModel(SAFE);
  expect((await leaving.done).code).toBe(0);
  expect((await dev.agent.at(one.url).get(`/commands/${run.id}`)).body.state).toBe("committing");
});

test("metrics count verdicts and open commands, and the log is JSON without a token or key", async () => {
  const dev = await addDeveloper(one.url, HOLD_ALL);
  const { id } = await dev.run();
  const { token } = await apiAs(one.url, "auditor");
  const page = await (await fetch(`${one.url}/api/metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
  expect(page).toMatch(/^caper_verdicts_total\{verdict="hold"\} [1-9]/m);
  expect(page).toMatch(/^caper_open_commands\{state="held"\} [1-9]/m);

  const line = await until("the hold is logged", () =>
    one
      .output()
      .split("\n")
      .find((text) => text.includes(id)),
  );
  expect(JSON.parse(line)).toMatchObject({ level: "info", command: id, to: "held" });
  for (const secret of [token, dev.agent.token, env.OPENAI_API_KEY]) expect(one.output()).not.toContain(secret);
});

test("the OpenAPI document describes the submission, and only routes that exist", async () => {
  const api = await apiAs(one.url, "auditor");
  const { body } = await api.get<{ paths: Record<string, object>; components: { schemas: object } }>("/openapi.json");
  expect(body.components.schemas).toMatchObject({ Submission: { required: ["command", "cwd"] } });
  expect(Object.keys(body.paths)).toContain("/api/v1/commands/{id}/decision");
  for (const [template, operations] of Object.entries(body.paths)) {
    for (const method of Object.keys(operations).map((name) => name.toUpperCase())) {
      const headers = { authorization: `Bearer ${api.token}` };
      const response = await fetch(one.url + template.replace("{id}", "none"), { method, headers });
      expect(response.status, `${method} ${template}`).not.toBe(405);
      expect(await response.text(), `${method} ${template}`).not.toContain("no such route");
    }
  }
});
