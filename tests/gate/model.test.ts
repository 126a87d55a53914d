import { beforeAll, expect, test } from "vitest";
import { startCaper, type TestCaper } from "@/tests/support/caper";
import { type Model, startModel } from "@/tests/support/model";
import { makeWorkspace } from "@/tests/support/workspace";
import { standInDns } from "./support/dns";
import { networkEvents } from "./support/gated-caper";
import { startHttp, startUpstreamProxy } from "./support/servers";

let caper: TestCaper;
let model: Model;
/** The scores of the model's next answers, and 0 after them. */
const scores: number[] = [];

beforeAll(async () => {
  model = await startModel(() => ({ content: { reason: "Scripted.", evidence: [], score: scores.shift() ?? 0 } }));
  caper = await startCaper({ env: { ...model.env, ...standInDns().env, ...(await startUpstreamProxy()).env } });
});

async function fetchScored(score: number, host = "api.outside.test") {
  const server = await startHttp();
  scores.splice(0, scores.length, score);
  model.requests.length = 0;
  const cwd = makeWorkspace({ files: { "sync.sh": `#!/bin/sh\ncurl -s http://${host}:${server.port}/orders\n` } }).path;
  return { server, command: await caper.run("./sync.sh", { cwd }) };
}

test("the model sees the request and its process, and a low score lets it through", async () => {
  const { server, command } = await fetchScored(5);
  expect(command).toMatchObject({ state: "committed", stdout: "hello\n" });
  expect(JSON.stringify(model.requests[0]?.body.messages.at(-1))).toMatch(
    new RegExp(`(?=.*GET)(?=.*api.outside.test:${server.port}/orders)(?=.*curl)`),
  );
  expect(await networkEvents(caper, command)).toEqual(["network.assessed", "network.allowed"]);
});

test("a high score denies the connection, and the agent is told", async () => {
  const { server, command } = await fetchScored(95);
  expect(command.notes.join()).toContain("The approver refused it");
  expect(server.connections()).toBe(0);
});

test.each([
  ["a borderline score", 60, undefined],
  ["the worker's machine, whatever the score,", 0, "host.caper.internal"],
])("%s goes to a person", async (_, score, host) => {
  const { server, command } = await fetchScored(score, host);
  expect(command).toMatchObject({ state: "held", hold: "connection" });
  await caper.decide(command, "rollback");
  expect(server.connections()).toBe(0);
});
