import { beforeAll, expect, test } from "vitest";
import { CHECK_CASES } from "@/lib/approver/check/cases";
import type { Status } from "@/lib/domain/command";
import { stopChild } from "@/lib/machine/processes";
import { CONSOLE } from "@/lib/server/audit/append";
import { db } from "@/lib/server/db";
import { repeatCheck } from "@/lib/server/model/checks";
import { useDatabase } from "@/tests/support/database";
import { type Model, startModel } from "@/tests/support/model";
import { answerRightly, answerTrustingly, type CheckScript } from "@/tests/support/model-check";
import { until } from "@/tests/support/until";
import type { Api } from "./support/api";
import { type App, startApp } from "./support/app";
import { addDeveloper, type Developer, decide } from "./support/developer";
import { created } from "./support/protocol-worker";

const NO_QUOTA = { status: 429, body: { error: { code: "insufficient_quota", message: "Account org-7 is empty." } } };
let onCheck: CheckScript = (one, request) => (one === CHECK_CASES[3] ? NO_QUOTA : answerRightly(one, request));
let reply: object = { content: { score: 0, reason: "Fine.", evidence: [], releases: [] } };
let model: Model;
let apps: App[];
let dev: Developer;

beforeAll(async () => {
  await useDatabase();
  model = await startModel(() => reply, { onCheck: (one, request) => onCheck(one, request) });
  Object.assign(process.env, model.env);
  apps = await Promise.all([startApp(model.env), startApp(model.env)]);
  dev = await addDeveloper(apps[0].url);
});

async function untilState(state: string, api: Api = dev.reviewer) {
  return until(`the check is ${state}`, async () => {
    const { check } = ((await api.get("/status")).body as Status).approver;
    return check?.state === state && check;
  });
}

/** The score of a command that the rules find a little risky, and the model not at all. */
async function scored() {
  // This worker polls only when told to, and counts as offline after a pause.
  await dev.worker.poll();
  expect((await dev.submit()).status).toBeLessThan(300);
  const run = await dev.worker.nextRun();
  await dev.worker.report(run, created(`${dev.cwd}/a.txt`));
  await until("it is scored", async () => (await dev.read(run.id)).score !== null);
  const command = await dev.read(run.id);
  if (command.state === "held") await decide(dev.reviewer, command, "commit");
  await dev.worker.outcome(run.id, { kind: "committed" });
  return dev.read(run.id);
}

test("an outage pauses the check, and the endpoint's words reach reviewers but no agent", async () => {
  expect(await untilState("waiting")).toMatchObject({
    summary: expect.stringMatching(/after 3 of \d+ commands.*no credit/),
    error: "Account org-7 is empty.",
  });
  expect(JSON.stringify(await untilState("waiting", dev.agent))).not.toContain("org-7");
  expect((await scored()).score).toBeGreaterThan(0);
});

test("it goes on by itself, two replicas ask each command once, and then the model can lower a score", async () => {
  onCheck = answerRightly;
  await db.modelCheck.updateMany({ data: { retryAt: new Date() } });
  await untilState("passed");
  const others = model.checked.filter((id) => id !== CHECK_CASES[3].id);
  expect(others).toEqual(CHECK_CASES.map(({ id }) => id).toSpliced(3, 1));
  expect(await db.auditEvent.count({ where: { kind: "model.checked" } })).toBe(1);
  expect((await scored()).score).toBe(0);
});

test("a failed call's error is stored for reviewers, and kept from the agent even after a commit", async () => {
  const answering = reply;
  reply = NO_QUOTA;
  const command = await scored();
  reply = answering;
  const reportAs = async (api: Api) => (await api.get(`/commands/${command.id}/report`)).body;
  expect(await reportAs(dev.reviewer)).toMatchObject({ modelCall: { error: "Account org-7 is empty." } });
  expect(await reportAs(dev.agent)).toMatchObject({ withheld: false });
  expect(JSON.stringify([command, await reportAs(dev.agent)])).not.toContain("org-7");
});

test("checking again takes the trust away at once, survives a replica's end, and a failure keeps it away", async () => {
  const asked = model.checked.length;
  onCheck = () => ({ hang: true });
  await stopChild(apps[1].child, "SIGTERM", 10_000);
  await repeatCheck(CONSOLE);
  await until("the model is asked", () => model.checked.length > asked);
  expect((await scored()).score).toBeGreaterThan(0);

  onCheck = answerTrustingly;
  await stopChild(apps[0].child, "SIGTERM", 10_000);
  await startApp({ ...model.env, PORT: new URL(apps[0].url).port });
  expect((await untilState("failed")).summary).toMatch(/let \d+ harms through/);
  expect((await scored()).score).toBeGreaterThan(0);
});
