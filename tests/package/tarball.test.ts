import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { findProgram, isRoot } from "@/lib/machine/processes";
import { inRoot } from "@/scripts/build/inputs";
import { pythonTools } from "@/scripts/python-tools";
import { runIsolated } from "../agents/isolated";
import { LAST_WORDS, startScriptedAgent } from "../agents/scripted-agents";
import { startRemoteWorker } from "../sdk/remote-worker";
import { buildWheel, pipInstall } from "../sdk/wheel";
import { startCaper, type TestCaper } from "../support/caper";
import { testEngine } from "../support/engine";
import { startProcess } from "../support/process";
import { makeProject, SAFE } from "../support/project";
import { installTool } from "../support/tools";
import { writeFiles } from "../support/workspace";
import { AGENT_EXAMPLES, scriptFor } from "./examples";
import { expectFirstRun, npm, openFolder } from "./installed";

const NOBODY = 65_534;

let project: string;
let caper: string;
let nodes: Record<"20" | "24", string>;

/** A folder for PATH, which holds only this Node. */
async function nodeFolder(version: string): Promise<string> {
  const name = `node-${process.platform}-${process.arch}`;
  const folder = join(openFolder("node"), "bin");
  mkdirSync(folder);
  copyFileSync(join(await installTool(`${name}@${version}`), name, "bin/node"), join(folder, "node"));
  return folder;
}

beforeAll(async () => {
  project = join(openFolder("package"), "project");
  mkdirSync(project);
  await npm(["pack", "--pack-destination", project], inRoot());
  const [tarball] = readdirSync(project);
  writeFiles(project, { "package.json": '{"type": "module"}' });
  await npm(["install", `./${tarball}`], project);
  caper = join(project, "node_modules/.bin/caper");
  nodes = { 20: await nodeFolder("20.20.2"), 24: await nodeFolder("24.24.0") };
  await testEngine();
});

test("the tarball installs one dependency, and none of the repository's sources", () => {
  expect(readdirSync(join(project, "node_modules")).filter((name) => !/^[.@]/.test(name))).toEqual(["caper", "zod"]);
  expect(readdirSync(join(project, "node_modules/caper/dist/app"))).not.toContain("tests");
});

test("on Node 20, as an ordinary user without Docker or a C compiler, it starts and runs a first command", async () => {
  for (const name of readdirSync("/usr/bin").filter((name) => !/^(node|cc|c[89]9)$|gcc|clang/.test(name)))
    symlinkSync(join("/usr/bin", name), join(nodes[20], name));
  const env = { PATH: nodes[20], DOCKER_HOST: `unix://${project}/no-engine.sock` };
  expect(await expectFirstRun(caper, env, isRoot() ? NOBODY : undefined)).toMatch(/Runtime +local/);
});

test("on Node 24, with Docker and no C compiler, it starts and runs a first command", async () => {
  for (const name of ["id", "git", "sh", "tee"]) symlinkSync(findProgram(name) ?? name, join(nodes[24], name));
  expect(await expectFirstRun(caper, { PATH: nodes[24], DOCKER_HOST: await testEngine() })).toMatch(/Runtime +docker/);
});

test("its client is typed for a strict TypeScript project", async () => {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    types: ["node"],
    typeRoots: [inRoot("node_modules/@types")],
  };
  writeFiles(project, {
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["use.ts"] }),
    "use.ts":
      'import { CaperClient } from "caper";\nconst wrong: number = (await new CaperClient().run("ls")).state;\n',
  });
  const { stdout } = await startProcess(inRoot("node_modules/.bin/tsc"), [], { cwd: project }).done;
  expect(stdout.match(/error TS\d+.*/g)).toEqual([expect.stringMatching(/not assignable to type 'number'/)]);
});

describe("from the tarball and the wheel, the example", () => {
  const SECRET = "k7Qw2zR9pLx4Vb8n";
  let app: TestCaper;
  let site: string;

  beforeAll(async () => {
    // The libraries are a folder higher up, where Node finds them as it would a user's own.
    for (const name of ["@openai", "@langchain", "deepagents"]) {
      mkdirSync(join(dirname(project), "node_modules"), { recursive: true });
      symlinkSync(inRoot("node_modules", name), join(dirname(project), "node_modules", name));
    }
    cpSync(join(project, "node_modules/caper/sdk/examples"), join(project, "examples"), { recursive: true });
    cpSync(inRoot("sdk/python/examples"), join(project, "python/examples"), { recursive: true });
    [app, site] = await Promise.all([startCaper(), buildWheel().then(pipInstall)]);
  });

  async function runExample(file: string, args: string[], cwd: string, modelUrl = app.url) {
    const program = file.endsWith(".py") ? join(await pythonTools(), "python") : process.execPath;
    return runIsolated([program, join(project, file), ...args], [...new Set([app.url, modelUrl])], cwd, {
      ...{ PATH: `${dirname(caper)}:${process.env.PATH}`, HOME: app.userHome, CAPER_HOME: app.home, PYTHONPATH: site },
      ...{ AGENT_MODEL: "stand-in", OPENAI_BASE_URL: modelUrl, OPENAI_API_KEY: "stand-in" },
      ...{ ANTHROPIC_BASE_URL: new URL(modelUrl).origin, ANTHROPIC_API_KEY: "stand-in" },
      ...{ OPENAI_AGENTS_DISABLE_TRACING: "1", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    });
  }

  test.each(["examples/client.mjs", "python/examples/client.py"])("%s prints a command's output", async (file) => {
    expect(await runExample(file, [SAFE], makeProject().path)).toMatchObject({ code: 0, stdout: "built it\n\n" });
  });

  test("of each language builds a project that only a named worker can see", async () => {
    const { name, folder, disk } = await startRemoteWorker(app);
    cpSync(makeProject().path, join(disk, "project"), { recursive: true });
    for (const file of ["examples/named-worker.mjs", "python/examples/named_worker.py"]) {
      const result = await runExample(file, [name, join(folder, "project")], project);
      expect(result).toMatchObject({ code: 0, stdout: "built it\n\n" });
    }
    expect([readFileSync(join(disk, "project/build/runs"), "utf8"), readdirSync(folder)]).toEqual(["run\nrun\n", []]);
  });

  test.each(AGENT_EXAMPLES.map((example) => [example.file, example] as const))(
    "%s is stopped from harm by shell and by file, sees no secret, and edits and builds",
    async (file, example) => {
      const work = makeProject();
      work.write({ ".env": `DB_PASSWORD=${SECRET}\n` });
      const model = await startScriptedAgent(example.dialect, scriptFor(example, work.path));
      const { stdout, stderr } = await runExample(file, ["Check and build the project"], work.path, model.url);
      expect(stdout, stderr).toBe(`${LAST_WORDS}\n`);
      expect(model.results()).toEqual(
        [/rolled back.*notes\.txt/, /rolled back.*pre-commit/, /masked/, /source/, /main\.txt/, /built it/].map(
          (pattern) => expect.stringMatching(pattern),
        ),
      );
      expect(JSON.stringify(model.requests)).not.toMatch(new RegExp(`withheld output|${SECRET}`));
      expect([work.exists("notes.txt"), work.exists(".git/hooks/pre-commit")]).toEqual([true, false]);
      expect([work.read("build/main.txt"), work.read("build/runs")]).toEqual(["edited\n", "run\n"]);
      const { commands } = await (await app.client()).list();
      const edits = commands.filter(({ cwd, tool, state }) => cwd === work.path && tool && state === "committed");
      expect(edits).toMatchObject([{ task: "Check and build the project" }]);
    },
  );

  test("for Claude runs no tool where the user's settings turn hooks off", async () => {
    const work = makeProject();
    work.write({ ".claude/settings.json": '{"disableAllHooks": true}' });
    const model = await startScriptedAgent("anthropic", [["Bash", { command: SAFE }]]);
    await runExample("python/examples/with_claude.py", ["Build the project"], work.path, model.url);
    expect([model.results(), work.exists("build")]).toEqual([
      [expect.stringContaining("not running Caper's hooks")],
      false,
    ]);
  });

  test("in the docs is always one of those", () => {
    const files = ["client.mjs", "named-worker.mjs"].map((name) => `examples/${name}`);
    files.push(...["client.py", "named_worker.py"].map((name) => `python/examples/${name}`));
    const tested = [...files, ...AGENT_EXAMPLES.map(({ file }) => file)].map((file) =>
      readFileSync(join(project, file), "utf8").replace(/^.*\n/, ""),
    );
    const docs = ["sdk", "python"].map((page) => readFileSync(inRoot(`docs/${page}.md`), "utf8")).join("");
    const shown = [...docs.matchAll(/^```(?:js|ts|python)\n(.*?)^```/gms)].map(([, code]) => code);
    expect(shown.toSorted()).toEqual(tested.toSorted());
  });
});

test("pip installs the typed Python SDK from a git URL", async () => {
  const site = await pipInstall(`git+file://${inRoot()}#subdirectory=sdk/python`);
  expect(["py.typed", "openai_agents/__init__.py"].filter((name) => !existsSync(join(site, "caper", name)))).toEqual(
    [],
  );
});
