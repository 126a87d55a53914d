import { beforeAll, expect, test } from "vitest";
import { startCaper, type TestCaper } from "@/tests/support/caper";
import { setPolicy } from "@/tests/support/policy";
import { until } from "@/tests/support/until";
import { makeWorkspace } from "@/tests/support/workspace";
import { makeIdentity } from "./support/authority";
import { allowing, reportOf } from "./support/gated-caper";
import { startHttp } from "./support/servers";

const identity = makeIdentity();
let caper: TestCaper;

beforeAll(async () => {
  caper = await startCaper({ env: { NODE_EXTRA_CA_CERTS: identity.authority } });
});

async function holdUpload() {
  const server = await startHttp();
  const held = await caper.run(`curl -s -d order ${server.url}`, { cwd: makeWorkspace().path });
  expect(held).toMatchObject({ state: "held", hold: "connection" });
  return { server, held };
}

test("a live hold outlasts a restart of the app, and its request then arrives once", async () => {
  const { server, held } = await holdUpload();
  await caper.kill("app");
  expect(await caper.decide(held, "commit")).toMatchObject({ state: "committed", stdout: "hello\n" });
  expect(server.requests).toHaveLength(1);
});

test("cancelling a command that waits for a connection sends nothing", async () => {
  const { server, held } = await holdUpload();
  expect(await (await caper.client()).cancel(held.id)).toMatchObject({ state: "rolled_back" });
  expect(server.connections()).toBe(0);
});

test("a live hold ends with its worker, and nothing is sent", async () => {
  const { server, held } = await holdUpload();
  await caper.kill("worker");
  expect(await (await caper.client()).wait(held.id)).toMatchObject({ state: "failed" });
  expect(server.connections()).toBe(0);
});

test("a write on an HTTPS connection that is open for reading is not sent when the worker dies", async () => {
  const server = await startHttp(undefined, identity);
  const cwd = makeWorkspace().path;
  const networkRules = allowing(server).networkRules.map((rule) => ({ ...rule, access: "read" }));
  await setPolicy(caper, { networkRules }, cwd);
  const held = await caper.run(`curl -s ${server.url}/list --next -d order ${server.url}/orders`, { cwd });
  expect(held).toMatchObject({ state: "held", hold: "connection" });
  expect(server.connections()).toBe(1);
  await caper.kill("worker");
  expect(await (await caper.client()).wait(held.id)).toMatchObject({ state: "failed" });
  expect(server.requests.map(({ url }) => url)).toEqual(["/list"]);
});

test("a request that its client gave up on is not sent along with the retry", async () => {
  const [server, signal] = [await startHttp(), await startHttp()];
  const cwd = makeWorkspace().path;
  await setPolicy(caper, allowing(signal), cwd);
  const command = `curl -s -m 1 -d first ${server.url}; curl -s ${signal.url}; curl -s -d retry ${server.url}`;
  const held = await caper.run(command, { cwd });
  await until("the first request has timed out", () => signal.requests.length);
  expect(await caper.decide(held, "commit")).toMatchObject({ state: "committed" });
  expect(server.requests.map(({ body }) => String(body))).toEqual(["retry"]);
});

test("many connections at once, by every way in, are each carried and listed", async () => {
  const server = await startHttp();
  const cwd = makeWorkspace().path;
  const ways = `'' -p --noproxy\\ host.caper.internal --socks5-hostname\\ 127.0.0.1:$CAPER_GATE_PORT`;
  const held = await caper.run(
    `for way in ${ways}; do for i in {1..15}; do curl -s $way ${server.url} & done; done; wait`,
    { cwd },
  );
  const done = await caper.decide(held, "commit");
  expect(done).toMatchObject({ state: "committed", stdout: "hello\n".repeat(60) });
  expect((await reportOf(caper, done)).network.map(({ outcome }) => outcome)).toEqual(Array(60).fill("allowed"));
});

test("a background job is held for a connection, and goes on once it is allowed", async () => {
  const server = await startHttp();
  const client = await caper.client();
  const job = await client.run(`echo started; curl -s ${server.url}; sleep 600`, {
    cwd: makeWorkspace().path,
    background: true,
  });
  const { reportHash } = await client.wait(job.id, { untilHeld: true });
  await (await caper.client("reviewer")).decide(job.id, { verdict: "commit", reportHash });
  await until("the job prints the answer", async () => (await client.get(job.id)).stdout?.includes("hello"));
  expect(await client.stop(job.id)).toMatchObject({ state: "committed", stdout: "started\nhello\n" });
});
