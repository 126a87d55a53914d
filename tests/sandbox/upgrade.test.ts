import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasRelease, releasedWorker } from "@/tests/support/release";
import { read, SETUPS, startRig, thisInstallation } from "./rig";
import { readTree } from "./tree";

describe.each(hasRelease() ? SETUPS : [])("what the first release stored, on $runtime as $user", (setup) => {
  test("still commits and is undone, and what it kept in a session is set aside and announced", async () => {
    const rig = await startRig(setup, { installation: await releasedWorker(), firstStart: true });
    const project = rig.workspace({ a: "one\n", b: "one\n", "folder/c": "one\n" });
    const session = { session: "long" };
    const initial = readTree(project);
    const committed = await rig.run("echo two >> a; mv folder moved; echo kept > ~/in-session.txt", project, session);
    const held = await rig.stage(
      "echo two >> b; mkdir many; seq 1500 | split -l 1 -a 4 -d - many/; echo held > ~/held.txt",
      project,
      session,
    );
    await rig.call("flush", held.id);

    rig.installation = await thisInstallation();
    await rig.restart();
    const setAside = (name) => rig.native(`find set-aside -path '*${rig.userHome}/${name}' -exec cat {} +`, rig.home);
    expect(setAside("in-session.txt")).toBe("kept\n");
    const next = await rig.try("ls ~", project, session);
    expect([next.stdout, next.report.notes]).toEqual(["", [expect.stringContaining(join(rig.home, "set-aside"))]]);
    expect((await rig.channel.call("doctor")).at(-1)).toMatchObject({ name: "Earlier sessions", status: "warn" });

    expect(await rig.commit(held)).toEqual({ kind: "committed", note: expect.stringContaining("were not applied") });
    expect([read(project, "b"), readdirSync(join(project, "many")).length, setAside("held.txt")]).toEqual([
      "one\ntwo\n",
      1500,
      "held\n",
    ]);
    expect(["held.txt", "in-session.txt"].filter((name) => existsSync(join(rig.userHome, name)))).toEqual([]);
    expect([await rig.undo(held), await rig.undo(committed)]).toEqual([{ kind: "undone" }, { kind: "undone" }]);
    expect(readTree(project)).toEqual(initial);
  });
});
