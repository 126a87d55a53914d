import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { THOROUGH } from "@/tests/support/thorough";
import { until } from "@/tests/support/until";
import { folderInMemory, MAIN_SETUPS, read, SETUPS, startRig } from "./rig";
import { readTree } from "./tree";

const FILES = `mkdir folder; for name in changed rewritten gone old folder/inner ~/outside/log; do echo one > $name; done
  seq 5000 > patched; touch -d @1 ./* folder/* ~/outside/*`;
/** One step of each kind, in each phase, in the workspace and outside it. */
const COMMAND = `echo two | tee -a changed ~/outside/log > ~/outside/new; echo 2 > rewritten; rm gone
  for at in 1 20000; do echo patch | dd of=patched bs=1 seek=$at conv=notrunc status=none; done
  mv folder moved; chmod 700 moved; mv old renamed; ln renamed linked
  touch -d @2 changed rewritten patched ~/outside/*`;
const IN_PLACE = ["changed", "rewritten", "patched"];

function fixture(rig) {
  const [project, outside] = [rig.workspace(), join(rig.userHome, "outside")];
  const inodes = () =>
    [...IN_PLACE.map((name) => join(project, name)), join(outside, "log")].map((path) => statSync(path).ino);
  let first;
  function reset() {
    rig.native(`rm -rf ./* ~/outside; mkdir ~/outside; ${FILES}`, project);
    first = inodes();
  }
  /** An open handle sees a change only if the file is still the same one. */
  const state = () => ({
    project: readTree(project),
    outside: readTree(outside),
    sameFiles: `${inodes()}` === `${first}`,
  });
  reset();
  const before = state();
  rig.native(COMMAND, project);
  return { project, reset, state, before, after: state() };
}

/** Each step restarts a supervisor, so the setups take odd and even steps in turn. */
function turnsOf({ runtime, user }) {
  return THOROUGH ? { first: 0, stride: 1 } : { first: runtime === "local" && user === "user" ? 1 : 0, stride: 2 };
}

/** Injects the fault at each checkpoint in turn, until one is past the end. */
async function atEachStep(rig, kind, attempt) {
  const { first, stride } = turnsOf(rig.setup);
  for (let after = first; ; after += stride) {
    const started = rig.supervisorsStarted;
    const failed = (await attempt({ kind, after })).kind === "failed";
    if (!failed && rig.supervisorsStarted === started) return after;
  }
}

async function survivesCommitFaults(rig, kind) {
  const { project, reset, state, before, after } = fixture(rig);
  const steps = await atEachStep(rig, kind, async (fault) => {
    reset();
    const staged = await rig.stage(COMMAND, project);
    const outcome = await rig.call("commit", staged.id, staged.hash, fault);
    expect(outcome.kind).toMatch(kind === "crash" ? /^committed$/ : /^(committed|failed)$/);
    expect(state(), `after a fault at step ${fault.after}`).toEqual(outcome.kind === "committed" ? after : before);
    // What a full disk has stopped can be tried again.
    expect([await rig.commit(staged), state()]).toEqual([{ kind: "committed" }, after]);
    return outcome;
  });
  expect(steps).toBeGreaterThan(25);
}

describe.each(MAIN_SETUPS)("$runtime as $user", (setup) => {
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
    const { project, reset, state, after } = fixture(rig);
    reset();
    const staged = await rig.stage(COMMAND, project);
    await rig.crashIn(staged, 8);
    expect(state()).not.toEqual(after);
    await rig.start();
    expect(state()).toEqual(after);
    expect(await rig.commit(staged)).toEqual({ kind: "committed" });
  });

  test.each([
    ["in place", "echo two | tee a b > c", 8],
    ["by replacing them", "sed -i s/one/two/ a b c", 6],
  ])("an edit made while a commit was cut short wins, and the files changed %s go back", async (_, command, step) => {
    const project = rig.workspace({ a: "one\n", b: "one\n", c: "one\n" });
    const staged = await rig.stage(command, project);
    await rig.crashIn(staged, step);
    expect(read(project, "a")).toBe("two\n");
    const untouched = ["a", "b", "c"].find((name) => read(project, name) === "one\n");
    rig.native(`echo mine > ${untouched}`, project);
    await rig.start();
    expect(await rig.commit(staged)).toEqual({ kind: "conflict", paths: [join(project, untouched)] });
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
      const failure = expect(running).rejects.toThrow(/supervisor ended|was lost/);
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
      const { project, reset, state, before, after } = fixture(rig);
      await atEachStep(rig, kind, async (fault) => {
        reset();
        const outcome = await rig.undo(await rig.run(COMMAND, project), fault);
        expect(state(), `after a fault at step ${fault.after}`).toEqual(outcome.kind === "undone" ? before : after);
        return outcome;
      });
    },
    240_000,
  );
});
