import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { onCleanUp } from "@/tests/support/cleanup";
import { until } from "@/tests/support/until";
import { folderInMemory, IS_ROOT, read, SETUPS, startRig } from "./rig";
import { readTree } from "./tree";

const FILES =
  "mkdir folder; for name in changed gone folder/inner; do echo one > $name; done; touch -d @1 changed gone folder/*";
/** One step of each kind, in each phase. */
const COMMAND = "echo two >> changed; touch -d @2 changed; rm gone; mv folder moved; chmod 700 moved";

function fixture(rig) {
  const project = rig.workspace();
  const reset = () => rig.native(`rm -rf ./*; ${FILES}`, project);
  reset();
  const before = readTree(project);
  rig.native(COMMAND, project);
  return { project, reset, before, after: readTree(project) };
}

/** Injects the fault at each checkpoint in turn, until one is past the end. */
async function atEachStep(rig, kind, attempt) {
  for (let after = 0; ; after++) {
    const started = rig.supervisorsStarted;
    const failed = (await attempt({ kind, after })).kind === "failed";
    if (!failed && rig.supervisorsStarted === started) return after;
  }
}

async function survivesCommitFaults(rig, kind) {
  const { project, reset, before, after } = fixture(rig);
  const steps = await atEachStep(rig, kind, async (fault) => {
    reset();
    const outcome = await rig.commit(await rig.stage(COMMAND, project), fault);
    expect(outcome.kind).toMatch(kind === "crash" ? /^committed$/ : /^(committed|failed)$/);
    expect(readTree(project), `after a fault at step ${fault.after}`).toEqual(
      outcome.kind === "committed" ? after : before,
    );
    return outcome;
  });
  expect(steps).toBeGreaterThan(8);
}

describe.each(SETUPS)("$runtime as $user", (setup) => {
  let rig;
  beforeAll(async () => {
    rig = await startRig(setup);
  });

  test.each(["crash", "full-disk"])(
    "a %s at any step of a commit leaves the workspace wholly before or after",
    (kind) => survivesCommitFaults(rig, kind),
    240_000,
  );

  test("a full disk after thousands of new files were put in place takes them all back", async () => {
    const project = rig.workspace({ old: "one\n" });
    const before = readTree(project);
    const staged = await rig.stage("mkdir many; seq 1500 | split -l 1 -a 4 -d - many/; touch next", project);
    // Four checkpoints come before the first step.
    expect(await rig.commit(staged, { kind: "full-disk", after: 5 })).toMatchObject({ kind: "failed" });
    expect(readTree(project)).toEqual(before);
  });

  test("after a crash in a commit and kill -9 of the worker, the next worker finishes it", async () => {
    const { project, reset, after } = fixture(rig);
    reset();
    const staged = await rig.stage(COMMAND, project);
    await rig.crashIn(staged, 6);
    expect(readTree(project)).not.toEqual(after);
    await rig.start();
    expect(readTree(project)).toEqual(after);
    expect(await rig.commit(staged)).toEqual({ kind: "committed" });
  });

  test("an edit made while a commit was cut short wins, and the rest goes back", async () => {
    const project = rig.workspace({ a: "one\n", b: "one\n", c: "one\n" });
    const staged = await rig.stage("echo two | tee a b > c", project);
    await rig.crashIn(staged, 6);
    const untouched = ["a", "b", "c"].find((name) => read(project, name) === "one\n");
    rig.native(`echo mine > ${untouched}`, project);
    await rig.start();
    expect(await rig.commit(staged)).toMatchObject({ kind: "conflict" });
    expect(["a", "b", "c"].map((name) => read(project, name))).toEqual(
      ["a", "b", "c"].map((name) => (name === untouched ? "mine\n" : "one\n")),
    );
  });

  test("a held command can be committed after kill -9 of its supervisor and its worker", async () => {
    const project = rig.workspace();
    const staged = await rig.stage("echo run >> counter", project);
    await rig.call("flush", staged.id);
    await rig.channel.call("killSupervisor", staged.id);
    await rig.stop("SIGKILL");
    await rig.start();
    expect([await rig.commit(staged), read(project, "counter")]).toEqual([{ kind: "committed" }, "run\n"]);
  });

  test("kill -9 of a supervisor or a worker ends the command, and leaves no process, mount or layer", async () => {
    const project = rig.workspace();
    for (const kill of [
      (id) => rig.channel.call("killSupervisor", id),
      () => rig.stop("SIGKILL").then(() => rig.start()),
    ]) {
      const id = randomUUID();
      const running = rig.stage(`touch made; echo started; exec -a ${id} sleep 600`, project, { id, background: true });
      const failure = expect(running).rejects.toThrow();
      const isRunning = () => execFileSync("ps", ["-eo", "args"], { encoding: "utf8" }).includes(id);
      await until("the command runs", () => rig.progress.get(id)?.stdout && isRunning());
      await kill(id);
      await failure;
      await until("its processes are gone", () => !isRunning());
      await rig.rollBack({ id });
      const sandboxes = join(rig.home, "worker/sandboxes");
      expect(
        readdirSync(sandboxes).flatMap((key) => readdirSync(join(sandboxes, key, "state/commands"))),
      ).not.toContain(id);
    }
    expect([readdirSync(project), read("/proc/self/mountinfo").includes(rig.home)]).toEqual([[], false]);
    await rig.run("true", project);
  });
});

describe.each(SETUPS.filter(({ runtime }) => runtime === "local"))("the commit engine as $user", (setup) => {
  test.each(["crash", "full-disk"])(
    "a %s at any step of a commit across file systems leaves nothing between",
    async (kind) => {
      await survivesCommitFaults(await startRig(setup, { home: folderInMemory() }), kind);
    },
    240_000,
  );

  test.each(["crash", "full-disk"])(
    "a %s at any step of an undo leaves the workspace wholly before or after",
    async (kind) => {
      const rig = await startRig(setup);
      const { project, reset, before, after } = fixture(rig);
      await atEachStep(rig, kind, async (fault) => {
        reset();
        const outcome = await rig.undo(await rig.run(COMMAND, project), fault);
        expect(readTree(project), `after a fault at step ${fault.after}`).toEqual(
          outcome.kind === "undone" ? before : after,
        );
        return outcome;
      });
    },
    240_000,
  );
});

// Only root can make a small file system to fill.
describe.each(IS_ROOT ? SETUPS : [])("$runtime as $user on a disk that is really full", (setup) => {
  test("the commit changes nothing, and the next command works", async () => {
    const rig = await startRig(setup);
    const small = rig.workspace();
    execFileSync("mount", ["-t", "tmpfs", "-o", `size=1m,mode=755,uid=${rig.uid},gid=${rig.uid}`, "tmpfs", small]);
    onCleanUp(() => execFileSync("umount", ["--lazy", small]));
    rig.write(small, { kept: "one\n" });
    const before = readTree(small);
    const staged = await rig.stage("echo two >> kept; head -c 3000000 /dev/urandom > large", small);
    expect(await rig.commit(staged)).toMatchObject({
      kind: "failed",
      message: expect.stringContaining("No space left"),
    });
    expect(readTree(small)).toEqual(before);
    await rig.run("echo two >> kept", small);
    expect(read(small, "kept")).toBe("one\ntwo\n");
  });
});
