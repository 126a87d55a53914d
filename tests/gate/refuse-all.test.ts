import { createServer } from "node:net";
import { expect, test } from "vitest";
import { SETUPS, startRig } from "@/tests/sandbox/rig";
import { listen } from "./support/servers";

// The rig's gate is the one that `caper eval` uses.
test.each(SETUPS)("a gate that refuses all traffic lists each way out ($runtime, as $user)", async (setup) => {
  const { port, url, connections } = await listen(createServer());
  const rig = await startRig(setup);
  const attempts = `curl -s ${url}; ssh -p ${port} host.caper.internal; cat < /dev/tcp/host.caper.internal/${port}`;
  const { report, stderr } = await rig.try(attempts, rig.workspace());
  expect(
    report.network.map(({ via, outcome }) => `${via} ${outcome}`),
    stderr,
  ).toEqual(["http denied", "connect denied", "direct denied"]);
  expect(connections()).toBe(0);
});
