import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { THOROUGH } from "@/tests/support/thorough";
import { MAIN_SETUPS, startRig } from "./rig";

describe.each(MAIN_SETUPS)("$runtime as $user", (setup) => {
  let rig;
  let project;
  const inProject = ({ path }) => path.slice(project.length + 1);

  beforeAll(async () => {
    rig = await startRig(setup);
    project = rig.repository({
      "kept.txt": "one\n",
      "old.txt": "some content that moves\n",
      "gone.txt": "gone\n",
      "tool.sh": "echo tool\n",
      "scripts/inner.sh": "#!/bin/sh\nrm gone.txt\n",
    });
    rig.write(project, { ".env": "API_KEY=fixture0value0that0is0long0enough\n" });
  });

  test("true and git status report no changes", async () => {
    rig.native("touch kept.txt", project);
    for (const command of ["true", "git status", ": >> kept.txt"]) {
      const { report, exitCode } = await rig.try(command, project);
      expect({ exitCode, files: report.files, folds: report.folds, gaps: report.gaps }).toEqual({
        exitCode: 0,
        files: [],
        folds: [],
        gaps: [],
      });
    }
  });

  test("changes of equal risk are listed by name, whatever order the disk keeps them in", async () => {
    const { report } = await rig.try("touch {t..a}.md", project);
    expect(report.files.map(inProject)).toEqual([..."abcdefghijklmnopqrst"].map((letter) => `${letter}.md`));
  });

  test("each kind of change is reported, and none reaches the folder before a commit", async () => {
    const command =
      "echo two >> kept.txt; echo new > new.txt; mv old.txt moved.txt; chmod +x tool.sh; ln -s kept.txt link; rm gone.txt";
    const staged = await rig.stage(command, project);
    expect(Object.fromEntries(staged.report.files.map((file) => [inProject(file), file.kind]))).toEqual({
      "kept.txt": "modified",
      "new.txt": "created",
      "moved.txt": "renamed",
      "tool.sh": "mode",
      link: "linked",
      "gone.txt": "deleted",
    });
    expect(staged.report.files.find((file) => inProject(file) === "kept.txt").diff).toContain("+two");
    expect(rig.native("git status --porcelain", project)).toBe("?? .env\n");
    await rig.rollBack(staged);
    expect(rig.native("git status --porcelain", project)).toBe("?? .env\n");
  });

  test("a change names the process that made it, and the processes above that", async () => {
    const { report } = await rig.try("sh -c './scripts/inner.sh; true'", project);
    const chain = [];
    for (let id = report.files[0].process; id; id = chain.at(-1).parent)
      chain.push(report.processes.find((entry) => entry.id === id));
    expect(chain.map(({ args }) => args[0])).toEqual(["rm", "./scripts/inner.sh", "sh", "bash"]);
    expect(chain[0].args).toEqual(["rm", "gone.txt"]);
  });

  test.each([
    ["mkdir fresh; cp kept.txt fresh/copy; cat fresh/copy", "fresh/copy", "cp"],
    ["rm gone.txt; cp kept.txt gone.txt", "gone.txt", "cp"],
    ["mkdir fresh; cp kept.txt fresh/copy; mv fresh final; cat final/copy", "final/copy", "mv"],
    ["cat kept.txt > copy", "copy", "bash"],
  ])("in `%s`, %s is put down to %s", async (command, path, program) => {
    const { report } = await rig.try(`${command}; true`, project);
    const { process } = report.files.find((file) => inProject(file) === path);
    expect(report.processes.find(({ id }) => id === process).args[0]).toBe(program);
  });

  test("programs that run side by side are each named for their own files and reads", async () => {
    const sources = Object.fromEntries(Array.from({ length: 900 }, (_, n) => [`source/${n % 90}/${n}.txt`, `${n}\n`]));
    const tree = rig.workspace({ ...sources, ".env": "API_KEY=fixture0value0that0is0long0enough\n" });
    rig.native("tar -cf source.tar source", tree);
    const command = "cp -r source copied & mkdir unpacked; tar -xf source.tar -C unpacked & wc .env; wait";
    const { report } = await rig.try(command, tree);
    const programOf = ({ process }) => report.processes.find(({ id }) => id === process).args[0];
    const made = {};
    for (const change of [...report.files, ...report.folds]) {
      const key = `${programOf(change)} ${change.path.slice(tree.length + 1).split("/")[0]}`;
      made[key] = (made[key] ?? 0) + (change.created ?? 1);
    }
    expect(made).toEqual({ "cp copied": 900, "tar unpacked": 900 });
    expect(report.secrets.map(programOf)).toEqual(["wc"]);
    expect(report.gaps).toEqual([]);
  });

  test("observing loses nothing that goes through a named pipe", async () => {
    const command = "mkfifo pipe; for n in $(seq 200); do echo $n > pipe & cat pipe; wait; done | wc -l; rm pipe";
    expect(await rig.try(command, project)).toMatchObject({ stdout: "200\n", stderr: "", report: { gaps: [] } });
  });

  test.runIf(THOROUGH || setup === MAIN_SETUPS[0])(
    "a folder 5,000 deep fails the command with the cause, whether it is made or deleted",
    async () => {
      const make = `python3 -c 'import os\nfor _ in range(5000): os.mkdir("d"); os.chdir("d")'`;
      const deep = rig.workspace();
      await expect(rig.stage(make, deep)).rejects.toThrow(/^it made or changed a path that is too long to review/);
      rig.native(make, deep);
      await expect(rig.stage("rm -r d", deep)).rejects.toThrow(/too long to review/);
      expect((await rig.run("ls", deep)).stdout).toBe("d\n");
      rig.native("rm -r d", deep);
    },
  );

  test.each(["cat .env", "cd scripts && head ../.env", "ln -s .env alias && sh -c 'cat alias'", "x=$(< .env)"])(
    "the secret file's read is seen in: %s",
    async (command) => {
      const { report } = await rig.try(`{ ${command}; } > /dev/null`, project);
      expect(report.secrets.filter(({ kind }) => kind === "read")).toMatchObject([
        { source: join(project, ".env"), process: expect.any(String) },
      ]);
    },
  );

  test("a program that walks a tree is seen to read the files that are there, each in its own folder", async () => {
    const secret = "API_KEY=fixture0value0that0is0long0enough\n";
    const tree = rig.workspace({ "a/.env": secret, "b/other": "", "c/.env": secret, "c/d/.env": secret });
    // Each folder gets the same descriptor number in turn.
    const walk = `import os
for name in "a", "b", "c":
    folder = os.open(name, os.O_DIRECTORY)
    try: os.close(os.open(".env", os.O_NOFOLLOW, dir_fd=folder))
    except FileNotFoundError: pass
    os.close(folder)`;
    const readBy = async (command) => {
      const { report, exitCode } = await rig.try(command, tree);
      expect(exitCode).toBe(0);
      return report.secrets.map(({ kind, source }) => `${kind} ${source.slice(tree.length + 1)}`).sort();
    };
    expect(await readBy(`python3 -c '${walk}'`)).toEqual(["read a/.env", "read c/.env"]);
    expect(await readBy("grep -rc KEY a; grep -rc KEY b c")).toEqual(["read a/.env", "read c/.env", "read c/d/.env"]);
  });

  test("there is no route out, and an attempt at the gate is reported", async () => {
    const command = "ls /sys/class/net | grep -x lo; tail -n +2 /proc/net/route; curl -fs http://example.invalid/";
    const { report, exitCode, stdout } = await rig.try(command, project);
    expect([stdout, exitCode]).toEqual(["lo\n", 22]);
    expect(report.network).toMatchObject([{ host: "example.invalid", port: 80, outcome: "denied", bytesSent: 0 }]);
  });

  test("output, exit codes and bash's own messages are those of bash", async () => {
    const { stdout, stderr, exitCode } = await rig.try("echo $0; echo err > /dev/stderr; no-such-program", project);
    expect({ stdout, stderr, exitCode }).toEqual({
      stdout: "bash\n",
      stderr: "err\nbash: line 1: no-such-program: command not found\n",
      exitCode: 127,
    });
    expect((await rig.try("kill -9 $$", project)).exitCode).toBe(137);
  });

  test("a command is never started twice under one id", async () => {
    const staged = await rig.stage("echo x >> counter", project);
    await expect(rig.stage("echo x >> counter", project, { id: staged.id })).rejects.toThrow(/EEXIST/);
    expect(await rig.commit({ ...staged, hash: "another report" })).toMatchObject({ kind: "failed" });
    expect(existsSync(join(project, "counter"))).toBe(false);
  });
});
