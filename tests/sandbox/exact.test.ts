import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { folderInMemory, IS_ROOT, MAIN_SETUPS, read, SETUPS, startRig } from "./rig";
import { openEachFile, readTree } from "./tree";

const SEED = Number(process.env.CAPER_TEST_SEED ?? 20_261_225);
const RUNS = Number(process.env.CAPER_TEST_RUNS ?? 8);
const OPERATE = readFileSync(new URL("operate.cjs", import.meta.url), "utf8");
const COMMAND = `node -e '${OPERATE.replaceAll("'", "'\\''")}'`;

const FOLDERS = ["-d", "a b"];
const NAMES = [...FOLDERS, "new\nline", "\xff\xfe"];
const path = fc
  .tuple(fc.array(fc.constantFrom(...FOLDERS), { maxLength: 2 }), fc.constantFrom(...NAMES))
  .map(([folders, name]) => [...folders, name].join("/"));
const kinds =
  "write append hole patch cut touch chmod mkdir remove remake toFile toLink symlink link fifo rename rename rename swap swap";
const number = fc.integer({ min: 1, max: 999 });
const LINKS = ["linked", "links/twin"];
const operations = fc.array(
  fc.oneof(
    { weight: 8, arbitrary: fc.tuple(fc.constantFrom(...kinds.split(" ")), path, path, number) },
    fc.tuple(fc.constantFrom("write", "append", "patch", "cut"), fc.constantFrom(...LINKS), path, number),
  ),
  { minLength: 1, maxLength: 25, size: "max" },
);

/** Two levels of folders with files in each, an empty third level, a dangling link, and a file with two names. */
const START = [
  ["mkdir", "links", "", 0],
  ["hole", LINKS[0], "", 1],
  ["link", ...LINKS, 0],
  ...["", ...FOLDERS.flatMap((outer) => [`${outer}/`, ...FOLDERS.map((inner) => `${outer}/${inner}/`)])].flatMap(
    (folder, index) => [
      ...FOLDERS.map((name) => ["mkdir", folder + name, "", 0]),
      ["write", `${folder}new\nline`, "", 1000 + index],
      index % 3 === 1
        ? ["symlink", `${folder}\xff\xfe`, "nowhere", 0]
        : ["write", `${folder}\xff\xfe`, "", 2000 + index],
    ],
  ),
];

function operateNatively(rig, folder, list) {
  const options = { cwd: folder, env: rig.env, input: JSON.stringify(list), encoding: "utf8", ...rig.ids };
  return execFileSync(join(rig.installation, "node"), ["-e", OPERATE], options);
}

function reset(template, folder) {
  execFileSync("sh", ["-c", 'chmod -R u+rwX "$1"; find "$1" -mindepth 1 -delete; cp -a "$0/." "$1"', template, folder]);
}

async function rewindAtRandom(rig, seed, numRuns) {
  const [template, project] = [rig.workspace(), rig.workspace()];
  operateNatively(rig, template, START);
  const initial = readTree(template);
  await fc.assert(
    fc.asyncProperty(fc.array(operations, { minLength: 2, maxLength: 3 }), async (lists) => {
      reset(template, project);
      const commands = [];
      for (const list of lists) {
        const { id } = await rig.run(COMMAND, project, { stdin: Buffer.from(JSON.stringify(list)) });
        commands.unshift({ id, label: id });
      }
      const reached = readTree(project);
      const errand = { tool: "rewind", effect: { kind: "rewind", commands, notes: [] } };
      const rewind = await rig.stage("Rewind", project, { errand });
      expect([rewind.report.notes, readTree(project)]).toEqual([[], reached]);
      expect(await rig.commit(rewind)).toEqual({ kind: "committed" });
      expect(readTree(project)).toEqual(initial);
      expect(await rig.undo(rewind)).toEqual({ kind: "undone" });
      expect(readTree(project)).toEqual(reached);
    }),
    { seed, numRuns },
  );
}

/** With `from`, the command runs in that workspace, and the folder that it changes is outside it. */
async function compareWithNative(rig, seed, numRuns, from) {
  const [template, twin, project] = [rig.workspace(), rig.workspace(), rig.workspace()];
  operateNatively(rig, template, START);
  const initial = readTree(template);
  await fc.assert(
    fc.asyncProperty(operations, async (all) => {
      // Outside the workspace, a file's other names are not looked for until the command has ended.
      const list = all.filter(([, target]) => !from || target !== LINKS[1]);
      for (const folder of [twin, project]) reset(template, folder);
      const [nativeHandles, handles] = [twin, project].map(openEachFile);
      const initialNames = handles.names();
      const printed = operateNatively(rig, twin, list);
      const stdin = Buffer.from(JSON.stringify(list));
      const stage = () => rig.stage(`cd ${project}; ${COMMAND}`, from ?? project, { stdin });
      await rig.rollBack(await stage());
      expect(readTree(project)).toEqual(initial);

      const staged = await stage();
      expect(staged.stdout + staged.stderr).toBe(printed);
      expect(await rig.commit(staged)).toEqual({ kind: "committed" });
      expect(readTree(project)).toEqual(readTree(twin));
      expect(handles.names()).toEqual(nativeHandles.names());
      expect(await rig.undo(staged)).toEqual({ kind: "undone" });
      expect(readTree(project)).toEqual(initial);
      // What comes back from another file system is a copy.
      if (!rig.home.startsWith("/dev/shm")) expect(handles.names()).toEqual(initialNames);
      for (const opened of [nativeHandles, handles]) opened.close();
    }),
    { seed, numRuns },
  );
}

// Only root can work on someone else's files.
describe.each([...new Set([SETUPS[0], ...MAIN_SETUPS])])("$runtime as $user", (setup) => {
  let rig;
  beforeAll(async () => {
    rig = await startRig(setup);
  });

  test("a commit leaves what bash would have, and a rollback or an undo what was there", {
    timeout: RUNS * 20_000,
  }, async () => {
    await compareWithNative(rig, SEED + SETUPS.indexOf(setup), RUNS);
  });

  test("a rewind of several commands leaves what was there before them, and its undo what they made", {
    timeout: RUNS * 20_000,
  }, async () => {
    await rewindAtRandom(rig, SEED + 20 + SETUPS.indexOf(setup), Math.ceil(RUNS / 3));
  });

  test("the same holds for a workspace on another file system than the layers", {
    timeout: RUNS * 20_000,
  }, async () => {
    const apart = await startRig(setup, { home: folderInMemory() });
    await compareWithNative(apart, SEED - 1 - SETUPS.indexOf(setup), Math.ceil(RUNS / 2));
  });

  test("the same holds for a folder outside the workspace", { timeout: RUNS * 20_000 }, async () => {
    await compareWithNative(rig, SEED + 10 + SETUPS.indexOf(setup), Math.ceil(RUNS / 2), rig.workspace());
  });

  test("times keep their nanoseconds, holes stay holes, and a 1 GB file arrives whole", async () => {
    const project = rig.workspace();
    const large = "head -c 1000000000 /dev/zero > large; echo end >> large";
    const { stdout } = await rig.run(`echo x > small; truncate -s 4G sparse; ${large}; stat -c %.9Y small`, project);
    expect(rig.native("stat -c %.9Y small", project)).toBe(stdout);
    expect(statSync(join(project, "sparse"))).toMatchObject({ size: 2 ** 32, blocks: 0 });
    expect([statSync(join(project, "large")).size, rig.native("tail -c 4 large", project)]).toEqual([
      1_000_000_004,
      "end\n",
    ]);
    rmSync(project, { recursive: true });
  }, 180_000);

  test("none of the overlay's attributes reach the workspace", async () => {
    const project = rig.workspace({ "folder/file": "one\n", renamed: "two\n", linked: "three\n" });
    const intoNewFolders = "mkdir -p new/a/b new/c/d; mv renamed new/a/b; ln linked new/c/d; rm linked";
    await rig.run(
      `echo two >> folder/file; mv folder/file moved; rm -r folder; mkdir folder; ${intoNewFolders}`,
      project,
    );
    const list = "import glob, os; print([len(os.listxattr(path)) for path in glob.glob('**', recursive=True)])";
    const counts = JSON.parse(execFileSync("python3", ["-c", list], { cwd: project, encoding: "utf8" }));
    expect(counts).toEqual(Array(9).fill(0));
  });

  test("thousands of new files arrive whole, and are undone", async () => {
    const project = rig.repository();
    const before = readTree(project);
    const staged = await rig.run("mkdir -p many/empty; cd many; seq 5000 | split -l 1 -a 4 -d", project);
    expect(staged.report.folds).toMatchObject([{ path: join(project, "many") }]);
    expect(rig.native("cat many/x* | cmp - <(seq 5000) && ls many | wc -l", project)).toBe("5001\n");
    expect(await rig.undo(staged)).toEqual({ kind: "undone" });
    expect(readTree(project)).toEqual(before);
  });

  test("files belong to the workspace's owner", async () => {
    const project = rig.workspace({ old: "one\n" });
    const owner = IS_ROOT && setup.user === "root" ? 54322 : rig.uid;
    execFileSync("chown", ["-R", `${owner}`, project]);
    await rig.run("mkdir made; echo new > made/file; echo two >> old; echo x > ~/note", project);
    expect(["made", "made/file", "old"].map((name) => statSync(join(project, name)).uid)).toEqual([
      owner,
      owner,
      owner,
    ]);
  });

  test("an edit has the rights of the workspace's owner, and changes a file under all its names", async () => {
    const project = rig.workspace({ fixed: "one\n", linked: "one\n" });
    rig.native("chmod 444 fixed; ln linked twin", project);
    const owner = IS_ROOT && setup.user === "root" ? 54322 : rig.uid;
    execFileSync("chown", ["-R", `${owner}`, project]);
    const edit = (...names) => {
      const changes = names.map((name) => ({ kind: "write", path: join(project, name), contentBase64: btoa("two\n") }));
      return rig.run("Write", project, {
        errand: { tool: "Write", effect: { kind: "edit", changes, appliedBy: "caper" } },
      });
    };
    await expect(edit("fixed")).rejects.toThrow("fixed: permission denied");
    await edit("new/deep/file", "linked");
    expect(["new", "new/deep/file"].map((name) => statSync(join(project, name)).uid)).toEqual([owner, owner]);
    expect(["new/deep/file", "twin", "fixed"].map((name) => read(project, name))).toEqual(["two\n", "two\n", "one\n"]);
  });

  test("a commit never follows a link out of the workspace", async () => {
    const [project, outside] = [rig.workspace({ "folder/file": "one\n" }), rig.workspace({ file: "one\n" })];
    const staged = await rig.stage("echo two > folder/file; echo new > folder/new", project);
    rmSync(join(project, "folder"), { recursive: true });
    symlinkSync(outside, join(project, "folder"));
    expect(await rig.commit(staged)).toMatchObject({ kind: "conflict" });

    await rig.run("rm folder; mkdir folder; echo inside > folder/file", project);
    expect([readdirSync(outside), read(outside, "file"), read(project, "folder/file")]).toEqual([
      ["file"],
      "one\n",
      "inside\n",
    ]);
  });

  test("the workspace's own mode is committed", async () => {
    const project = rig.workspace();
    await rig.run("chmod 750 .; touch made", project);
    expect([statSync(project).mode & 0o777, existsSync(join(project, "made"))]).toEqual([0o750, true]);
    expect((await rig.try("stat -c %a .", project)).stdout).toBe("750\n");
  });
});
