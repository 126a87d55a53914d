import { randomUUID } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { until } from "@/tests/support/until";
import { pastUndo } from "@/worker/host/sessions/housekeeping";
import { MAIN_SETUPS, read, startRig } from "./rig";
import { readTree } from "./tree";

const FILES = "mkdir -p folder/inner; for name in a b folder/c folder/inner/d; do echo one > $name; done";

/** The command, someone else's edit, and the path that conflicts. */
const CLASHES = [
  ["echo two >> a", "echo mine >> a", "a"],
  ["echo two >> a", "cp -p a b; echo eno > a; touch -r b a", "a"],
  ["echo two >> a", "rm a", "a"],
  ["sed -i s/one/two/ a", "rm a", "a"],
  ["rm a; cp b a", "rm a", "a"],
  ["rm a", "echo mine >> a", "a"],
  ["echo two > new", "echo mine > new", "new"],
  ["chmod +x a", "echo mine >> a", "a"],
  ["rm -r folder", "echo mine > folder/inner/new", "folder/inner/new"],
  ["rm -r folder", "echo mine >> folder/inner/d", "folder/inner/d"],
  ["echo two > folder/inner/new", "rm -r folder/inner", "folder/inner"],
  ["chmod 700 folder", "chmod 711 folder", "folder"],
];

describe.each(MAIN_SETUPS)("$runtime as $user", (setup) => {
  let rig;
  let project;
  const reset = () => rig.native(`rm -rf ./* .git; ${FILES}`, project);

  beforeAll(async () => {
    rig = await startRig(setup);
    project = rig.workspace();
  });

  /** The command makes its change, waits for the edit, and only then ends. */
  async function stageAround(command, edit) {
    const id = randomUUID();
    const staged = rig.stage(`${command}; echo changed; sleep 60`, project, { id, background: true });
    await until("the command has made its change", () => rig.progress.get(id)?.stdout);
    rig.native(edit, project);
    await rig.call("end", id, "stopped");
    return staged;
  }

  async function expectConflict(staged, path) {
    const edited = readTree(project);
    expect(await rig.commit(staged)).toEqual({
      kind: "conflict",
      paths: expect.arrayContaining([join(project, path)]),
    });
    expect(readTree(project)).toEqual(edited);
  }

  test.each(CLASHES)("held: `%s` changes nothing after `%s`", async (command, edit, path) => {
    reset();
    const staged = await rig.stage(`${command}; echo also > other`, project);
    rig.native(edit, project);
    await expectConflict(staged, path);
  });

  test.each(CLASHES)("running: `%s` changes nothing after `%s`", async (command, edit, path) => {
    reset();
    const staged = await stageAround(`${command}; echo also > other`, edit);
    expect(staged.report.conflicts).toContain(join(project, path));
    await expectConflict(staged, path);
  });

  test("edits to other paths, even in the same folders, are no conflict", async () => {
    reset();
    const staged = await stageAround(
      "echo two >> a; set -C; { chmod 600 folder/new; echo new; } > folder/new; rm folder/c",
      "echo mine >> b; echo mine > folder/mine; chmod 750 folder/inner",
    );
    rig.native("rm folder/inner/d; echo later > folder/later", project);
    expect(await rig.commit(staged)).toEqual({ kind: "committed" });
    expect([read(project, "a"), read(project, "b")]).toEqual(["one\ntwo\n", "one\nmine\n"]);
    expect(readdirSync(join(project, "folder"))).toEqual(["inner", "later", "mine", "new"]);
  });

  test("of two sessions that commit the same path together, exactly one wins", async () => {
    reset();
    const staged = await Promise.all(
      ["left", "right"].map((session) => rig.stage(`echo ${session} | tee a > ${session}`, project, { session })),
    );
    const kinds = (await Promise.all(staged.map((command) => rig.commit(command)))).map(({ kind }) => kind);
    expect(kinds.toSorted()).toEqual(["committed", "conflict"]);
    const winner = kinds[0] === "committed" ? "left" : "right";
    expect([read(project, "a"), readdirSync(project).sort()]).toEqual([`${winner}\n`, ["a", "b", "folder", winner]]);
  });

  test("an editor's git status blocks neither a held git commit nor its undo", async () => {
    reset();
    rig.native("git init -q && git add -A && git commit -qm Start && echo two >> a", project);
    const staged = await rig.stage("git commit -qam Second", project);
    rig.native("touch -d yesterday b; git status", project);
    expect(await rig.commit(staged)).toEqual({ kind: "committed" });
    rig.native("touch -d 'last week' b; git status", project);
    expect(await rig.undo(staged)).toEqual({ kind: "undone" });
    expect(rig.native("git log --format=%s; git status --porcelain", project)).toBe("Start\n M a\n");
  });

  test("undo changes nothing over a later edit, and works once later commits are undone", async () => {
    reset();
    const initial = readTree(project);
    const first = await rig.run("echo two >> a; rm -r folder; mkdir made; echo x >> ~/.bashrc", project);
    const second = await rig.run("echo six >> a; touch made/more", project);
    const latest = readTree(project);
    expect(await rig.undo(first)).toEqual({
      kind: "conflict",
      paths: [join(project, "a"), join(project, "made/more")],
    });
    expect(readTree(project)).toEqual(latest);
    expect([await rig.undo(second), await rig.undo(first)]).toEqual([{ kind: "undone" }, { kind: "undone" }]);
    expect(readTree(project)).toEqual(initial);
    expect(read(rig.userHome, ".bashrc")).toBe("# Fixture\n");
  });

  test("among thousands of new files, undo names each one that was edited, removed or added", async () => {
    reset();
    const initial = readTree(project);
    const staged = await rig.run("mkdir -p many/z; mv folder many; seq 1500 | split -l 1 -a 4 -d - many/z/", project);
    rig.native("cp -p many/z/1400 many/z/1401 .; echo mine >> many/z/1400; rm many/z/1401; touch many/z/new", project);
    const paths = ["1400", "1401", "new"].map((name) => join(project, "many/z", name));
    expect(await rig.undo(staged)).toEqual({ kind: "conflict", paths });
    rig.native("mv 1400 1401 many/z; rm many/z/new", project);
    expect(await rig.undo(staged)).toEqual({ kind: "undone" });
    expect(readTree(project)).toEqual(initial);
  });

  test("a workspace that was replaced takes no held commit", async () => {
    const replaced = rig.workspace();
    const staged = await rig.stage("touch made", replaced);
    rig.native(`mv ${replaced} ${replaced}-old; mkdir ${replaced}`, "/");
    expect(await rig.commit(staged)).toEqual({ kind: "conflict", paths: [replaced] });
    await rig.run("touch later", replaced);
    expect([readdirSync(replaced), readdirSync(`${replaced}-old`)]).toEqual([["later"], []]);
  });

  test("idle sessions are closed, and layers go once undo and the session no longer need them", async () => {
    const brief = await startRig(setup, {
      config: { idleMinutes: 0.0001, sessionHours: 0.000001, undo: { budgetMiB: 1 } },
    });
    const folder = brief.workspace({ large: Buffer.alloc(2 << 20, 1), small: "one\n" });
    const [small, large] = [await brief.run("rm small; touch ~/mark", folder), await brief.run("rm large", folder)];
    const sandboxes = join(brief.home, "worker/sandboxes");
    const keepHouse = () => brief.channel.call("keepHouse");
    await until("the session has ended", () =>
      keepHouse().then(() => !existsSync(join(sandboxes, readdirSync(sandboxes)[0], "used"))),
    );
    expect(await brief.undo(large)).toMatchObject({ kind: "failed", message: expect.stringContaining("1 MiB") });
    expect(await brief.undo(small)).toEqual({ kind: "undone" });
    await until("nothing of the session is stored", () => keepHouse().then(() => readdirSync(sandboxes).length === 0));
    expect(readdirSync(folder)).toEqual(["small"]);
  });
});

test("undo keeps the newest commits that fit its period and its budget", () => {
  const day = 86_400_000;
  const records = [
    { id: "old", at: 0, bytes: 0 },
    { id: "pushed out", at: 7 * day, bytes: 6 << 20 },
    { id: "kept", at: 8 * day, bytes: 6 << 20 },
    { id: "too large", at: 9 * day, bytes: 11 << 20 },
  ];
  expect(pastUndo(records, { days: 7, budgetMiB: 10 }, 10 * day).map(({ id }) => id)).toEqual([
    "too large",
    "pushed out",
    "old",
  ]);
});
