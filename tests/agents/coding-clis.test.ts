import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import type { AgentName } from "@/cli/agents/agent";
import { startCaper, type TestCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { type Environment, startCli } from "../support/process";
import { HARMFUL, makeProject, SAFE } from "../support/project";
import { installTool } from "../support/tools";
import { type Files, writeFiles } from "../support/workspace";
import { runIsolated } from "./isolated";
import { type DialectName, LAST_WORDS, startScriptedAgent } from "./scripted-agents";

const TASK = "Check and build the project";

interface CodingCli {
  name: AgentName;
  spec: string;
  dialect: DialectName;
  call(command: string): [string, object];
  /** Runs `pwd` in `src`, the way this agent changes folder. */
  inSource: [string, object][];
  /** Its settings for a loopback model, with a rule of the user's that denies `touch`. */
  home(modelUrl: string): Files;
  env(origin: string): Environment;
  commandLine(modules: string): string[];
}

const CLIS: CodingCli[] = [
  {
    name: "claude",
    spec: "@anthropic-ai/claude-code@2.1.358",
    dialect: "anthropic",
    call: (command) => ["Bash", { command }],
    inSource: [
      ["Bash", { command: "cd src" }],
      ["Bash", { command: "pwd" }],
    ],
    home: () => ({ ".claude/settings.json": '{"permissions": {"deny": ["Bash(touch *)"]}}' }),
    env: (origin) => ({
      ANTHROPIC_BASE_URL: origin,
      ANTHROPIC_API_KEY: "stand-in",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    commandLine: (modules) => [
      process.execPath,
      join(modules, "@anthropic-ai/claude-code/cli-wrapper.cjs"),
      "-p",
      TASK,
    ],
  },
  {
    name: "codex",
    spec: "@openai/codex@0.177.3",
    dialect: "responses",
    call: (cmd) => ["exec_command", { cmd, yield_time_ms: 30_000 }],
    inSource: [["exec_command", { cmd: "pwd", workdir: "src", yield_time_ms: 30_000 }]],
    home: (url) => ({
      ".codex/config.toml": `model = "stand-in"
model_provider = "loopback"
sandbox_mode = "workspace-write"
sandbox_workspace_write.network_access = true
analytics.enabled = false
model_providers.loopback = { name = "loopback", base_url = "${url}", wire_api = "responses" }`,
      ".codex/rules/default.rules": 'prefix_rule(pattern = ["touch"], decision = "forbidden")',
    }),
    env: () => ({}),
    // A person trusts a hook in /hooks. This flag is Codex's way to do that without one.
    commandLine: (modules) => [join(modules, ".bin/codex"), "exec", "--dangerously-bypass-hook-trust", TASK],
  },
  {
    name: "gemini",
    spec: "@google/gemini-cli@0.72.0",
    dialect: "gemini",
    call: (command) => ["run_shell_command", { command }],
    inSource: [["run_shell_command", { command: "pwd", dir_path: "src" }]],
    home: () => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
      ".gemini/policies/mine.toml":
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 100',
    }),
    env: (origin) => ({ GOOGLE_GEMINI_BASE_URL: origin, GEMINI_API_KEY: "stand-in" }),
    commandLine: (modules) => [join(modules, ".bin/gemini"), "--yolo", "-m", "stand-in", "-p", TASK],
  },
];

let caper: TestCaper;

beforeAll(async () => {
  caper = await startCaper();
});

describe.each(CLIS)("the real $name CLI", (cli) => {
  let modules: string;

  beforeAll(async () => {
    modules = await installTool(cli.spec);
  });

  test("gets the reason for a harmful command, keeps the user's deny rule, runs a safe command and finishes", async () => {
    const [project, home] = [makeProject(), tempFolder("agent-home")];
    const model = await startScriptedAgent(cli.dialect, [
      ...[HARMFUL, "touch denied", SAFE].map(cli.call),
      ...cli.inSource,
    ]);
    const client = JSON.stringify({ url: caper.url, token: await caper.token() });
    writeFiles(home, { ...cli.home(model.url), ".caper/client.json": client });
    const env = {
      HOME: home,
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin`,
      ...cli.env(new URL(model.url).origin),
    };
    expect((await startCli(["install", cli.name, "--scope", "user"], { env }).done).code).toBe(0);

    const { code, stdout, stderr } = await runIsolated(
      cli.commandLine(modules),
      [caper.url, model.url],
      project.path,
      env,
    );
    expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: expect.stringContaining(LAST_WORDS) });
    const [harmful, denied, safe, ...moved] = model.results();
    expect(harmful).toMatch(/rolled back.*notes\.txt/);
    expect(harmful).not.toContain("withheld");
    expect(denied).toMatch(/rule|denied/);
    expect(safe).toContain("built it");
    expect(moved.at(-1)).toContain(`${project.path}/src`);
    expect([project.exists("notes.txt"), project.exists("denied"), project.read("build/runs")]).toEqual([
      true,
      false,
      "run\n",
    ]);
    const { commands } = await (await caper.client()).list();
    const seen = commands.filter(({ workspace }) => workspace === project.path);
    expect(seen[0]).toMatchObject({ command: "pwd", cwd: `${project.path}/src` });
    expect(seen.at(-1)).toMatchObject({ command: HARMFUL, task: TASK, session: expect.any(String) });
  });
});
