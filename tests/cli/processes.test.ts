import { once } from "node:events";
import { expect, test } from "vitest";
import { freePort, portError } from "@/lib/machine/ports";
import { isAlive, processIdentity, signalIfAlive } from "@/lib/machine/processes";
import { startProcess } from "../support/process";

/** Its memory takes its last thread a while to give back, and its port is closed only after that. */
const SERVER = `globalThis.ballast = Array.from({ length: 2000 }, () => Buffer.alloc(100_000, 1));
  require("node:net").createServer().listen(process.argv[1], "127.0.0.1", () => console.log("listening"));`;

test("a process that is no longer alive has let go of its port", { repeats: 4 }, async () => {
  const port = await freePort();
  const { child } = startProcess(process.execPath, ["-e", SERVER, String(port)]);
  await once(child.stdout ?? child, "data");
  const identity = processIdentity(child.pid ?? 0) ?? "";
  signalIfAlive(identity, "SIGKILL");
  // Without yielding, so that the process stays a zombie.
  while (isAlive(identity));
  expect(await portError(port)).toBeUndefined();
});

test("a signal never reaches a later process with the same id", async () => {
  const { child, done } = startProcess("cat", []);
  signalIfAlive(`${child.pid} 0 an-earlier-boot`, "SIGKILL");
  child.stdin?.end("still here");
  expect(await done).toMatchObject({ code: 0, stdout: "still here" });
});
