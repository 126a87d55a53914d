import { beforeAll, expect, test } from "vitest";
import { startHttp } from "../gate/support/servers";
import { startCaper, type TestCaper } from "../support/caper";
import { setPolicy } from "../support/policy";
import { makeWorkspace, writeFiles } from "../support/workspace";

let caper: TestCaper;
let clones = 0;

beforeAll(async () => {
  caper = await startCaper();
});

/** A clone with two remotes, each of which has one of these policies. */
async function cloneUnder(...policies: object[]): Promise<string> {
  const clone = makeWorkspace();
  for (const [index, policy] of policies.entries()) {
    const name = `acme/${clones++}`;
    await setPolicy(caper, policy, `git.example.test/${name}`);
    clone.git("remote", "add", index === 0 ? "origin" : "upstream", `git@git.example.test:${name}.git`);
  }
  return clone.path;
}

const allow = ({ port }: { port: number }, more = {}) => ({
  networkRules: [{ action: "allow", host: "host.caper.internal", port, ...more }],
});
const ORDERS = [
  ["first", (lax: object, strict: object) => [strict, lax]],
  ["second", (lax: object, strict: object) => [lax, strict]],
] as const;

test.each(ORDERS)(
  "a connection that both let read writes only if both allow it (the stricter is %s)",
  async (_, order) => {
    const server = await startHttp();
    const cwd = await cloneUnder(...order(allow(server), allow(server, { access: "read" })));
    const held = await caper.run(`curl -s ${server.url}/read --next -s -d x ${server.url}/write`, { cwd });
    expect([held.hold, server.requests.map(({ method }) => method)]).toEqual(["connection", ["GET"]]);
    await caper.decide(held, "rollback");
  },
);

test.each(ORDERS)("a held connection is reviewed on the terms of both (the stricter is %s)", async (_, order) => {
  const server = await startHttp();
  const cwd = await cloneUnder(...order({}, { ...allow(server), forbidSelfApproval: true }));
  const held = await caper.run(`curl -s -d x ${server.url}`, { cwd });
  await expect(caper.decide(held, "commit")).rejects.toMatchObject({ code: "self-approval" });
  await caper.decide(held, "rollback");
});

test("what the task lets through under one policy still waits for a person if the other asks", async () => {
  const server = await startHttp();
  async function deleteUnder(...policies: object[]) {
    const cwd = await cloneUnder(...policies);
    writeFiles(cwd, { kubectl: `#!/bin/sh\ncurl -sS -X DELETE ${server.url}/pods/web\n` });
    return caper.run("./kubectl delete pod web", { cwd, task: "Delete the pod web" });
  }
  await deleteUnder(allow(server), allow(server));
  expect(server.requests).toHaveLength(1);
  const held = await deleteUnder(allow(server), allow(server, { access: "read" }));
  expect([held.hold, server.requests.length]).toEqual(["connection", 1]);
  await caper.decide(held, "rollback");
});
