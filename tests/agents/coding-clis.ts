import { join } from "node:path";
import type { AgentName } from "@/cli/agents/agent";
import type { Environment } from "../support/process";
import { cacheFolder } from "../support/tools";
import type { Files } from "../support/workspace";
import type { DialectName, ScriptedCall } from "./scripted-agents";

export const TASK = "Check and build the project";

export interface Fixture {
  modelUrl: string;
  /** The command line of an MCP server. */
  mcp?: { command: string; args: string[] };
  /** More of the agent's own settings. */
  settings?: object;
}

/** How to run a real coding CLI against a loopback model, and what it calls its tools. */
export interface CodingCli {
  name: AgentName;
  spec: string;
  dialect: DialectName;
  shell(command: string, folder?: string): ScriptedCall;
  mcp(tool: string): ScriptedCall;
  home(fixture: Fixture): Files;
  env(origin: string): Environment;
  commandLine(modules: string): string[];
}

const PLATFORM = `${process.platform}-${process.arch}`;

export const CLAUDE: CodingCli = {
  name: "claude",
  spec: "@anthropic-ai/claude-code@2.1.358",
  dialect: "anthropic",
  shell: (command) => ["Bash", { command }],
  mcp: (tool) => [`mcp__fixture__${tool}`, {}],
  home: ({ mcp, settings }) => ({
    ".claude/settings.json": JSON.stringify(settings ?? {}),
    ".claude.json": JSON.stringify({ mcpServers: { fixture: mcp } }),
  }),
  env: (origin) => ({
    ANTHROPIC_BASE_URL: origin,
    ANTHROPIC_API_KEY: "stand-in",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  }),
  commandLine: (modules) => [join(modules, `@anthropic-ai/claude-code-${PLATFORM}/claude`), "-p", TASK],
};

export const CODEX: CodingCli = {
  name: "codex",
  spec: "@openai/codex@0.177.3",
  dialect: "responses",
  shell: (cmd, workdir) => ["exec_command", { cmd, workdir, login: false, yield_time_ms: 30_000 }],
  mcp: (tool) => [`mcp__fixture__${tool}`, {}],
  home: ({ modelUrl, mcp, settings }) => ({
    // It offers apply_patch only to a model that it knows.
    ".codex/config.toml": `model = "gpt-5.5"
model_provider = "loopback"
sandbox_workspace_write.exclude_slash_tmp = true
analytics.enabled = false
model_providers.loopback = { name = "loopback", base_url = "${modelUrl}", wire_api = "responses" }
${mcp ? `mcp_servers.fixture = { command = "${mcp.command}", args = ${JSON.stringify(mcp.args)}, required = true }` : ""}`,
    ".codex/hooks.json": JSON.stringify(settings ?? {}),
  }),
  env: () => ({}),
  // A person trusts a hook in /hooks. This flag is Codex's way to do that without one.
  commandLine: (modules) => [join(modules, ".bin/codex"), "exec", "--dangerously-bypass-hook-trust", TASK],
};

export const GEMINI: CodingCli = {
  name: "gemini",
  spec: "@google/gemini-cli@0.72.0",
  dialect: "gemini",
  shell: (command, dir_path) => ["run_shell_command", { command, dir_path }],
  mcp: (tool) => [`mcp_fixture_${tool}`, {}],
  home: ({ mcp, settings }) => ({
    ".gemini/settings.json": JSON.stringify({
      security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      model: { disableLoopDetection: true },
      mcpServers: { fixture: mcp },
      ...settings,
    }),
  }),
  env: (origin) => ({ GOOGLE_GEMINI_BASE_URL: origin, GEMINI_API_KEY: "stand-in", GEMINI_CLI_NO_RELAUNCH: "true" }),
  commandLine: (modules) => [join(modules, ".bin/gemini"), "-m", "stand-in", "-p", TASK],
};

export const COPILOT: CodingCli = {
  name: "copilot",
  spec: "@github/copilot@1.0.102",
  dialect: "chat",
  shell: (command) => ["bash", { command, description: "A step" }],
  mcp: (tool) => [`fixture-${tool}`, {}],
  home: ({ mcp }) => ({
    ".copilot/mcp-config.json": JSON.stringify({ mcpServers: { fixture: mcp && { ...mcp, tools: ["*"] } } }),
  }),
  env: (origin) => ({
    COPILOT_PROVIDER_BASE_URL: `${origin}/v1`,
    COPILOT_MODEL: "stand-in",
    COPILOT_OFFLINE: "true",
    // It unpacks itself there, which takes longer than a test.
    XDG_CACHE_HOME: join(cacheFolder(), "copilot-cache"),
  }),
  commandLine: (modules) => [join(modules, `@github/copilot-${PLATFORM}/copilot`), "-p", TASK],
};

export const OPENCODE: CodingCli = {
  name: "opencode",
  spec: "opencode-ai@1.19.5",
  dialect: "chat",
  shell: (command, workdir) => ["bash", { command, workdir }],
  mcp: (tool) => [`fixture_${tool}`, {}],
  home: ({ modelUrl, mcp, settings }) => ({
    ".config/opencode/opencode.json": JSON.stringify({
      model: "loopback/stand-in",
      autoupdate: false,
      snapshot: false,
      provider: {
        loopback: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: modelUrl },
          models: { "stand-in": {}, "gpt-5": {} },
        },
      },
      mcp: { fixture: mcp && { type: "local", command: [mcp.command, ...mcp.args] } },
      ...settings,
    }),
  }),
  env: () => ({
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    npm_config_offline: "true",
  }),
  commandLine: (modules) => [join(modules, `opencode-${PLATFORM}/bin/opencode`), "run", ...TASK.split(" ")],
};
