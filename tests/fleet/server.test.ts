import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import type { CommandList, Status } from "@/lib/domain/command";
import type { Enrolment } from "@/lib/domain/fleet/enrolment";
import { describeStakes } from "@/lib/domain/fleet/revocation";
import { PROTOCOL_VERSION } from "@/lib/domain/worker-protocol";
import { callerForToken } from "@/lib/server/auth/caller";
import { db } from "@/lib/server/db";
import { dismissLoss } from "@/lib/server/fleet/coverage";
import { readCoverage } from "@/lib/server/fleet/coverage-view";
import { readFloors, setFloors } from "@/lib/server/fleet/floors";
import { readStakes } from "@/lib/server/fleet/stakes";
import { sweepFleet } from "@/lib/server/fleet/sweep";
import { log } from "@/lib/server/log";
import { listTokens, replaceToken, revokeToken } from "@/lib/server/team/tokens";
import { listWorkers, setWorkerShared } from "@/lib/server/team/workers";
import { Api } from "../server/support/api";
import { type App, startApp } from "../server/support/app";
import { addDeveloper, addPerson, apiAs, callerAs, Developer, decide, HOLD_ALL } from "../server/support/developer";
import { ProtocolWorker } from "../server/support/protocol-worker";
import { onCleanUp } from "../support/cleanup";
import { useDatabase } from "../support/database";
import { until } from "../support/until";

let app: App;
const posted: { text: string; caper: Record<string, unknown> }[] = [];
beforeAll(async () => {
  await useDatabase();
  log.level = "error";
  const receiver = createServer(async (request, response) => {
    posted.push((await json(request)) as (typeof posted)[number]);
    response.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => receiver.close().closeAllConnections());
  const CAPER_WEBHOOK_URL = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  Object.assign(process.env, { CAPER_WEBHOOK_URL, CAPER_WEBHOOK_SECRET: "secret" });
  app = await startApp({ CAPER_WEBHOOK_URL, CAPER_WEBHOOK_SECRET: "secret" });
});

const idOf = async ({ token }: Api) => String((await callerForToken(token))?.id);
const statusOf = async (api: Api) => (await api.get("/status")).status;
const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000);
const workerOf = async ({ worker }: Developer) =>
  db.worker.findFirstOrThrow({ where: { tokenId: await idOf(worker.api) } });

/** The app's heartbeat may mark a worker online once more, so this repeats until `seen` holds. */
function whileSilent(id: string, days: number, seen: () => Promise<unknown>) {
  return until("its silence shows", async () => {
    await db.worker.update({ where: { id }, data: { onlineUntil: daysAgo(days) } });
    return seen();
  });
}

describe("an enrolment token", () => {
  /** A hosted worker and its agent, in the owner's workspace. */
  async function enrol(enrolment: Api, owner: Developer, name: string) {
    const { workerToken, agentToken } = (await enrolment.post<Enrolment>("/enrolments", { name })).body;
    const worker = new ProtocolWorker(new Api(app.url, workerToken), name);
    await worker.register();
    return new Developer(owner.email, owner.cwd, new Api(app.url, agentToken), owner.reviewer, worker);
  }

  async function fleet(policy?) {
    const owner = await addDeveloper(app.url, policy);
    const enrolment = await apiAs(app.url, "enrolment", owner.email);
    const [one, two] = await Promise.all([enrol(enrolment, owner, "one"), enrol(enrolment, owner, "two")]);
    return { owner, enrolment, one, two };
  }

  test("reads no history, and its agents read only their own", async () => {
    const { owner, enrolment, one, two } = await fleet();
    const [owners, first] = [await owner.run(), await one.run()];
    await two.run();
    expect((await enrolment.get("/commands")).status).toBe(403);
    expect((await decide(enrolment, first, "commit")).status).toBe(403);
    expect((await enrolment.get<Status>("/status")).body.workers).toEqual([]);
    expect((await one.agent.get<CommandList>("/commands")).body.commands).toMatchObject([{ id: first.id }]);
    for (const { id } of [owners, first]) expect((await two.agent.get(`/commands/${id}`)).status).toBe(404);
    for (const api of [one.agent, one.worker.api])
      expect((await api.post("/enrolments", { name: "x" })).status).toBe(403);
  });

  test("starts workers that serve only their own agent, and those who may name them", async () => {
    const { owner, one, two } = await fleet();
    const admin = await callerAs("admin");
    const stranger = await apiAs(app.url, "agent", (await addPerson("reviewer")).email);
    const asStranger = async (worker?: string) =>
      (await stranger.post("/commands", { command: "ls", cwd: "/w", worker })).status;
    expect((await one.submit({ worker: "two" })).status).toBe(503);
    expect((await one.submit({ worker: "machine" })).status).toBe(503);
    expect((await owner.start({ machine: "one", command: "unnamed" })).command).toBe("unnamed");
    await owner.submit({ worker: "two", command: "named" });
    expect((await two.worker.nextRun()).command).toBe("named");

    expect(await asStranger("one")).toBe(503);
    await setWorkerShared(admin, (await workerOf(one)).id, true);
    expect([await asStranger(), (await two.submit({ worker: "one" })).status, await asStranger("one")]).toEqual([
      503, 503, 200,
    ]);
  });

  test("its agents' commands count as its owner's, who may be barred from approving them", async () => {
    const { owner, one } = await fleet({ ...HOLD_ALL, forbidSelfApproval: true });
    expect((await decide(owner.reviewer, await one.run(), "commit")).body.code).toBe("self-approval");
  });

  test("a worker that leaves ends its holds and its tokens, keeps its history, and hands no session on", async () => {
    // Another person's shared worker has the same name.
    const { owner, one } = await fleet(HOLD_ALL);
    const { id } = await workerOf(one);
    await owner.submit({ worker: "one", session: "s" });
    const run = await one.worker.nextRun();
    await one.worker.finish(run);
    expect((await owner.worker.api.post("/worker/leave")).status).toBe(409);
    expect((await one.worker.api.post("/worker/leave")).body).toEqual({ ended: 1 });

    expect([await statusOf(one.agent), await statusOf(one.worker.api)]).toEqual([401, 401]);
    expect((await listWorkers()).map((worker) => worker.id)).not.toContain(id);
    expect(await owner.read(run.id)).toMatchObject({ state: "failed", reason: expect.stringContaining("one left") });
    expect((await owner.submit({ session: "s" })).body.detail).toContain("This session's worker, one, has left");
    expect((await listTokens()).map(({ name }) => name)).not.toContain("one");
  });

  test("a silent worker leaves the list and can return for a week, or for as long as it has a hold", async () => {
    const { one, two } = await fleet(HOLD_ALL);
    await two.run();
    const [idle, holding] = [await workerOf(one), await workerOf(two)];
    const isListed = async ({ id }) => (await listWorkers()).some((worker) => worker.id === id);
    await db.token.updateMany({
      where: { id: { in: [idle.tokenId, holding.tokenId] } },
      data: { createdAt: daysAgo(9) },
    });
    await whileSilent(idle.id, 6, async () => !(await isListed(idle)));
    await sweepFleet();
    await one.worker.poll();
    expect(await isListed(idle)).toBe(true);

    await whileSilent(idle.id, 8, async () => {
      await whileSilent(holding.id, 8, () => sweepFleet().then(() => true));
      return (await statusOf(one.agent)) === 401;
    });
    expect([await isListed(holding), await statusOf(two.agent)]).toEqual([true, 200]);
  });

  test("when replaced leaves its workers running, and when revoked ends them, as its warning says", async () => {
    const { enrolment, one, two } = await fleet(HOLD_ALL);
    await one.run();
    const id = await idOf(enrolment);
    expect(await statusOf(new Api(app.url, await replaceToken(id)))).toBe(200);
    expect([await statusOf(enrolment), await statusOf(one.agent)]).toEqual([401, 200]);
    const stakes = (await readStakes()).get(id);
    expect(stakes && describeStakes(stakes)).toContain("It stops the workers on one and two. It ends 1 held command,");
    await revokeToken(id);
    for (const api of [one.agent, two.worker.api]) expect(await statusOf(api)).toBe(401);
  });
});

describe("replacing a worker's token", () => {
  test("keeps its holds, and the old secret works until the new one is used", async () => {
    const dev = await addDeveloper(app.url, HOLD_ALL);
    const [held, id] = [await dev.run(), await idOf(dev.worker.api)];
    const unused = await replaceToken(id);
    const restarted = new ProtocolWorker(new Api(app.url, await replaceToken(id)));
    expect([await dev.worker.poll(), await statusOf(new Api(app.url, unused))]).toEqual([[], 401]);
    await restarted.register();
    expect(await statusOf(dev.worker.api)).toBe(401);
    await decide(dev.reviewer, held, "commit");
    expect(await restarted.poll()).toMatchObject([{ kind: "commit", id: held.id }]);
  });

  test("ends the old secret after a day, even if the new one is never used", async () => {
    const api = await apiAs(app.url, "worker");
    const id = await idOf(api);
    await replaceToken(id);
    await db.token.update({ where: { id }, data: { replacedUntil: new Date() } });
    expect(await statusOf(api)).toBe(401);
  });

  test("gives no admin another person's secret, or a second vote", async () => {
    const admin = await callerAs("admin", (await addPerson("admin")).email);
    for (const api of [(await addDeveloper(app.url)).agent, await apiAs(app.url, "reviewer")]) {
      await expect(replaceToken(await idOf(api), admin)).rejects.toThrow("Only its owner");
    }
  });

  test("with a new token keeps the worker too, but only for the same owner and key", async () => {
    const [{ email }, other] = [await addPerson("reviewer"), await addPerson("reviewer")];
    const register = async (owner: string, key = "k") => {
      const { api } = new ProtocolWorker(await apiAs(app.url, "worker", owner));
      const about = { machine: "m", version: "1", runtime: "local", registries: [], sealingKey: key.repeat(43) };
      return (await api.post("/worker/register", { protocol: PROTOCOL_VERSION, ...about })).body.id;
    };
    const id = await register(email);
    await db.worker.update({ where: { id }, data: { onlineUntil: daysAgo(-1) } });
    const copy = await register(email);
    expect(copy, "a copy that runs beside it").not.toBe(id);
    await db.worker.update({ where: { id: copy }, data: { sealingKey: null } });
    await db.worker.update({ where: { id }, data: { onlineUntil: daysAgo(1) } });
    expect([await register(other.email), await register(email, "x")]).not.toContain(id);
    expect(await register(email)).toBe(id);
    await db.worker.update({ where: { id }, data: { onlineUntil: new Date(Date.now() + 1000) } });
    expect(await register(email), "a moment after it was turned away").toBe(id);
  });
});

test("only an admin sets floors, on the version that they saw, and the audit has them", async () => {
  const [admin, { version }] = [await callerAs("admin"), await readFloors()];
  await expect(setFloors(await callerAs("reviewer"), {}, version)).rejects.toThrow("needs the role admin");
  await setFloors(admin, { hide: ["~/.kube"] }, version);
  await expect(setFloors(admin, {}, version)).rejects.toThrow("changed the floors meanwhile");
  const { data } = await db.auditEvent.findFirstOrThrow({ where: { kind: "worker.floors_changed" } });
  expect(JSON.parse(data).hide).toEqual(["~/.kube"]);
});

describe("coverage", () => {
  const report = (dev: Developer, hooked?: string[], projects: string[] = []) =>
    dev.worker.api.post("/worker/coverage", {
      projects,
      agents: hooked ? [{ name: "claude", title: "<!channel>", hooked }] : [],
    });
  const events = async (workerId: string) =>
    (
      await db.auditEvent.findMany({
        where: { data: { contains: workerId }, kind: { contains: "coverage" } },
        orderBy: { seq: "asc" },
      })
    ).map(({ kind }) => kind);
  const lossOf = (workerId: string) =>
    until("the webhook is told", () => posted.find(({ caper }) => caper.workerId === workerId));

  test("a lost hook is shown, audited and sent to the webhook once, also when the agent's settings are deleted", async () => {
    const dev = await addDeveloper(app.url);
    const { id } = await workerOf(dev);
    for (const hooked of [[], [""], undefined, [], []]) await report(dev, hooked);
    const [first] = (await readCoverage()).machines;
    expect(first).toMatchObject({ id, agents: [{ name: "claude", missing: [""], missingSince: expect.any(Date) }] });
    const { text, caper } = await lossOf(id);
    expect(caper).toMatchObject({
      event: "coverage.lost",
      cause: "hook_missing",
      agents: ["claude"],
      machine: "machine",
    });
    expect(text).not.toContain("<!channel>");
    await report(dev, [""]);
    expect(await events(id)).toEqual(["worker.coverage_lost", "worker.coverage_restored"]);
  });

  test("a dismissed loss in one project stays dismissed, until the hook has been back there", async () => {
    const dev = await addDeveloper(app.url);
    const { id } = await workerOf(dev);
    await report(dev, [""], ["/p"]);
    await dismissLoss(await callerAs("admin"), id, "claude");
    for (const projects of [["/p"], [], ["/p"]]) await report(dev, [""], projects);
    expect(await events(id)).toEqual(["worker.coverage_lost", "worker.coverage_dismissed"]);
    for (const hooked of [["", "/p"], [""]]) await report(dev, hooked, ["/p"]);
    expect((await events(id)).slice(2)).toEqual(["worker.coverage_lost"]);
  });

  test("a machine that stops reporting is a loss too", async () => {
    const [silent, revoked] = [await addDeveloper(app.url), await addDeveloper(app.url)];
    for (const dev of [silent, revoked]) await report(dev, [""]);
    const [one, other] = [await workerOf(silent), await workerOf(revoked)];
    await db.token.update({ where: { id: other.tokenId }, data: { revokedAt: daysAgo(1) } });
    await whileSilent(one.id, 8, () => sweepFleet().then(async () => (await events(one.id)).length > 0));
    await sweepFleet();
    expect([(await lossOf(one.id)).caper.cause, (await lossOf(other.id)).caper.cause]).toEqual([
      "worker_silent",
      "token_revoked",
    ]);
    expect([...(await events(one.id)), ...(await events(other.id))]).toHaveLength(2);
    expect((await readCoverage()).unwatched.map(({ email }) => email)).toContain(revoked.email);
  });
});
