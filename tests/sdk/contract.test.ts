import { randomUUID } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { OpenAIProvider, Runner, RunState, setTracingDisabled } from "@openai/agents";
import { file, Manifest, SandboxAgent, shell } from "@openai/agents/sandbox";
import { afterAll, beforeAll, expect, test } from "vitest";
import { freePort } from "@/lib/machine/ports";
import { inRoot } from "@/scripts/build/inputs";
import { pythonTools } from "@/scripts/python-tools";
import { CaperClient, CaperError } from "@/sdk";
import contract from "@/sdk/contract/cases.json";
import { CaperSandboxClient } from "@/sdk/openai-agents";
import { LAST_WORDS, startScriptedAgent } from "../agents/scripted-agents";
import { startCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { startProcess } from "../support/process";
import { makeWorkspace, writeFiles } from "../support/workspace";
import { stepsOf } from "./contract-steps";
import { startRemoteWorker } from "./remote-worker";
import { buildWheel, pipInstall } from "./wheel";

/** All that the cases need, which the Python tests get as JSON. */
let setting;

beforeAll(async () => {
  setTracingDisabled(true);
  const [caper] = await Promise.all([startCaper(), pythonTools()]);
  const [url, token] = [caper.url, await caper.token()];
  setting = {
    template: makeWorkspace({ files: contract.committed, untracked: contract.untracked }).path,
    local: tempFolder("workspaces"),
    remote: await startRemoteWorker(caper),
    env: { ...caper.env, OF_THE_CLIENT: "by default" },
    clients: {
      agent: { url, token },
      reviewer: { url, token: await caper.token("reviewer") },
      stranger: { url, token: "caper_wrong" },
      offline: { url: `http://127.0.0.1:${await freePort()}`, token },
    },
  };
});

// The remote workspaces' paths lead here on the caller's own disk.
afterAll(() => expect(readdirSync(setting.remote.folder)).toEqual([]));

function matcher(key, value) {
  return typeof value === "string" && value.startsWith("~") && key ? expect.stringMatching(value.slice(1)) : value;
}

test.each(contract.cases)("TypeScript: $name", async ({ steps, remote }) => {
  const unique = randomUUID();
  const workspace = join(remote ? setting.remote.folder : setting.local, unique);
  const disk = remote ? join(setting.remote.disk, unique) : workspace;
  cpSync(setting.template, disk, { recursive: true });
  const values = { unique, workspace, worker: setting.remote.name, home: setting.env.HOME };
  let writes = [];
  const task = () => void writeFiles(disk, writes.shift() ?? {});
  let comment;
  const reviewer = new CaperClient(setting.clients.reviewer);
  const onHeld = ({ id, reportHash }) =>
    void (comment ? reviewer.decide(id, { verdict: "commit", reportHash, comment }) : reviewer.cancel(id));
  const stepsAs = Object.entries(setting.clients).map(([role, connection]) => {
    const client = new CaperClient({ ...connection, env: setting.env });
    return [role, stepsOf({ client, cwd: workspace, worker: remote && values.worker, session: unique, task, onHeld })];
  });

  for (const written of steps) {
    const filled = JSON.stringify(written).replace(/\$(\w+)/g, (whole, name) => values[name] ?? whole);
    const { as = "agent", gives = {}, leaves = {}, meanwhile, ...step } = JSON.parse(filled, matcher);
    // An adapter asks for the task before its read, and again before its write.
    writes = [{}, meanwhile];
    comment = step.approvedWith;
    const result = await Object.fromEntries(stepsAs)
      [as][step.do](step.with)
      .catch((error) => {
        if (!(error instanceof CaperError && "error" in gives)) throw error;
        return { error: error.code, status: error.status, message: error.message };
      });
    expect(result ?? {}, `${filled}\n${JSON.stringify(result)}\n`).toMatchObject(gives);
    if (result?.id) Object.assign(values, { id: result.id, reportHash: result.reportHash });
    for (const [name, content] of Object.entries(leaves)) {
      const path = resolve(disk, name);
      expect(existsSync(path) ? readFileSync(path, "utf8") : null, filled).toBe(content);
    }
  }
});

test("a SandboxAgent's run that was stored at an interruption goes on in its session, with its files as it left them", async () => {
  const work = makeWorkspace();
  const calls = ["echo $MODE >> task.md; export KEPT=yes", "echo $MODE $KEPT >> task.md"];
  const model = await startScriptedAgent(
    "responses",
    calls.map((cmd) => ["exec_command", { cmd }]),
  );
  const modelProvider = new OpenAIProvider({ baseURL: model.url, apiKey: "stand-in" });
  const runner = new Runner({ modelProvider });
  const needsApproval = async (_, { cmd }) => cmd === calls[1];
  const newAgent = () =>
    new SandboxAgent({
      name: "Developer",
      defaultManifest: new Manifest({
        entries: { "task.md": file({ content: "Do it\n" }) },
        environment: { MODE: "fast" },
      }),
      capabilities: [shell({ configureTools: (tools) => tools.map((tool) => ({ ...tool, needsApproval })) })],
    });
  const client = new CaperClient({ ...setting.clients.agent, env: setting.env });
  const options = () => ({ sandbox: { client: new CaperSandboxClient({ client, cwd: work.path }) } });

  const stored = (await runner.run(newAgent(), "Do the task", options())).state.toString();
  const agent = newAgent();
  const state = await RunState.fromString(agent, stored);
  for (const interruption of state.getInterruptions()) state.approve(interruption);
  expect(work.read("task.md")).toBe("Do it\nfast\n");
  expect((await runner.run(agent, state, options())).finalOutput).toBe(LAST_WORDS);
  expect(work.read("task.md")).toBe("Do it\nfast\nfast yes\n");
});

test("Python: the wheel passes the same cases, sync and async, and its own tests", { timeout: 600_000 }, async () => {
  const cwd = tempFolder("python-tests");
  cpSync(inRoot("sdk/python/tests"), cwd, { recursive: true });
  const env = {
    ...setting.env,
    PYTHONPATH: await pipInstall(await buildWheel()),
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    CAPER_TEST_SETTING: JSON.stringify({
      ...setting,
      cases: inRoot("sdk/contract/cases.json"),
      cli: inRoot("bin/caper"),
    }),
    PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1",
    PYTEST_ADDOPTS: process.env.PYTEST_ADDOPTS,
  };
  const pytest = join(await pythonTools(), "pytest");
  const { code, stdout, stderr } = await startProcess(pytest, ["-q", "--tb=short"], { cwd, env }).done;
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).not.toContain("skipped");
});
