import { beforeAll, describe, expect, test } from "vitest";
import type { Status } from "@/lib/domain/command";
import { PROTOCOL_VERSION, type RunInstruction } from "@/lib/domain/worker-protocol";
import { db } from "@/lib/server/db";
import { sweepLostWorkers } from "@/lib/server/jobs/sweep";
import { log } from "@/lib/server/log";
import { revokeToken } from "@/lib/server/team/tokens";
import { setWorkerShared } from "@/lib/server/team/workers";
import { useDatabase } from "@/tests/support/database";
import { until } from "@/tests/support/until";
import { type App, startApp } from "./support/app";
import {
  addDeveloper,
  addPerson,
  apiAs,
  auditKinds,
  callerAs,
  type Developer,
  decide,
  HOLD_ALL,
} from "./support/developer";
import { ProtocolWorker } from "./support/protocol-worker";

let app: App;
beforeAll(async () => {
  await useDatabase();
  log.level = "error";
  app = await startApp({ CAPER_QUEUE_LIMIT: "5", CAPER_RATE_LIMIT: "20" });
});

const workerOf = (dev: Developer) => db.worker.findFirstOrThrow({ where: { token: { owner: { email: dev.email } } } });

test("the health route is content only while a worker polls", async () => {
  const health = async () => (await fetch(`${app.url}/api/health`)).status;
  expect(await health()).toBe(503);
  const dev = await addDeveloper(app.url);
  expect(await health()).toBe(200);
  // A poll that is broken off before the app has read it tells the app nothing, so this may take another.
  await until("the worker is offline", async () => {
    await dev.worker.poll({ waitSeconds: 30 }, AbortSignal.timeout(300)).catch(() => undefined);
    return until("the app has noticed", async () => (await health()) === 503, 1000).catch(() => false);
  });
  expect((await dev.submit()).body.detail).toContain("The worker on machine is offline");
});

test("a worker of another protocol version is refused, and told which side to upgrade", async () => {
  const worker = new ProtocolWorker(await apiAs(app.url, "worker"));
  expect((await worker.register(PROTOCOL_VERSION + 1)).body.detail).toContain("Upgrade Caper on the server");
  expect((await worker.api.post("/worker/register", { protocol: 0 })).body.detail).toContain("on the worker");
  await expect(worker.poll()).rejects.toThrow("not-registered");
});

describe("a command runs at most once", () => {
  test("a lost answer is made good by the next poll, and a received one is not repeated", async () => {
    const dev = await addDeveloper(app.url);
    const run = await dev.start();
    expect(await dev.worker.poll()).toEqual([]);
    expect(await dev.worker.poll({ active: [] })).toEqual([run]);
  });

  test("after a restart of its worker it fails, while a held and a queued one go on", async () => {
    const dev = await addDeveloper(app.url, HOLD_ALL);
    const [held, running, queued] = [await dev.run(), await dev.start(), (await dev.submit()).body];
    const restarted = new ProtocolWorker(dev.worker.api);
    await restarted.register();
    expect(await dev.read(running.id)).toMatchObject({ state: "failed", cause: "worker_lost" });
    await expect(dev.worker.poll()).rejects.toThrow("superseded");
    const stored = await restarted.api.post("/worker/reconcile", { ids: [held.id, running.id, "unknown"] });
    expect(stored.body).toEqual({ pending: [held.id] });
    await decide(dev.reviewer, held, "commit");
    expect(await restarted.poll()).toMatchObject([
      { kind: "run", id: queued.id },
      { kind: "commit", id: held.id },
    ]);
  });

  test("a repeated report or outcome changes nothing", async () => {
    const dev = await addDeveloper(app.url);
    const run = await dev.start();
    const [first, second] = await Promise.all([dev.worker.report(run), dev.worker.report(run)]);
    expect([first[0]?.kind, second]).toEqual(["commit", first]);
    expect(await dev.worker.report(run, { output: "other", exitCode: 9 })).toEqual(first);
    await Promise.all([1, 2].map(() => dev.worker.outcome(run.id, { kind: "committed" })));
    expect(await dev.read(run.id)).toMatchObject({ state: "committed", stdout: "", exitCode: 0 });
    expect(await auditKinds(run.id)).toHaveLength(5);
  });
});

describe("a worker cannot decide", () => {
  test("claiming a commit without a verdict commits nothing, and is recorded", async () => {
    const dev = await addDeveloper(app.url, HOLD_ALL);
    const { id } = await dev.run({ output: "x" });
    await dev.worker.outcome(id, { kind: "committed" });
    expect(await dev.read(id)).toMatchObject({ state: "held", stdout: null });
    expect(await auditKinds(id)).toContain("command.late_outcome");
  });

  test("its report about another worker's command is ignored", async () => {
    const [dev, other] = [await addDeveloper(app.url), await addDeveloper(app.url)];
    const run = await dev.start();
    await other.worker.finish(run);
    expect((await dev.read(run.id)).state).toBe("running");
    await dev.worker.report(run);
    await other.worker.outcome(run.id, { kind: "committed" });
    expect((await dev.read(run.id)).state).toBe("committing");
  });

  test("a report that cannot be read fails the command", async () => {
    const dev = await addDeveloper(app.url);
    const { id } = await dev.start();
    const answer = await dev.worker.api.post(`/worker/commands/${id}/report`, {
      report: "{}",
      stdoutBase64: "",
      stderrBase64: "",
    });
    expect(answer.body).toEqual({ instructions: [{ kind: "rollback", id }] });
    expect((await dev.read(id)).state).toBe("failed");
  });

  test("the report of a cancelled command is kept, and answered with a rollback", async () => {
    const dev = await addDeveloper(app.url);
    const run = await dev.start();
    await dev.agent.post(`/commands/${run.id}/cancel`);
    expect(await dev.worker.report(run, { output: "so far" })).toEqual([{ kind: "rollback", id: run.id }]);
    expect((await dev.reviewer.get(`/commands/${run.id}`)).body).toMatchObject({
      cause: "cancelled",
      stdout: "so far",
    });
  });
});

describe("placement", () => {
  test("a worker serves other people only while an admin shares it", async () => {
    const { id } = await workerOf(await addDeveloper(app.url));
    const stranger = await apiAs(app.url, "agent", (await addPerson("reviewer")).email);
    const submit = async () => (await stranger.post("/commands", { command: "ls", cwd: "/w", session: "s" })).status;
    expect(await submit()).toBe(503);
    await setWorkerShared(await callerAs("admin"), id, true);
    expect(await submit()).toBe(200);
    expect((await stranger.get<Status>("/status")).body.workers).toMatchObject([{ id, online: true }]);
    await setWorkerShared(await callerAs("admin"), id, false);
    expect(await submit()).toBe(503);
  });

  test("a command goes to the caller's machine, and a session stays where it began", async () => {
    const dev = await addDeveloper(app.url);
    const laptop = new ProtocolWorker(await apiAs(app.url, "worker", dev.email), "laptop");
    await laptop.register();
    for (const machine of ["laptop", "machine"]) {
      await dev.submit({ machine, session: "s" });
      await laptop.finish(await laptop.nextRun());
    }
    expect((await dev.start({ machine: "machine", command: "here" })).command).toBe("here");
  });

  test("a worker that nobody owns serves an admin's agent, and no other person's", async () => {
    const worker = new ProtocolWorker(await apiAs(app.url, "worker"), "server");
    await worker.register();
    const statusAs = async (role) => {
      const agent = await apiAs(app.url, "agent", (await addPerson(role)).email);
      return (await agent.post("/commands", { command: role, cwd: "/w" })).status;
    };
    expect([await statusAs("reviewer"), await statusAs("admin")]).toEqual([503, 200]);
    expect((await worker.nextRun()).command).toBe("admin");
  });

  test("a command goes to the worker that it names, or nowhere", async () => {
    const [dev, other] = [await addDeveloper(app.url), await addDeveloper(app.url)];
    const add = async () => {
      const worker = new ProtocolWorker(await apiAs(app.url, "worker", dev.email), "builder");
      return { worker, id: (await worker.register()).body.id };
    };
    const refusal = async (submission) => (await dev.submit(submission)).body.detail;
    const builder = await add();
    for (const worker of ["builder", " Builder", builder.id, undefined]) {
      await dev.submit({ worker, machine: "machine", session: "s" });
      await builder.worker.finish(await builder.worker.nextRun());
    }
    expect(await refusal({ worker: "machine", session: "s" })).toContain("This session is on the worker builder");
    expect(await refusal({ worker: "nobody", session: "s" })).toContain("No worker with the name or id nobody");
    expect(await refusal({ worker: (await workerOf(other)).id })).toContain("No worker with the name or id");
    expect(await refusal({ worker: "" })).toContain("worker is empty");

    const twin = await add();
    expect(await refusal({ worker: "builder" })).toMatch(new RegExp(`Several workers .*${twin.id}`));
    await dev.submit({ worker: "builder", session: "s", command: "stays" });
    expect((await builder.worker.nextRun()).command).toBe("stays");
  });

  test("a named session runs one command at a time and in order; unnamed commands run side by side", async () => {
    const dev = await addDeveloper(app.url);
    for (const command of ["a", "b"]) await dev.submit({ command, session: "s" });
    for (const command of ["x", "y"]) await dev.submit({ command });
    const runs = (await dev.worker.poll()) as RunInstruction[];
    expect(runs.map(({ command }) => command).sort()).toEqual(["a", "x", "y"]);
    const next = dev.worker.nextRun();
    await dev.worker.finish(runs.find(({ command }) => command === "a") as RunInstruction);
    expect((await next).command).toBe("b");
  });
});

describe("a flood", () => {
  test("gets a 429 at the queue limit, and does not keep another session waiting", async () => {
    const dev = await addDeveloper(app.url);
    const first = await dev.start({ session: "flood" });
    for (let count = 0; count < 5; count++) expect((await dev.submit({ session: "flood" })).status).toBe(200);
    const refused = await dev.submit({ session: "flood" });
    expect([refused.status, refused.body.code, refused.headers["retry-after"]]).toEqual([429, "queue-full", "1"]);
    const other = (await dev.submit({ session: "other" })).body;
    await dev.worker.finish(first);
    expect(await dev.worker.poll({ capacity: 1 })).toMatchObject([{ id: other.id }]);
  });

  test("gets a 429 at the rate limit, which leaves other sessions alone", async () => {
    const dev = await addDeveloper(app.url);
    const limited = await until("the limit", async () => {
      const answers = await Promise.all(Array.from({ length: 25 }, () => dev.submit({ session: "flood" })));
      return answers.find(({ body }) => body.code === "rate-limited");
    });
    expect([limited.status, Number(limited.headers["retry-after"]) > 0]).toEqual([429, true]);
    expect((await dev.submit({ session: "other" })).status).toBe(200);
  });
});

describe("a worker that is gone", () => {
  async function strand() {
    const dev = await addDeveloper(app.url, HOLD_ALL);
    const [held, committing, running] = [await dev.run(), await dev.run(), await dev.start()];
    await decide(dev.reviewer, committing, "commit");
    const ids = [(await dev.submit()).body.id, running.id, committing.id, held.id];
    const worker = await workerOf(dev);
    const states = async () => (await Promise.all(ids.map((id) => dev.read(id)))).map(({ state }) => state);
    // The app's heartbeat may still mark it online once more, so this repeats until the sweep has seen it.
    const sweepAfter = (hours: number, expected: string[]) =>
      expect
        .poll(
          async () => {
            await db.worker.update({
              where: { id: worker.id },
              data: { onlineUntil: new Date(Date.now() - hours * 3_600_000) },
            });
            await sweepLostWorkers();
            return states();
          },
          { timeout: 30_000 },
        )
        .toEqual(expected);
    return { dev, worker, committing, sweepAfter };
  }

  test("fails its queued and running commands soon and its commits after a day, and keeps its holds", async () => {
    const { dev, committing, sweepAfter } = await strand();
    await sweepAfter(1, ["failed", "failed", "committing", "held"]);
    // The day counts from the approval too, which may come long after a machine was suspended.
    await sweepAfter(25, ["failed", "failed", "committing", "held"]);
    await db.command.update({
      where: { id: committing.id },
      data: { updatedAt: new Date(Date.now() - 25 * 3_600_000) },
    });
    await sweepAfter(25, ["failed", "failed", "failed", "held"]);
    await dev.worker.outcome(committing.id, { kind: "committed" });
    expect(await auditKinds(committing.id)).toContain("command.late_outcome");
  });

  test("because its token was revoked gets no more work, and all its commands end", async () => {
    const { dev, worker, sweepAfter } = await strand();
    await revokeToken(worker.tokenId);
    await expect(dev.worker.poll()).rejects.toThrow("unauthenticated");
    await sweepAfter(0, ["failed", "failed", "failed", "failed"]);
  });
});
