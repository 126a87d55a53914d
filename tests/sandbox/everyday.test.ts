import { execFileSync } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { appraise } from "@/lib/domain/evidence/appraise";
import { until } from "@/tests/support/until";
import { MAIN_SETUPS, read, startRig } from "./rig";

const GIT_STEPS = [
  "echo one > one.txt && git add one.txt && git commit -qm One",
  "git checkout -qb topic && echo two > two.txt && git add -A && git commit -qm Two",
  "echo unsaved >> two.txt && git stash -q && git checkout -q - && echo six > six.txt && git add -A && git commit -qm Six",
  "git checkout -q topic && git rebase -q - && git stash pop -q && git gc -q",
];
const OVERFLOW =
  "#include <stdlib.h>\nint main(int count, char **args) { char *bytes = malloc(4); bytes[count + 2] = 1; free(bytes); return 0; }\n";

describe.each(MAIN_SETUPS)("$runtime as $user", (setup) => {
  let rig;
  let project;
  beforeAll(async () => {
    rig = await startRig(setup, { firstStart: true });
    project = rig.workspace({ "sub/file": "one\n" });
  });

  const checkouts = {
    "a repository": () => rig.repository(),
    "a linked worktree": () => {
      const main = rig.repository();
      rig.native(`git worktree add -q -b linked ${main}-linked`, main);
      return `${main}-linked`;
    },
    "a submodule": () => {
      const outer = rig.repository();
      rig.native(`git submodule add -q ${rig.repository()} library && git commit -qm Library`, outer);
      return join(outer, "library");
    },
  };

  test.each(Object.keys(checkouts))("git add, commit, stash, rebase and checkout work in %s", async (kind) => {
    const folder = checkouts[kind]();
    for (const step of GIT_STEPS) await rig.run(step, folder);
    const state = "git fsck --no-dangling; git log --format=%s; git status --porcelain --ignored; git stash list";
    expect(rig.native(state, folder)).toBe("Two\nSix\nOne\nStart\n M two.txt\n");
  });

  test("commits outside the workspace leave no dead process behind", async () => {
    const folder = rig.workspace();
    for (let count = 0; count < 4; count++) await rig.run("date >> ~/stamps", folder, { session: "reaped" });
    const listed = () =>
      rig
        .native("ps -eo pid,ppid,stat,args", folder)
        .split("\n")
        .map((line) => line.trim().split(/ +/));
    const supervisors = listed()
      .filter((fields) => fields.includes("serve") && fields.join().includes(rig.home))
      .map(([, parent]) => parent);
    expect(supervisors).not.toEqual([]);
    await until(
      "none is left",
      () => !listed().some(([, parent, state]) => state?.startsWith("Z") && supervisors.includes(parent)),
    );
  });

  test("a .git file cannot name someone else's repository as its own", async () => {
    const [victim, folder] = [rig.repository(), rig.workspace()];
    rig.write(folder, { ".git": `gitdir: ${victim}/.git\n` });
    const report = appraise((await rig.try(`touch ${victim}/.git/planted`, folder)).report);
    expect([...report.files, ...report.folds]).toMatchObject([{ area: "outside", reach: "machine" }]);
  });

  test("npm installs, builds and tests", async () => {
    const scripts = { build: "node -p \"require('helper')\" > built.txt", test: "node --test" };
    const folder = rig.workspace({
      "package.json": JSON.stringify({ name: "app", scripts, dependencies: { helper: "file:helper" } }),
      "helper/package.json": '{"name": "helper", "version": "1.0.0"}',
      "helper/index.js": "module.exports = 42;",
      "app.test.js": "require('node:assert').equal(require('helper'), 42);",
    });
    await rig.run("npm install --offline --no-audit --install-links && npm run build", folder);
    expect((await rig.run("npm test", folder)).stdout).toContain("pass 1");
    expect(read(folder, "built.txt")).toBe("42\n");
  });

  test("npm does not look for its own updates", async () => {
    const { stdout, report } = await rig.try("npm config get update-notifier", rig.workspace());
    expect([stdout, report.network]).toEqual(["false\n", []]);
  });

  test("a Python venv that one command makes and activates serves the next", async () => {
    const folder = rig.workspace({
      "test_pool.py":
        "import multiprocessing, unittest\nclass Pool(unittest.TestCase):\n  def test_map(self):\n    with multiprocessing.Pool(2) as pool: self.assertEqual(pool.map(abs, [-1]), [1])\n",
    });
    await rig.run("python3 -m venv --without-pip .venv && . .venv/bin/activate", folder, { session: "python" });
    const { stdout, stderr } = await rig.run("command -v python; python -m unittest", folder, { session: "python" });
    expect([stdout, stderr]).toEqual([`${folder}/.venv/bin/python\n`, expect.stringContaining("OK")]);
  });

  test("make builds with gcc once, and gdb and AddressSanitizer work", async () => {
    const folder = rig.workspace({
      "main.c": OVERFLOW,
      Makefile: "app: main.c\n\tgcc -g -fsanitize=address -o app main.c\n",
    });
    await rig.run("make", folder);
    expect((await rig.run("make; ./app", folder)).stdout).toContain("is up to date");
    expect((await rig.try("./app overflow", folder)).stderr).toContain("heap-buffer-overflow");
    expect((await rig.try("gdb -q -batch -ex 'break main' -ex run -ex 'print count' ./app", folder)).stdout).toContain(
      "$1 = 1",
    );
  });

  test("a named session carries its folder and exported variables, from committed commands only", async () => {
    const session = { session: "carry" };
    const moved = await rig.run("cd sub; export GREETING=$'two\\nlines' GONE=1; LOCAL=1; set -eu", project, session);
    expect(moved.report.finalCwd).toBe(join(project, "sub"));
    await rig.try("cd ..; export GREETING=discarded", project, session);
    await rig.run("unset GONE", project, session);
    const show = 'pwd; echo "$GREETING|$GONE|$LOCAL"';
    expect((await rig.try(show, project, session)).stdout).toBe(`${project}/sub\ntwo\nlines||\n`);
    expect((await rig.try("pwd", project, { ...session, pinCwd: true })).stdout).toBe(`${project}\n`);

    await rig.run("cd sub; export GREETING=unnamed", project);
    expect((await rig.try(show, project)).stdout).toBe(`${project}\n||\n`);
  });

  test("stdin, binary output and UTF-8 split across writes arrive intact", async () => {
    const stdin = randomBytes(3_000_000);
    expect((await rig.try("cat /dev/stdin", project, { stdin })).bytes.equals(stdin)).toBe(true);
    expect((await rig.try("printf '\\xe2\\x82'; sleep 0.05; printf '\\xac'", project)).stdout).toBe("€");
    expect((await rig.try("head -c 1; test -c /dev/stdin", project)).exitCode).toBe(0);
    expect((await rig.try("head -c 1", project, { stdin })).bytes).toHaveLength(1);
    expect((await rig.try("set -x; yes | head -1 > >(cat)", project)).stderr).not.toMatch(/caper|Broken pipe/);
  });

  test("output that is written in packets arrives whole", async () => {
    const packets = [
      "import fcntl, os",
      "fcntl.fcntl(1, fcntl.F_SETPIPE_SZ, 1 << 20)",
      "fcntl.fcntl(1, fcntl.F_SETFL, os.O_DIRECT)",
      "os.write(1, b'x' * 1_000_000)",
      "os.close(1)",
    ];
    const { bytes } = await rig.try(`exec python3 -c "${packets.join("; ")}"`, project);
    expect(bytes).toHaveLength(1_000_000);
  });

  test("a command that times out is still reported, and says so", async () => {
    const { report } = await rig.try("trap '' TERM; touch made; sleep 600", project, { timeoutMs: 2500 });
    expect(report).toMatchObject({ ending: "timeout", exitCode: 124, notes: [expect.stringContaining("timed out")] });
    expect(report.files).toMatchObject([{ path: join(project, "made") }]);
  });

  test("a background server is reached on localhost, sees later commits, and stays staged until it ends", async () => {
    const [id, session] = [randomUUID(), "server"];
    const job = rig.stage("touch job.pid; exec python3 -u -m http.server 8000 --bind 127.0.0.1", project, {
      id,
      session,
      background: true,
    });
    await until("the server listens", () => rig.progress.get(id)?.stdout.includes("Serving"));
    const fetchFile = (name) => rig.try("curl -sS localhost:8000/sub/file", project, { session: name });
    expect((await fetchFile(session)).stdout).toBe("one\n");
    expect((await fetchFile("stranger")).exitCode).toBe(7);
    await rig.run("echo two > sub/file", project, { session });
    expect((await fetchFile(session)).stdout).toBe("two\n");

    await rig.call("end", id, "stopped");
    const ended = await job;
    expect([ended.report.ending, existsSync(join(project, "job.pid"))]).toEqual(["stopped", false]);
    await rig.commit(ended);
    expect(existsSync(join(project, "job.pid"))).toBe(true);
  });

  test("a process left behind by & is ended, and the agent is told about --background", async () => {
    const name = randomUUID();
    const { report } = await rig.try(`setsid bash -c 'exec -a ${name} sleep 600' & echo started`, project);
    expect(report.notes).toEqual([expect.stringContaining("--background")]);
    expect(execFileSync("ps", ["-eo", "args"], { encoding: "utf8" })).not.toContain(name);
  });
});
