import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { beforeAll, expect, test } from "vitest";
import type { AgentName } from "@/cli/agents/agent";
import { freePort } from "@/lib/machine/ports";
import { isAlive } from "@/lib/machine/processes";
import { inRoot } from "@/scripts/build/inputs";
import { startCaper, type TestCaper } from "../support/caper";
import { onCleanUp } from "../support/cleanup";
import { setPolicy } from "../support/policy";
import { type Environment, startProcess } from "../support/process";
import { BORDERLINE, makeProject } from "../support/project";
import { until } from "../support/until";
import type { Workspace } from "../support/workspace";
import { readAnswer, toolCall } from "./hook-calls";

let caper: TestCaper;
let project: Workspace;
let calls = 0;

beforeAll(async () => {
  [caper, project] = [await startCaper(), makeProject()];
  await setPolicy(caper, { tools: { hold: ["wiki/*"] }, networkRules: [{ host: "ask.example.test", action: "ask" }] });
});

/** The hook as it is installed. */
function hook(agent: AgentName, input: object | string, env: Environment = {}) {
  const args = [process.execPath, inRoot("bin/caper"), "hook", agent];
  return startProcess(inRoot("bin/relay"), args, {
    env: { ...caper.env, ...env },
    input: typeof input === "string" ? input : JSON.stringify(input),
  }).done;
}

async function use(agent: AgentName, tool_name: string, args: object, env?: Environment) {
  const { stdout } = await hook(
    agent,
    toolCall(agent, project.path, args, { tool_name, tool_use_id: `call_${calls++}` }),
    env,
  );
  return readAnswer(agent, stdout);
}

async function start(command: string, env: Environment = {}) {
  const wrapped = (await use("claude", "Bash", { command })).command;
  return startProcess("bash", ["--norc", "-c", wrapped], { cwd: project.path, env: { ...caper.env, ...env } });
}

function residents(): string[] {
  const folder = join(caper.home, "relay");
  return readdirSync(folder)
    .filter((name) => /^\.\w+$/.test(name))
    .flatMap((name) => readdirSync(join(folder, name)))
    .filter(isAlive);
}

async function newest() {
  const [command] = (await (await caper.client()).list({ limit: 1 })).commands;
  if (!command) throw new Error("There is no command");
  return command;
}

test("calls at once each get their own variables, bytes and exit code, from one resident process", async () => {
  await hook("claude", { hook_event_name: "UserPromptSubmit", session_id: "talk", cwd: project.path, prompt: "Go" });
  const first = residents();
  expect(first).toHaveLength(1);
  const sizes = Array.from({ length: 20 }, (_, index) => index * 500);
  const results = await Promise.all(
    sizes.map(async (size, index) => {
      const command = `printf ' \\0\\377\\\\%%s\\n'; head -c ${size} /dev/zero; printf %s "$MINE" >&2; exit ${index}`;
      return (await start(command, { MINE: ` a\n${index}\\n é ` })).done;
    }),
  );
  expect(results.map(({ code, stdoutBytes, stderr }) => [code, stdoutBytes, stderr])).toEqual(
    sizes.map((size, index) => [
      index,
      Buffer.concat([Buffer.from(" \0\xff\\%s\n", "latin1"), Buffer.alloc(size)]),
      ` a\n${index}\\n é `,
    ]),
  );
  expect(residents()).toEqual(first);
  expect(await hook("claude", "{")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("not valid JSON"),
  });
});

test("a caller with other certificates gets a resident that trusts them, and the command sees the variable", async () => {
  const key = join(caper.userHome, "key");
  const certificate = join(caper.userHome, "company.crt");
  execFileSync(
    "openssl",
    [
      "req",
      "-x509",
      "-newkey",
      "ec",
      "-pkeyopt",
      "ec_paramgen_curve:P-256",
      "-nodes",
      "-subj",
      "/CN=localhost",
      "-addext",
      "subjectAltName=IP:127.0.0.1",
      "-keyout",
      key,
      "-out",
      certificate,
    ],
    { stdio: "ignore" },
  );
  const secure = createServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (client) =>
    pipeline(client, connect(Number(new URL(caper.url).port), "127.0.0.1"), client, () => {}),
  );
  await once(secure.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => secure.close());
  const CAPER_URL = `https://127.0.0.1:${(secure.address() as AddressInfo).port}`;
  expect(await (await start("true", { CAPER_URL })).done).toMatchObject({
    code: 69,
    stderr: expect.stringContaining("SELF_SIGNED"),
  });
  for (const count of [2, 2]) {
    const { stdout, stderr } = await (
      await start('cat "$NODE_EXTRA_CA_CERTS"', { CAPER_URL, NODE_EXTRA_CA_CERTS: certificate })
    ).done;
    expect(stdout, stderr).toContain(readFileSync(certificate, "utf8").trim());
    expect(residents()).toHaveLength(count);
  }
});

test("a wrapper that is killed cancels its command", async () => {
  const running = await start(BORDERLINE);
  await until("it is held", () => running.output().includes("held for review"));
  running.child.kill("SIGKILL");
  await until("it is rolled back", async () => (await newest()).cause === "cancelled");
  expect(project.exists("notes.txt")).toBe(true);
});

test("a resident that dies fails its call without running it again, and the next call starts another", async () => {
  const running = await start(BORDERLINE);
  await until("it is held", () => running.output().includes("held for review"));
  const held = await newest();
  for (const resident of residents()) process.kill(Number.parseInt(resident, 10), "SIGKILL");
  expect(await running.done).toMatchObject({ code: 69, stderr: expect.stringContaining("ended before it answered") });
  expect((await newest()).id).toBe(held.id);
  expect((await (await start(`caper cancel ${held.id}`)).done).code).toBe(0);
  expect(residents()).toHaveLength(1);
});

test("an approved page or MCP call goes on once", async () => {
  for (const [tool, args] of [
    ["mcp__wiki__save", { page: "a" }],
    ["WebFetch", { url: "https://ask.example.test/" }],
  ] as const) {
    expect(await use("claude", tool, args)).toMatchObject({
      decision: "deny",
      reason: expect.stringContaining("same call again"),
    });
    await caper.decide(await newest(), "commit");
    expect((await use("claude", tool, args)).decision).toBeUndefined();
    expect((await use("claude", tool, args)).decision).toBe("deny");
    await caper.decide(await newest(), "rollback");
  }
});

test("with the app down an edit is blocked, and a read is still decided", async () => {
  const down = { CAPER_URL: `http://127.0.0.1:${await freePort()}` };
  project.write({ ".env": "API_TOKEN=k9Xq2LmZ7vRt4BnW8sYp\n" });
  const write = toolCall("claude", project.path, { file_path: "a", content: "" }, { tool_name: "Write" });
  expect(await hook("claude", write, down)).toMatchObject({ code: 2, stderr: expect.stringContaining("Cannot reach") });
  expect((await use("claude", "Read", { file_path: ".env" }, down)).decision).toBe("deny");
  expect((await use("claude", "Read", { file_path: "Makefile" }, down)).decision).toBeUndefined();
});

test.each([
  [
    "cursor",
    "Write",
    (path: string) => ({ file_path: path, content: "new\n" }),
    "Delete",
    (path: string) => ({ file_path: path }),
  ],
  [
    "copilot",
    "create_file",
    (path: string) => ({ filePath: path, content: "new\n" }),
    "apply_patch",
    (path: string) => ({ input: `*** Begin Patch\n*** Delete File: ${path}\n*** End Patch` }),
  ],
] as const)("the documented calls of %s's editor are judged", async (agent, writer, write, remover, remove) => {
  const ask = async (tool_name: string, tool_input: object) => {
    const input = {
      hook_event_name: agent === "cursor" ? "preToolUse" : "PreToolUse",
      session_id: agent,
      cwd: project.path,
      tool_name,
      tool_input,
    };
    return readAnswer(agent, (await hook(agent, input)).stdout);
  };
  expect((await ask(writer, write(join(project.path, agent)))).decision).not.toBe("deny");
  project.write({ [agent]: "new\n" });
  await until("the edit has arrived", async () => (await newest()).state === "committed");
  expect(await newest()).toMatchObject({ tool: writer, session: agent });
  expect((await ask(remover, remove(join(project.path, "notes.txt")))).decision).toBe("deny");
  await (await caper.client()).cancel((await newest()).id);
  expect(
    (await ask(agent === "cursor" ? "Read" : "read_file", { [agent === "cursor" ? "file_path" : "filePath"]: ".env" }))
      .decision,
  ).toBe("deny");
  expect(
    (await ask(agent === "cursor" ? "Shell" : "run_in_terminal", { command: "ls", cwd: "", timeout: 30_000 })).command,
  ).toMatch(/ run (?!.*--timeout)/);
});
