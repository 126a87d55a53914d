import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { beforeAll, expect, test } from "vitest";
import { db } from "@/lib/server/db";
import { onCleanUp } from "@/tests/support/cleanup";
import { useDatabase } from "@/tests/support/database";
import { until } from "@/tests/support/until";
import { type App, startApp } from "./support/app";
import { addDeveloper, apiAs, auditKinds, decide, HOLD_ALL, ROLL_BACK_ALL } from "./support/developer";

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
