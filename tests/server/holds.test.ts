import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import type { CommandObject } from "@/lib/domain/command";
import type { Grant } from "@/lib/domain/review/prompt";
import { CONSOLE } from "@/lib/server/audit/append";
import { db } from "@/lib/server/db";
import { savePolicy } from "@/lib/server/policies/save";
import { createSignInLink } from "@/lib/server/team/sign-in-link";
import { outcomeOf } from "@/sdk/outcome";
import { onCleanUp } from "@/tests/support/cleanup";
import { useDatabase } from "@/tests/support/database";
import { until } from "@/tests/support/until";
import { type App, startApp } from "./support/app";
import {
  addDeveloper,
  addPerson,
  apiAs,
  auditKinds,
  Developer,
  decide,
  HOLD_ALL,
  ROLL_BACK_ALL,
} from "./support/developer";
import { ProtocolWorker } from "./support/protocol-worker";

const FLAKY = "echo <!channel> flaky";
const deliveries: { headers: IncomingHttpHeaders; body: string }[] = [];
let app: App;

beforeAll(async () => {
  await useDatabase();
  const receiver = createServer(async (request, response) => {
    const body = await text(request);
    const isFirstTry = body.includes("flaky") && deliveries.push({ headers: request.headers, body }) === 1;
    response.writeHead(isFirstTry ? 503 : 200).end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => receiver.close().closeAllConnections());
  const CAPER_WEBHOOK_URL = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  app = await startApp({ CAPER_WEBHOOK_URL, CAPER_WEBHOOK_SECRET: "signing-secret" });
});

test("a waiting call returns when the command is held, and again when a reviewer has decided", async () => {
  const dev = await addDeveloper(app.url, HOLD_ALL);
  const submitted = dev.submit({}, 600);
  await dev.worker.finish(await dev.worker.nextRun(), { output: "done" });
  const held = (await submitted).body;
  expect(held).toMatchObject({ state: "held", hold: "report", stdout: null });
  expect((await dev.agent.get(`/commands/${held.id}?wait=600&seen=none`)).body.state).toBe("held");

  const waiting = dev.read(held.id, 600);
  expect((await decide(dev.reviewer, held, "commit", "Fine, once.")).status).toBe(200);
  const instruction = await dev.worker.next();
  expect(instruction).toEqual({ kind: "commit", id: held.id, reportHash: held.reportHash });
  await dev.worker.obey(instruction);
  expect(await waiting).toMatchObject({ state: "committed", stdout: "done", comment: "Fine, once." });
});

test("a decision about another report is refused, and the command stays held", async () => {
  const dev = await addDeveloper(app.url, HOLD_ALL);
  const held = await dev.run();
  const answer = await decide(dev.reviewer, { ...held, reportHash: "0".repeat(64) }, "commit");
  expect([answer.status, answer.body.code, (await dev.read(held.id)).state]).toEqual([409, "stale-report", "held"]);
});

test("when people decide at once, one wins and the others are told who", async () => {
  const held = await (await addDeveloper(app.url, HOLD_ALL)).run();
  const reviewers = await Promise.all([0, 1, 2, 3].map(() => apiAs(app.url, "reviewer")));
  const answers = await Promise.all(
    reviewers.map((api, index) => decide(api, held, index % 2 ? "commit" : "rollback")),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
  expect(answers.find(({ status }) => status === 409)?.body.detail).toContain("reviewer token already decided");
  expect(await db.decision.count({ where: { commandId: held.id } })).toBe(1);
});

test("a held command does not stall its session", async () => {
  const dev = await addDeveloper(app.url, HOLD_ALL);
  await dev.run({}, { session: "s" });
  expect((await dev.start({ session: "s", command: "next" })).command).toBe("next");
});

test("above the policy's score a commit needs two people, however many tokens one of them has", async () => {
  const dev = await addDeveloper(app.url, { ...HOLD_ALL, secondReviewerFrom: 0 });
  const held = await dev.run();
  expect((await decide(dev.reviewer, held, "commit")).body.state).toBe("held");
  expect((await decide(await apiAs(app.url, "reviewer", dev.email), held, "commit")).status).toBe(409);
  expect(await dev.worker.poll()).toEqual([]);
  expect((await decide(await apiAs(app.url, "reviewer"), held, "commit")).body.state).toBe("committing");
});

test("one person can roll back what needs two to commit, even after approving it", async () => {
  const dev = await addDeveloper(app.url, { ...HOLD_ALL, secondReviewerFrom: 0 });
  const held = await dev.run();
  await decide(dev.reviewer, held, "commit");
  expect((await decide(dev.reviewer, held, "rollback")).body.state).toBe("rolling_back");
});

test("policy can forbid approving one's own agent, but not rolling it back", async () => {
  const dev = await addDeveloper(app.url, { ...HOLD_ALL, forbidSelfApproval: true });
  const [first, second] = [await dev.run(), await dev.run()];
  expect(await decide(dev.reviewer, first, "commit")).toMatchObject({ status: 403, body: { code: "self-approval" } });
  expect((await decide(dev.reviewer, first, "rollback")).status).toBe(200);
  expect((await decide(await apiAs(app.url, "reviewer"), second, "commit")).status).toBe(200);
});

const TWO = { ...HOLD_ALL, secondReviewerFrom: 0 };
const setPolicy = (workspace: string, policy: object) =>
  savePolicy(CONSOLE, { workspace, yaml: JSON.stringify(policy) });

/** The agent and the worker that `caper up` starts, whose tokens nobody owns, and the admin whom it signs in. */
async function soleUser(policy: object): Promise<Developer> {
  await createSignInLink(app.url);
  const [email, cwd] = ["admin@caper.invalid", `/work/sole-${Date.now()}`];
  await setPolicy(cwd, policy);
  await db.token.updateMany({ where: { role: "worker", ownerId: null }, data: { revokedAt: new Date() } });
  const worker = new ProtocolWorker(await apiAs(app.url, "worker"));
  await worker.register();
  return new Developer(email, cwd, await apiAs(app.url, "agent"), await apiAs(app.url, "reviewer", email), worker);
}

test("the ban on approving one's own agent covers the token that caper up writes", async () => {
  const dev = await soleUser({ ...HOLD_ALL, forbidSelfApproval: true });
  const held = await dev.run();
  expect((await decide(dev.reviewer, held, "commit")).body.code).toBe("self-approval");
  expect((await decide(await apiAs(app.url, "reviewer"), held, "commit")).body.code).toBe("self-approval");
  const otherAdmin = await apiAs(app.url, "reviewer", (await addPerson("admin")).email);
  expect((await decide(otherAdmin, held, "commit")).body.state).toBe("committing");
});

test.each<[string, (dev: Developer) => Promise<unknown>]>([
  ["barred from approving their own agent", ({ cwd }) => setPolicy(cwd, { ...TWO, forbidSelfApproval: true })],
  ["disabled", ({ email }) => db.user.update({ where: { email }, data: { disabledAt: new Date() } })],
  ["made an auditor", ({ email }) => db.user.update({ where: { email }, data: { role: "auditor" } })],
])("an approval no longer counts once its giver is %s", async (_, change) => {
  const dev = await addDeveloper(app.url, TWO);
  const held = await dev.run();
  await decide(dev.reviewer, held, "commit", "Stale words.");
  await change(dev);
  expect((await decide(await apiAs(app.url, "reviewer"), held, "commit")).body.state).toBe("held");
  const last = await decide(await apiAs(app.url, "reviewer"), held, "commit");
  expect(last.body).toMatchObject({ state: "committing", comment: null });
});

test("the approval of a token that nobody owns ends with the token", async () => {
  const held = await (await addDeveloper(app.url, TWO)).run();
  await decide(await apiAs(app.url, "reviewer"), held, "commit");
  const { deciderId } = await db.decision.findFirstOrThrow({ where: { commandId: held.id } });
  await db.token.update({ where: { id: deciderId }, data: { revokedAt: new Date() } });
  expect((await decide(await apiAs(app.url, "reviewer"), held, "commit")).body.state).toBe("held");
});

test("a first approval is audited as one, and its comment reaches the agent only with the commit", async () => {
  const dev = await addDeveloper(app.url, TWO);
  const [kept, dropped, second] = [await dev.run(), await dev.run(), await apiAs(app.url, "reviewer")];
  for (const held of [kept, dropped]) await decide(dev.reviewer, held, "commit", "Looks fine.");
  expect((await decide(second, kept, "commit", "Agreed.")).body.comment).toBe("Looks fine.\nAgreed.");
  expect((await decide(second, dropped, "rollback")).body.comment).toBeNull();
  const answers = await db.auditEvent.findMany({ where: { commandId: dropped.id }, orderBy: { seq: "asc" } });
  expect(answers.slice(-2).map(({ kind, data }) => [kind, JSON.parse(data).verdict])).toEqual([
    ["command.first_approval", undefined],
    ["command.decision", "rollback"],
  ]);
});

test("a comment is given to the agent even if the reason happens to contain it", async () => {
  const dev = await addDeveloper(app.url, HOLD_ALL);
  const { body } = await decide(dev.reviewer, await dev.run(), "rollback", "back");
  expect(outcomeOf(body).messages).toContain("the reviewer says: back");
});

async function prompting(dev: Developer) {
  const { key } = (await dev.reviewer.post<{ key: string }>("/prompt-keys", { agentToken: dev.agent.token })).body;
  return {
    key,
    ask: ({ id }: CommandObject) => dev.agent.post<Grant>(`/commands/${id}/grant`, { key }),
    answer: ({ id }: CommandObject, grant: string, verdict = "commit") =>
      dev.agent.post(`/commands/${id}/answer`, { key, grant, verdict }),
  };
}

test("a grant gives its person one answer to one report, and none before they could have read it", async () => {
  const dev = await soleUser(HOLD_ALL);
  const { ask, answer } = await prompting(dev);
  const [held, other, changed] = [await dev.run(), await dev.run(), await dev.run()];
  const hasty = (await ask(held)).body.grant;
  // However slow this machine is, the question was put just now.
  await db.promptGrant.updateMany({ data: { createdAt: new Date(Date.now() + 60_000) } });
  expect([(await answer(held, hasty)).status, (await answer(held, hasty)).status]).toEqual([422, 410]);

  const [grant, outdated] = [(await ask(held)).body.grant, (await ask(changed)).body.grant];
  await db.command.update({ where: { id: changed.id }, data: { reportHash: "0".repeat(64) } });
  await sleep(1100);
  expect((await answer(changed, outdated)).body.code).toBe("stale-report");
  expect((await answer(other, grant)).status).toBe(410);
  expect((await answer(held, grant)).body.state).toBe("committing");
  const event = await db.auditEvent.findFirstOrThrow({ where: { commandId: held.id, kind: "command.decision" } });
  expect([event.actorType, event.actorName, JSON.parse(event.data).via]).toEqual(["user", "Admin", "prompt"]);
});

test("an agent's token alone makes no key or grant, and a key is good only for its person's own agent", async () => {
  const [dev, colleague] = [await addDeveloper(app.url, HOLD_ALL), await addDeveloper(app.url, HOLD_ALL)];
  const [held, theirs] = [await dev.run(), await colleague.run()];
  const { key, ask } = await prompting(dev);
  const { grant } = (await ask(held)).body;
  const refused = await Promise.all([
    dev.agent.post("/prompt-keys", { agentToken: dev.agent.token }),
    dev.reviewer.post("/prompt-keys", { agentToken: colleague.agent.token }),
    dev.reviewer.post("/prompt-keys", { agentToken: (await apiAs(app.url, "agent")).token }),
    dev.agent.post(`/commands/${held.id}/grant`, { key: dev.agent.token }),
    dev.agent.post(`/commands/${held.id}/answer`, { key: "", grant, verdict: "rollback" }),
    colleague.agent.post(`/commands/${theirs.id}/grant`, { key }),
    ask(theirs),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403, 403, 404]);

  await db.token.updateMany({
    where: { owner: { email: dev.email }, role: "reviewer" },
    data: { revokedAt: new Date() },
  });
  expect((await ask(held)).status).toBe(403);
});

test("policy holds in a prompt too: no question to someone who is barred, and a yes is one of two approvals", async () => {
  const dev = await addDeveloper(app.url, { ...TWO, forbidSelfApproval: true });
  const { ask, answer } = await prompting(dev);
  const held = await dev.run();
  expect((await ask(held)).body.code).toBe("self-approval");
  await setPolicy(dev.cwd, TWO);
  const { grant, needsSecondReviewer } = (await ask(held)).body;
  await db.promptGrant.updateMany({ data: { createdAt: new Date(0) } });
  expect([needsSecondReviewer, (await answer(held, grant)).body.state]).toEqual([true, "held"]);
  expect([(await ask(held)).status, (await decide(dev.reviewer, held, "commit")).status]).toEqual([409, 409]);
});

test("a hold that nobody answers rolls back", async () => {
  const dev = await addDeveloper(app.url, { ...HOLD_ALL, holdExpiryMinutes: 0.001 });
  const held = await dev.run();
  await dev.worker.obey(await dev.worker.next());
  expect(await dev.read(held.id)).toMatchObject({ state: "rolled_back", cause: "expired" });
  expect((await decide(dev.reviewer, held, "commit")).body.detail).toContain("expired");
  expect(await auditKinds(held.id)).toContain("command.expired");
});

test("observe-only mode commits and records what would have happened, but never commits a report with a gap", async () => {
  const dev = await addDeveloper(app.url, { ...ROLL_BACK_ALL, observeOnly: true });
  const { id, state, reason } = await dev.run();
  expect([state, reason]).toEqual(["committed", expect.stringContaining("would have been rolled back")]);
  expect(await db.assessment.findUnique({ where: { commandId: id } })).toMatchObject({
    verdict: "rollback",
    observeOnly: true,
  });

  const observed = await addDeveloper(app.url, { observeOnly: true });
  expect((await observed.run({ gaps: ["The trace overflowed."] })).state).toBe("held");
});

test("a workspace's policy covers the folders below it, and each verdict names its version", async () => {
  const dev = await addDeveloper(app.url, HOLD_ALL);
  const [below, beside] = [await dev.run({}, { cwd: `${dev.cwd}/sub` }), await dev.run({}, { cwd: `${dev.cwd}2` })];
  expect([below.state, beside.state]).toEqual(["held", "committed"]);
  const { version } = await db.policyVersion.findFirstOrThrow({ where: { workspace: dev.cwd } });
  expect((await db.assessment.findUnique({ where: { commandId: below.id } }))?.policyVersion).toBe(version);
});

test("a hold is announced by a signed webhook that is retried, and whose command Slack reads as plain text", async () => {
  const held = await (await addDeveloper(app.url, HOLD_ALL)).run({}, { command: FLAKY });
  const { headers, body } = await until("the second delivery", () => deliveries[1]);
  const signature = createHmac("sha256", "signing-secret")
    .update(`${headers["caper-timestamp"]}.${body}`)
    .digest("hex");
  expect(headers["caper-signature"]).toBe(`v1=${signature}`);
  expect(headers["caper-delivery"]).toBe(deliveries[0]?.headers["caper-delivery"]);
  const message = JSON.parse(body);
  expect(message.caper).toMatchObject({ event: "command.held", id: held.id, url: held.url });
  expect(message.text).not.toContain("<!channel>");
  expect(message.blocks).toContainEqual({
    type: "section",
    text: { type: "plain_text", text: `$ ${FLAKY}`, emoji: false },
  });
});
