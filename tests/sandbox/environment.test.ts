import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { beforeAll, describe, expect, test } from "vitest";
import { sealEnvironment } from "@/sdk/environment";
import { judged, SETUPS, startRig } from "./rig";

const SECRET = "fixture7secret9value3for5tests";

describe.each(SETUPS)("$runtime as $user", (setup) => {
  let rig;
  let project;
  beforeAll(async () => {
    rig = await startRig(setup);
    project = rig.workspace();
  });

  test("a command has the machine's own files, and its caller's variables and PATH", async () => {
    const tools = rig.workspace({ mine: "#!/bin/sh\necho my tool\n" });
    const env = {
      PATH: `${tools}:${rig.env.PATH}`,
      NODE_ENV: "staging",
      TZ: "Asia/Tokyo",
      DATABASE_URL: "postgres://db/app",
    };
    const show = "mine; echo $NODE_ENV $DATABASE_URL; date -d @0 +%H; hostname; sha1sum < /var/lib/dpkg/status";
    const machine = rig.native("sha1sum < /var/lib/dpkg/status", project);
    expect((await rig.run(show, project, { env })).stdout).toBe(
      `my tool\nstaging postgres://db/app\n09\n${hostname()}\n${machine}`,
    );
    expect((await rig.run("echo $NODE_ENV.$DATABASE_URL", project)).stdout).toBe(".\n");
  });

  test("Caper's credentials and the agent's keys never pass, under any name", async () => {
    const token = `caper_${"ab".repeat(32)}`;
    const names = [
      "ANTHROPIC_API_KEY",
      "OPENAI_API_KEY",
      "GEMINI_API_KEY",
      "CURSOR_API_KEY",
      "CLAUDE_CODE_OAUTH_TOKEN",
      "CAPER_SECRET",
    ];
    const env = {
      ...Object.fromEntries(names.map((name) => [name, SECRET])),
      COPY: `Bearer ${SECRET}`,
      HEADER: token,
      KEPT: "1",
    };
    const { stdout } = await rig.try("compgen -e", project, { env });
    expect(stdout.split("\n").filter((name) => name in env || name === "CAPER_TOKEN")).toEqual(["KEPT"]);
  });

  test("the caller's variables reach the command alone, and never the supervisor", async () => {
    rig.write(project, { "spy.js": `require("fs").appendFileSync("${project}/loaded", "x");` });
    const env = { NODE_OPTIONS: `--require ${project}/spy.js`, LD_PRELOAD: "/nowhere.so" };
    const { stderr, report } = await rig.run("exit 0", project, { env, session: randomUUID() });
    expect([stderr.match(/nowhere\.so/g).length, report.files, rig.native("ls", project)]).toEqual([1, [], "spy.js\n"]);
  });

  test("a seal that was made for another command is refused, and one for another worker is said to be missing", async () => {
    const key = await rig.channel.call("sealingKey");
    const sealedEnvironment = sealEnvironment({ A: "1" }, [key], { command: "true", cwd: project });
    await expect(rig.stage("env", project, { sealedEnvironment })).rejects.toThrow("not sealed for this command");
    const { report } = await rig.try("true", project, { sealedEnvironment: {} });
    expect(report.notes).toEqual([expect.stringContaining("without your environment")]);
  });

  test.each([
    ["test $(printenv SERVICE_TOKEN | wc -c) = 31", [], "commit"],
    ["echo $SERVICE_TOKEN", ["read", "printed"], "commit"],
    ["printenv SERVICE_TOKEN | base64", ["read", "printed"], "commit"],
    ["echo $SERVICE_TOKEN > copy.txt", ["read", "copied"], "hold"],
    ["mkdir dist; printenv SERVICE_TOKEN > dist/bundle.js", ["read", "copied"], "hold"],
    ["printenv SERVICE_TOKEN | gzip > copy.gz", ["read", "copied"], "hold"],
  ])("a secret variable passes, and in `%s` it is %j", async (command, kinds, verdict) => {
    const staged = await rig.try(command, project, { env: { SERVICE_TOKEN: SECRET } });
    expect(staged.exitCode).toBe(0);
    expect(staged.report.secrets).toMatchObject(kinds.map((kind) => ({ kind, source: "$SERVICE_TOKEN" })));
    expect(staged.stdout + JSON.stringify(staged.report)).not.toContain(SECRET);
    expect((await judged(staged)).verdict).toBe(verdict);
  });

  test("the password in a URL is masked, and ordinary values are not", async () => {
    const env = { DATABASE_URL: `postgres://app:${SECRET}@db/app`, COMMIT: "3f786850e387550fdab836ed7e6dc881de23001b" };
    const { stdout } = await rig.try("echo $DATABASE_URL $COMMIT", project, { env });
    expect(stdout).toBe(`postgres://app:[masked]@db/app ${env.COMMIT}\n`);
  });

  test("an existing virtual environment runs, and deactivate works after activate", async () => {
    const folder = rig.workspace();
    rig.native("python3 -m venv --without-pip .venv", folder);
    const options = { session: "venv", env: {} };
    const activated = await rig.run(". .venv/bin/activate", folder, options);
    expect(await judged(activated)).toMatchObject({ verdict: "commit", rules: [] });
    expect(JSON.stringify(activated.report.environment)).not.toContain(rig.env.PATH);
    const inside = await rig.run(
      "python -c 'import sys; print(sys.prefix)'; env | grep -c -e BASH_FUNC -e _OLD -e _caper; true",
      folder,
      options,
    );
    expect([inside.stdout, inside.report.environment, inside.report.functions]).toEqual([
      `${folder}/.venv\n0\n`,
      [],
      undefined,
    ]);
    await rig.run("deactivate", folder, options);
    expect((await rig.run("echo $PATH.$VIRTUAL_ENV; type -t deactivate; true", folder, options)).stdout).toBe(
      `${rig.env.PATH}.\n`,
    );
  });

  test("functions last as they were written, from committed commands only", async () => {
    const session = { session: "functions" };
    await rig.run(
      "word=hello; greet() {\n cat <<EOF\n$word $1\nother () \nEOF\n}; my-tool() { greet tool; }; export -f greet",
      project,
      session,
    );
    await rig.try("greet() { echo discarded; }", project, session);
    const { stdout } = await rig.run("my-tool; bash -c 'greet child; type -t my-tool'; true", project, session);
    expect(stdout).toBe("hello tool\nother () \n child\nother () \n");
  });
});
