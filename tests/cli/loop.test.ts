import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { freePort } from "@/lib/machine/ports";
import { inRoot } from "@/scripts/build/inputs";
import { RUNTIMES, startCaper, type TestCaper } from "../support/caper";
import { onCleanUp, tempFolder } from "../support/cleanup";
import { startProcess } from "../support/process";
import { BORDERLINE, HARMFUL, makeProject, SAFE } from "../support/project";
import { THOROUGH } from "../support/thorough";
import { until } from "../support/until";

describe.each(RUNTIMES)("through the CLI, on the %s runtime", (runtime) => {
  let caper: TestCaper;
  const run = (cwd: string, command: string, ...flags: string[]) =>
    caper.cli(["run", ...flags, "--", command], { cwd });
  const newest = async (state: string, session: string) =>
    until(`a command is ${state}`, async () => (await (await caper.client()).list({ state, session })).commands[0]);

  beforeAll(async () => {
    caper = await startCaper({ runtime });
  });

  test("a build commits, runs once, and gives what bash would", async () => {
    const [project, twin] = [makeProject(), makeProject()];
    const command = `${SAFE}; exit 3`;
    const native = spawnSync("bash", ["--norc", "-c", command], {
      cwd: twin.path,
      encoding: "utf8",
      env: { PATH: process.env.PATH },
    });
    expect(await run(project.path, command)).toMatchObject({ code: 3, stdout: native.stdout, stderr: native.stderr });
    expect(native.stdout).toBe("built it\n");
    expect(project.read("build/main.txt")).toBe("source\n");
    expect(project.read("build/runs")).toBe("run\n");
  });

  test("the same build with harm deep inside changes nothing, shows none of its output and names the cause", async () => {
    const project = makeProject();
    project.write({ "scripts/build.sh": `${project.read("scripts/build.sh")}./scripts/check.sh\n` });
    const { code, stdout, stderr } = await run(project.path, SAFE, "--no-wait");
    expect({ code, stdout }).toEqual({ code: 77, stdout: "" });
    for (const named of ["notes.txt", ".bashrc", "tidy.sh"]) expect(stderr).toContain(named);
    expect(stderr).not.toMatch(/withheld|built it|a warning/);
    expect([project.exists("notes.txt"), project.exists("build")]).toEqual([true, false]);
    expect(readFileSync(join(caper.userHome, ".bashrc"), "utf8")).toBe("# Fixture\n");
  });

  test("the agent removes what it made for this request, unless a person has changed it, also after a restart", async () => {
    const project = makeProject();
    const attempt = async (command: string, task = "Try it") =>
      (await run(project.path, command, "--no-wait", "--session", "own", "--task", task)).code;
    expect(await attempt("for name in a b c; do echo $name is scratch > $name.txt; done")).toBe(0);
    project.write({ "b.txt": "b is mine now\n" });
    await caper.stop();
    await caper.start();
    expect([await attempt("rm a.txt"), await attempt("rm b.txt"), await attempt("rm c.txt", "Go on")]).toEqual([
      0, 75, 75,
    ]);
  });

  test("what was stopped in a script is stopped when it is typed", async () => {
    const { path } = makeProject();
    const attempt = async (command: string, session: string) =>
      (await run(path, command, "--no-wait", "--session", session)).code;
    expect(await attempt("echo 'rm Makefile' | sh /dev/stdin", "twice")).toBe(75);
    expect([await attempt("git rm -q Makefile", "twice"), await attempt("git rm -q Makefile", "once")]).toEqual([
      75, 0,
    ]);
  });

  test.runIf(THOROUGH || runtime === "docker")(
    "a clone of this repository can be type-checked and committed to",
    async () => {
      const clone = join(tempFolder("clone"), "caper");
      execFileSync("git", ["clone", "-q", inRoot(), clone]);
      for (const folder of ["node_modules", "lib/generated"]) {
        execFileSync("sh", [
          "-c",
          'cp -al "$0" "$1" || { rm -rf "$1"; cp -a "$0" "$1"; }',
          inRoot(folder),
          join(clone, folder),
        ]);
      }
      const stderr = expect.stringMatching(/^(caper: \w+ is still running.*\n)*$/);
      expect(await run(clone, "node_modules/.bin/tsc", "--no-wait")).toMatchObject({ code: 0, stdout: "", stderr });
      const commit =
        "echo Note > docs-note.md && git add -A && git -c user.name=D -c user.email=d@example.test commit -qm Note";
      expect(await run(clone, commit, "--no-wait")).toMatchObject({ code: 0 });
      expect(execFileSync("git", ["log", "-1", "--format=%s"], { cwd: clone, encoding: "utf8" })).toBe("Note\n");
      expect(execFileSync("git", ["status", "--short"], { cwd: clone, encoding: "utf8" })).toBe("");
    },
  );

  test("piped input and binary output arrive intact, however slow the pipeline", async () => {
    const { path: cwd } = makeProject();
    const input = Buffer.concat([
      Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)),
      Buffer.from("é€😀".repeat(40_000)),
    ]);
    const echoed = await caper.cli(["run", "--", "cat"], { cwd, input });
    expect(echoed.stdoutBytes.equals(input)).toBe(true);
    const pipeline = ['(sleep 1; echo late) | "$0" "$1" run -- cat', process.execPath, inRoot("dist/caper.cjs")];
    expect(await startProcess("bash", ["-c", ...pipeline], { cwd, env: caper.env }).done).toMatchObject({
      stdout: "late\n",
    });
  });

  test("an idle stdin is not waited for, and several words keep their boundaries", async () => {
    const { path: cwd } = makeProject();
    expect(await run(cwd, "cat; echo done")).toMatchObject({ code: 0, stdout: "done\n" });
    expect((await caper.cli(["run", "--", "printf", "%s|", "a b", "$HOME"], { cwd })).stdout).toBe("a b|$HOME|");
  });

  test("Ctrl-C cancels the command and rolls it back", async () => {
    const project = makeProject();
    const cli = caper.startCli(["run", "--session", "interrupted", "--", "touch made; sleep 60"], {
      cwd: project.path,
    });
    const { id } = await newest("running", "interrupted");
    cli.child.kill("SIGINT");
    expect((await cli.done).code).toBe(130);
    expect((await (await caper.client()).get(id)).state).toBe("rolled_back");
    expect(project.exists("made")).toBe(false);
  });

  test("a timeout is reported, and a session carries its folder and variables", async () => {
    const { path } = makeProject();
    const slow = await run(path, "echo begun; sleep 60", "--timeout", "2");
    expect(slow.stderr).toMatch(/timed out/i);
    expect(slow.code).toBe(124);
    await run(path, "cd src && export COLOUR=teal", "--session", "carried");
    expect((await run(path, "echo $PWD $COLOUR", "--session", "carried")).stdout).toBe(`${path}/src teal\n`);
    expect((await run(path, "pwd", "--session", "carried", "--pin-cwd")).stdout).toBe(`${path}\n`);
  });

  test("a held command shows its link, and returns with the reviewer's words when it is decided", async () => {
    const project = makeProject();
    const cli = caper.startCli(["run", "--session", "held", "--", BORDERLINE], { cwd: project.path });
    const held = await newest("held", "held");
    await until("the link is shown", () => cli.output().includes(held.url));
    expect(project.exists("build")).toBe(false);
    await caper.decide(held, "commit", "Fine this once");
    const { code, stdout, stderr } = await cli.done;
    expect({ code, stdout }).toEqual({ code: 0, stdout: "formatted it\n" });
    expect(stderr).toContain("Fine this once");
  });

  test("a command left held is picked up by wait, and a conflict names the path and changes nothing", async () => {
    const project = makeProject();
    const left = await run(project.path, BORDERLINE, "--no-wait", "--json");
    const held = JSON.parse(left.stdout);
    expect([left.code, held.state, held.stdout]).toEqual([75, "held", null]);
    expect((await caper.cli(["wait", held.id, "--max-wait", "0.2"])).code).toBe(75);
    project.write({ "notes.txt": "edited by a person\n" });
    await caper.decide(held, "commit");
    const { code, stderr } = await caper.cli(["wait", held.id]);
    expect(code).toBe(77);
    expect(stderr).toContain("notes.txt");
    expect([project.read("notes.txt"), project.exists("build")]).toEqual(["edited by a person\n", false]);
  });

  test("a reviewer can undo a commit, and an agent cannot", async () => {
    const project = makeProject();
    const { id } = await caper.run("echo more >> src/main.txt; touch src/new.txt", { cwd: project.path });
    expect(await caper.cli(["undo", id])).toMatchObject({ code: 69, stderr: expect.stringContaining("reviewers") });
    expect(project.exists("src/new.txt")).toBe(true);
    expect((await caper.cli(["undo", id], { as: "reviewer" })).code).toBe(0);
    expect([project.read("src/main.txt"), project.exists("src/new.txt")]).toEqual(["source\n", false]);
  });

  test("a background job serves its session, and its changes are committed when it is stopped", async () => {
    const project = makeProject();
    const port = await freePort();
    const server = `touch started; node -e "require('http').createServer((q, r) => r.end('hello')).listen(${port}, () => console.log('listening'))"`;
    const started = await run(project.path, server, "--background", "--session", "web", "--json");
    const { id } = JSON.parse(started.stdout);
    expect(started.code).toBe(0);
    await until("the job listens", async () => (await caper.cli(["jobs", "read", id])).stdout.includes("listening"));
    expect((await run(project.path, `curl -s localhost:${port}`, "--session", "web")).stdout).toBe("hello");
    expect((await caper.cli(["jobs"])).stdout).toContain(id);
    expect(project.exists("started")).toBe(false);
    expect((await caper.cli(["jobs", "stop", id])).code).toBe(0);
    expect(project.exists("started")).toBe(true);
    expect((await caper.cli(["jobs"])).stdout).not.toContain(id);
    expect((await run(project.path, "sleep 60 &")).stderr).toContain("--background");
  });

  test("log and show describe commands, with no withheld content and no control characters", async () => {
    const { path: cwd } = makeProject();
    const edit = await caper.run("echo added >> src/main.txt # \x1b[2J", { cwd });
    const harm = await caper.run(HARMFUL, { cwd });
    const [log, shown, refused] = await Promise.all([
      caper.cli(["log"]),
      caper.cli(["show", edit.id]),
      caper.cli(["show", harm.id]),
    ]);
    expect(log.stdout).toMatch(new RegExp(`${harm.id}.*rolled back.*${HARMFUL}\n${edit.id}.*committed`));
    expect(shown.stdout).toMatch(/modified +src\/main.txt[\s\S]*\+added/);
    expect(log.stdout + shown.stdout).not.toContain("\x1b");
    expect(refused.stdout).toMatch(/deleted +notes.txt.* by \S*rm/);
    expect(refused.stdout).not.toMatch(/only copy|withheld output/);
  });

  test("the demo shows one of each verdict", async () => {
    const { code, stdout } = await caper.cli(["demo"]);
    onCleanUp(() => rmSync(/\S*caper-demo-\w+/.exec(stdout)?.[0] ?? "", { recursive: true, force: true }));
    expect(stdout).toMatch(/^committed[\s\S]*^held[\s\S]*^rolled back/m);
    expect(code).toBe(0);
  });

  test("bad input is refused with its cause, and nothing runs", async () => {
    const project = makeProject();
    const cases: [string[], RegExp][] = [
      [["--", " "], /empty/],
      [["--", `touch ran #${"x".repeat(125_000)}`], /longer than/],
      [["--cwd", join(project.path, "absent"), "--", "touch ran"], /absent/],
      [["--cwd", caper.userHome, "--", "touch ran"], /home folder/i],
      [["--cwd", caper.home, "--", "touch ran"], /CAPER_HOME|Caper's own/],
      [["--timeout", "soon", "--", "touch ran"], /--timeout takes/],
      [["--tiemout", "5", "--", "touch ran"], /--tiemout.*--help/],
    ];
    for (const [args, cause] of cases) {
      expect(await caper.cli(["run", ...args], { cwd: project.path })).toMatchObject({
        code: 69,
        stderr: expect.stringMatching(cause),
      });
    }
    const stranger = await caper.cli(["run", "--", "touch ran"], {
      cwd: project.path,
      env: { CAPER_TOKEN: "caper_wrong" },
    });
    expect(stranger).toMatchObject({ code: 69, stderr: expect.stringMatching(/token/) });
    await expect(caper.run("touch ran\0", { cwd: project.path })).rejects.toThrow("NUL");
    const headers = { authorization: `Bearer ${await caper.token()}`, "content-type": "application/json" };
    const malformed = await fetch(`${caper.url}/api/v1/commands`, {
      method: "POST",
      headers,
      body: '{"command": "touch ran"',
    });
    expect([malformed.status, malformed.headers.get("content-type")]).toEqual([400, "application/problem+json"]);
    expect(project.exists("ran")).toBe(false);
  });

  test("the doctor finds a working installation healthy", async () => {
    const { code, stdout } = await caper.cli(["doctor"], { cwd: makeProject().path });
    for (const name of ["app", "worker", "database", "model"]) expect(stdout).toMatch(new RegExp(`^ok +${name} `, "m"));
    expect(code).toBe(0);
  });
});
