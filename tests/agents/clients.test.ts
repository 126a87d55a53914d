import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { beforeAll, describe, expect, test } from "vitest";
import { AGENT_NAMES, type AgentName } from "@/cli/agents/agent";
import { freePort } from "@/lib/machine/ports";
import { inRoot } from "@/scripts/build/inputs";
import { startCaper, type TestCaper } from "../support/caper";
import { onCleanUp } from "../support/cleanup";
import { type Environment, startProcess } from "../support/process";
import { BORDERLINE, HARMFUL, makeProject, SAFE } from "../support/project";
import { until } from "../support/until";
import { callHook, readAnswer, toolCall } from "./hook-calls";

let caper: TestCaper;

beforeAll(async () => {
  caper = await startCaper();
});

describe("a hooked command", () => {
  async function throughHook(
    agent: AgentName,
    cwd: string,
    tool: object,
    { env = {} as Environment, after = "" } = {},
  ) {
    const { stdout } = await callHook(
      agent,
      toolCall(agent, cwd, tool, { session_id: cwd, conversation_id: cwd }),
      caper.env,
    );
    const shell = { cwd, env: { PATH: "/usr/bin:/bin", ...env } };
    return startProcess("bash", ["--norc", "-c", readAnswer(agent, stdout).command + after], shell).done;
  }

  test.each(AGENT_NAMES)(
    "from %s runs through Caper, and not at all with the app down or a bad token",
    async (agent) => {
      const project = makeProject();
      for (const env of [{ CAPER_URL: `http://127.0.0.1:${await freePort()}` }, { CAPER_TOKEN: "caper_wrong" }]) {
        const refused = await throughHook(agent, project.path, { command: SAFE }, { env });
        expect(refused).toMatchObject({ code: 69, stderr: expect.stringMatching(/not running|token/) });
      }
      expect((await throughHook(agent, project.path, { command: HARMFUL })).code).toBe(77);
      expect(await throughHook(agent, project.path, { command: SAFE })).toMatchObject({
        code: 0,
        stdout: "built it\n",
      });
      expect(project.read("build/runs")).toBe("run\n");
    },
  );

  test.each(AGENT_NAMES)("from %s gets the agent's variables, but not its API key", async (agent) => {
    const env = { NODE_ENV: "staging", ANTHROPIC_API_KEY: "fixture4key8of2the6agent" };
    const command = "echo $NODE_ENV.$ANTHROPIC_API_KEY.";
    expect((await throughHook(agent, makeProject().path, { command }, { env })).stdout).toBe("staging..\n");
  });

  test("moves the agent's own shell with cd, and keeps its exit code", async () => {
    const { path } = makeProject();
    const { stdout } = await throughHook(
      "claude",
      path,
      { command: "cd src && echo in; exit 4" },
      { after: '; echo "$? $PWD"' },
    );
    expect(stdout).toBe(`in\n4 ${path}/src\n`);
  });

  test("that is held returns before the agent's timeout, and `caper wait` gets its one result", async () => {
    const project = makeProject();
    const held = await throughHook("claude", project.path, { command: BORDERLINE, timeout: 6000 });
    const [followUp = "", id = ""] = /caper wait (\w[\w-]*)/.exec(held.stderr) ?? [];
    expect(held.code).toBe(75);
    await caper.decide(await (await caper.client()).wait(id, { untilHeld: true }), "commit");
    expect(await throughHook("claude", project.path, { command: followUp })).toMatchObject({
      code: 0,
      stdout: "formatted it\n",
    });
    expect(project.read("build/runs")).toBe("run\n");
  });

  test("that is the `caper cancel` which Caper advised rolls a long command back", async () => {
    const project = makeProject();
    const left = await caper.cli(["run", "--max-wait", "1", "--", "touch made; sleep 600"], { cwd: project.path });
    const [followUp = "", id = ""] = /caper cancel (\w+)/.exec(left.stderr) ?? [];
    expect((await throughHook("claude", project.path, { command: followUp })).code).toBe(0);
    expect([(await (await caper.client()).get(id)).state, project.exists("made")]).toEqual(["rolled_back", false]);
  });
});

test("the MCP SDK's client gets reasons, results, holds, jobs and cancellations", async () => {
  const project = makeProject();
  const client = new Client({ name: "test", version: "1" });
  const args = [inRoot("dist/caper.cjs"), "mcp", "--max-wait", "3"];
  const env = { CAPER_HOME: caper.home, HOME: caper.userHome, NODE_ENV: "staging" };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: project.path, env }));
  onCleanUp(() => client.close());
  const call = async (name: string, input: Record<string, unknown> = {}) => {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input });
    return { text: JSON.stringify(content), isError, ...(structuredContent as { id: string; state: string }) };
  };
  const settled = async (first: Promise<{ id: string }>) => {
    const { id } = await first;
    return until("it ends", async () =>
      call("wait", { id }).then((result) => /committed|rolled_back/.test(result.state) && result),
    );
  };

  expect(await settled(call("run", { command: HARMFUL }))).toMatchObject({
    isError: true,
    text: expect.stringContaining("notes.txt"),
  });
  expect(await settled(call("run", { command: SAFE }))).toMatchObject({
    isError: false,
    stdout: "built it\n",
    exitCode: 0,
  });
  expect(await settled(call("run", { command: "echo $NODE_ENV.$CAPER_HOME" }))).toMatchObject({ stdout: "staging.\n" });
  expect(await call("run", { command: " " })).toMatchObject({ isError: true, text: expect.stringContaining("empty") });

  // The agent writes the task, so it consents to nothing.
  const claimed = await call("run", { command: "rm notes.txt", task: "Delete notes.txt" });
  expect((await call("wait", { id: claimed.id })).state).toBe("held");
  await call("cancel", { id: claimed.id });

  const held = await call("run", { command: BORDERLINE });
  expect(held.text).toContain("`wait` tool");
  await caper.decide(await (await caper.client()).wait(held.id, { untilHeld: true }), "commit");
  expect(await call("wait", { id: held.id })).toMatchObject({ state: "committed", stdout: "formatted it\n" });

  expect(await call("cancel", { id: held.id })).toMatchObject({
    isError: true,
    text: expect.stringContaining("too late"),
  });
  expect(await call("cancel", { id: "unknown" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("no command"),
  });

  const long = await call("run", { command: "touch made; sleep 600" });
  expect(long.text).toMatch(/still running.*`wait` tool.*`cancel` tool/);
  const progress: unknown[] = [];
  await client.callTool({ name: "wait", arguments: { id: long.id } }, undefined, {
    onprogress: ({ message }) => progress.push(message),
  });
  expect(progress).toContainEqual(expect.stringContaining("still running"));
  expect(await call("cancel", { id: long.id })).toMatchObject({ isError: false, state: "rolled_back" });
  expect(project.exists("made")).toBe(false);

  const { id } = await call("run", { command: "echo up; sleep 600", background: true });
  await until("the job has written", async () => (await call("read_job", { id })).text.includes("up\\n"));
  expect((await call("list_jobs")).text).toContain(id);
  expect((await settled(call("stop_job", { id }))).state).toBe("committed");
});
