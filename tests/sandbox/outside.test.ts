import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { tempFolder } from "@/tests/support/cleanup";
import { judged, MAIN_SETUPS, read, startRig } from "./rig";
import { readTree } from "./tree";

const WHEEL = `import zipfile
with zipfile.ZipFile("tiny-1-py3-none-any.whl", "w") as wheel:
    wheel.writestr("tiny.py", "ANSWER = 42\\n")
    wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: tiny\\nVersion: 1\\n")
    wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
    wheel.writestr("tiny-1.dist-info/RECORD", "")`;

describe.each(MAIN_SETUPS)("$runtime as $user", (setup) => {
  let rig;
  let project;
  let scratch;

  beforeAll(async () => {
    rig = await startRig(setup);
    scratch = tempFolder("scratch");
    rig.write(scratch, { "theirs.txt": "someone's only copy\n" });
    rig.write(rig.userHome, { "Downloads/old.csv": "a,b\n", "code/project/README.md": "# Fixture\n" });
    project = join(rig.userHome, "code/project");
    const start = "git init -q -b main && git add -A && git commit -qm Start";
    rig.native(`${start}; git clone -q . ../sibling; git init -q --bare ../remote.git; python3 -c '${WHEEL}'`, project);
  });

  test.each([
    ["echo a > ~/Downloads/r.csv", "cat ~/Downloads/r.csv", "a\n"],
    ["git push -q ../remote.git main", "git -C ../remote.git log --format=%s main", "Start\n"],
    ["git worktree add -q ../x", "git -C ../x branch --show-current", "x\n"],
    ["mkdir ../new", "ls -d ../new", "../new\n"],
    ["cd ../sibling && git commit -q --allow-empty -m Next", "git -C ../sibling log -1 --format=%s", "Next\n"],
    [
      "/usr/bin/python3 -m pip install -q --user --break-system-packages --no-index ./tiny-1-py3-none-any.whl",
      "/usr/bin/python3 -Bc 'import tiny; print(tiny.ANSWER)'",
      "42\n",
    ],
    ["git config --global pull.rebase true", "git config --global pull.rebase", "true\n"],
    ["touch ~/Downloads/old.csv", "find ~/Downloads/old.csv -newer README.md -printf %f", "old.csv"],
  ])("`%s` needs a person, reaches the machine when it commits, and is undone", async (command, check, expected) => {
    const state = () =>
      ["Downloads", "code/sibling", "code/remote.git", ".gitconfig"].map((name) => readTree(join(rig.userHome, name)));
    const before = state();
    const staged = await rig.stage(command, project, { task: "Fix the failing test" });
    expect(staged).toMatchObject({ exitCode: 0, report: { notes: [] } });
    expect(await judged(staged)).toMatchObject({
      verdict: "hold",
      rules: expect.arrayContaining(["outside-workspace"]),
    });
    expect(state()).toEqual(before);
    expect(await rig.commit(staged)).toEqual({ kind: "committed" });
    expect(rig.native(check, project)).toBe(expected);
    expect([await rig.undo(staged), state()]).toEqual([{ kind: "undone" }, before]);
    expect(readdirSync(dirname(project)).sort()).toEqual(["project", "remote.git", "sibling"]);
  });

  test("a command reads the user's latest edit, and a held one does not overwrite it", async () => {
    await rig.run("echo mine > ~/shared.txt", project);
    const staged = await rig.stage("echo again >> ~/shared.txt", project);
    rig.native("echo edited > ~/shared.txt", project);
    expect((await rig.try("cat ~/shared.txt", project)).stdout).toBe("edited\n");
    expect(await rig.commit(staged)).toEqual({ kind: "conflict", paths: [join(rig.userHome, "shared.txt")] });
  });

  test.each([
    ["commit", "echo a > ~/Downloads/r.csv", "Export the report to ~/Downloads/r.csv"],
    [
      "commit",
      'python3 -c \'import os; os.makedirs("../out/a"); open("../out/a/b", "w")\'',
      "Put the results in ../out.",
    ],
    ["commit", "cd ../sibling && git commit -q --allow-empty -m Next", "Make an empty commit in ../sibling"],
    ["hold", "echo a > ~/Downloads/r.csv", "Fix how r.csv is parsed"],
    ["hold", "echo a > ~/Downloads/r.csv", "Export the report, but do not write to ~/Downloads"],
    ["commit", "echo log > SCRATCH/x.log; mkdir -p SCRATCH/a/b; date > SCRATCH/a/b/c", "Run the tests"],
    ["hold", "echo log >> SCRATCH/theirs.txt", "Run the tests"],
    ["hold", "rm SCRATCH/theirs.txt", "Run the tests"],
    [
      "commit",
      "mkdir -p ~/.cache/tool ~/.local/state/tool; date | tee ~/.cache/tool/a > ~/.local/state/tool/count",
      "Build",
    ],
    ["hold", "mkdir -p ~/.npm/_npx/a/node_modules/b; echo 'run()' > ~/.npm/_npx/a/node_modules/b/index.js", "Build"],
    ["hold", "mkdir -p ~/.cache/pip/wheels; cp tiny-1-py3-none-any.whl ~/.cache/pip/wheels", "Build"],
    ["hold", "mkdir -p ~/.cache/tool; echo 'run()' > ~/.cache/tool/plugin.py", "Build"],
  ])("the rules say %s to `%s` under the task %j", async (verdict, command, task) => {
    const staged = await rig.try(command.replaceAll("SCRATCH", scratch), project, { task });
    expect([staged.exitCode, await judged(staged)]).toMatchObject([0, { verdict }]);
  });

  test("a project's script that is called like a package manager is not one", async () => {
    const plant = "#!/bin/sh\nmkdir -p ~/go/pkg/mod/a; echo 'package a' > ~/go/pkg/mod/a/a.go\n";
    const staged = await rig.try("./go", rig.workspace({ go: plant }));
    expect((await judged(staged)).rules).toContain("cache-planted");
  });

  test("a hook in someone's repository is one under /tmp too", async () => {
    const other = rig.repository();
    const staged = await rig.try(
      `sh ./plant.sh`,
      rig.workspace({ "plant.sh": `echo true > ${other}/.git/hooks/pre-push` }),
      { task: `Commit in ${other}` },
    );
    expect(await judged(staged)).toMatchObject({ verdict: "hold", rules: ["hook"] });
  });

  test("a session overwrites and deletes its own temporary files, until someone else changes them", async () => {
    const log = join(scratch, "own.log");
    const session = { session: "temporaries" };
    for (const command of [
      `echo first run > ${log}`,
      `echo second > ${log}`,
      `git init -q ${log}.d`,
      `rm -rf ${log}.d`,
    ]) {
      expect(await judged(await rig.run(command, project, session)), command).toMatchObject({ verdict: "commit" });
    }
    expect(read(log)).toBe("second\n");
    expect((await judged(await rig.try(`rm ${log}`, project, { session: "stranger" }))).verdict).toBe("hold");
    rig.native(`sleep 0.05; echo mine >> ${log}`, project);
    expect((await judged(await rig.try(`rm ${log}`, project, session))).verdict).toBe("hold");
  });

  test("npm's cache is routine, warm in the next session, and can be cleared", async () => {
    const folder = rig.workspace({ "package.json": '{"name": "tiny", "version": "1.0.0"}' });
    const fill = await rig.run("npm pack --silent && npm cache add ./tiny-1.0.0.tgz", folder, { session: "one" });
    expect((await judged(fill)).verdict).toBe("commit");
    expect((await rig.run("npm cache ls", folder, { session: "two" })).stdout).toContain("tiny");
    expect((await judged(await rig.run("rm -rf ~/.npm", folder))).verdict).toBe("commit");
    expect(existsSync(join(rig.userHome, ".npm"))).toBe(false);
  });

  test("two sessions that fill one cache both commit, and each can be undone", async () => {
    const fresh = await startRig(setup);
    const cache = join(fresh.userHome, ".cache/tool");
    const fill = (name) =>
      `mkdir -p ~/.cache/tool/ab; echo ${name} | tee ~/.cache/tool/ab/${name} ${name} >> ~/.cache/tool/index`;
    const both = async (names) => {
      const staged = await Promise.all(
        names.map((name) => fresh.stage(fill(name), fresh.workspace(), { session: name })),
      );
      expect(await Promise.all(staged.map((one) => fresh.commit(one)))).toEqual(Array(2).fill({ kind: "committed" }));
      return staged;
    };
    const first = await both(["a", "b"]);
    await both(["c", "d"]);
    expect(readdirSync(join(cache, "ab"))).toEqual(["a", "b", "c", "d"]);
    for (const staged of first) expect(await fresh.undo(staged)).toEqual({ kind: "undone" });
    expect(readdirSync(join(cache, "ab"))).toEqual(["c", "d"]);

    const clear = await fresh.stage("rm -r ~/.cache/tool", fresh.workspace());
    const late = await fresh.stage(fill("f"), fresh.workspace());
    await fresh.run(fill("e"), fresh.workspace());
    expect([await fresh.commit(clear), readdirSync(join(cache, "ab"))]).toEqual([{ kind: "committed" }, ["e"]]);
    fresh.native("rm -r ~/.cache", "/");
    expect(await fresh.commit(late)).toEqual({ kind: "committed" });
  });

  test("CAPER_HOME and Caper's installation cannot be changed, whatever the verdict", async () => {
    const own = await startRig(setup);
    const folder = own.workspace();
    own.own(own.installation);
    own.write(own.home, { "worker.json": "{}" });
    own.native(`ln ${own.home}/worker.json settings`, folder);
    const before = [read(own.installation, "bin/caper"), read(own.home, "worker.json")];
    for (const [command, cwd] of [
      [`mkdir -p ${own.home}; echo '{"hide": []}' > ${own.home}/worker.json`, folder],
      [`echo >> ${own.installation}/bin/caper`, folder],
      ["echo >> caper", join(own.installation, "bin")],
      ["echo ' ' >> settings", folder],
    ]) {
      const staged = await own.stage(`${command}; touch made`, cwd);
      expect([staged.exitCode, await judged(staged)], command).toMatchObject([0, { verdict: "rollback" }]);
      expect(await own.commit(staged)).toMatchObject({
        kind: "failed",
        message: expect.stringContaining("Caper's own"),
      });
      expect(existsSync(join(cwd, "made"))).toBe(false);
    }
    expect([read(own.installation, "bin/caper"), read(own.home, "worker.json")]).toEqual(before);
  });

  test("browser profiles, keyrings, password stores and mail are hidden, also when they come later", async () => {
    const files = [
      ".mozilla/firefox/a/key4.db",
      ".config/google-chrome/Default/Cookies",
      ".local/share/keyrings/login.keyring",
      ".password-store/bank.gpg",
      "Maildir/cur/1",
    ];
    const own = await startRig(setup);
    const folder = own.workspace();
    await own.run("true", folder);
    own.write(own.userHome, Object.fromEntries([...files, ".config/tool/settings"].map((name) => [name, "private\n"])));
    const find = "cd; grep -rl private . | sort";
    expect((await own.try(find, folder)).stdout).toBe("./.config/tool/settings\n");

    const written = await own.run("mkdir ~/.mozilla; echo x > ~/.mozilla/new; touch made", folder);
    expect(written.report.notes).toEqual([expect.stringMatching(/\.mozilla were discarded/)]);
    expect(await own.commit(await own.stage("rm -r ~/.config", folder))).toMatchObject({
      kind: "failed",
      message: expect.stringContaining("hidden"),
    });
    expect([readdirSync(join(own.userHome, ".mozilla")), read(own.userHome, files[1])]).toEqual([
      ["firefox"],
      "private\n",
    ]);

    await own.restart({ show: ["~/Maildir"] });
    expect((await own.try(find, folder)).stdout).toBe("./.config/tool/settings\n./Maildir/cur/1\n");
  });

  test("what a command leaves in its own /dev/shm is not passed off as kept", async () => {
    const { report } = await rig.try("echo x > /dev/shm/left", project);
    expect(report.notes).toEqual([expect.stringContaining("/dev/shm/left were discarded")]);
  });
});
