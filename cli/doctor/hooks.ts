import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "@/lib/machine/ports";
import { EXIT_CODES } from "@/sdk/outcome";
import type { Check } from "@/worker/host/doctor";
import { AGENT_NAMES, type AgentName } from "../agents/agent";
import { AGENTS } from "../agents/agents";
import { installedHooks, SCOPES, type Scope, settingsPath, toolHookCommand } from "../agents/hook-settings";
import { readSettings, valueAt } from "../agents/settings-files";
import { check } from "./check";

const HOME_PREFIX = /^CAPER_HOME=(?:[\w@%+=:,./-]|'[^']*'|\\')+ /;
const COMMAND_PATHS = [
  ["hookSpecificOutput", "updatedInput", "command"],
  ["hookSpecificOutput", "tool_input", "command"],
  ["updated_input", "command"],
];

/** Calls the hook as the agent would, and runs what it answers against a stopped app. */
async function prove(name: AgentName, hook: string, folder: string): Promise<void> {
  const { toolEvent, shellTool } = AGENTS[name];
  const env = { ...process.env, CAPER_URL: `http://127.0.0.1:${await freePort()}`, CAPER_TOKEN: "probe" };
  const shell = (line: string, input = ""): SpawnSyncReturns<string> =>
    spawnSync("sh", ["-c", line], { cwd: folder, env, input, encoding: "utf8", timeout: 30_000 });
  const call = { hook_event_name: toolEvent, tool_name: shellTool, cwd: folder, tool_input: { command: ": > ran" } };
  const { status, stdout, stderr } = shell(hook, JSON.stringify(call));
  if (status !== 0) throw new Error(`The hook blocks every command: ${stderr.trim()}`);
  const wrapped = COMMAND_PATHS.map((path) => valueAt(JSON.parse(stdout), ...path)).find(Boolean);
  if (typeof wrapped !== "string") throw new Error(`The hook refused a harmless command: ${stdout.trim()}`);
  if (shell(wrapped).status !== EXIT_CODES.failed || existsSync(join(folder, "ran"))) {
    throw new Error("With the app down, the command was not refused.");
  }
  if (shell(hook, "{").status !== 2) throw new Error("Unreadable input was not refused.");
}

async function checkScope(name: AgentName, scope: Scope): Promise<Check[]> {
  const [agent, path] = [AGENTS[name], settingsPath(name, scope)];
  let isInstalled = true;
  const result = await check(
    `${name} hook`,
    `Run \`caper install ${name} --scope ${scope}\`. ${agent.nextStep}`,
    async () => {
      const settings = readSettings(path);
      const [hook] = installedHooks(settings, name, agent.toolEvent);
      isInstalled = hook !== undefined;
      if (!hook) return "";
      // A repository's settings are not to be trusted, so no other command is run.
      if (hook.command.replace(HOME_PREFIX, "") !== toolHookCommand(name).replace(HOME_PREFIX, "")) {
        throw new Error(
          `The hook in ${path} starts another installation of Caper or Node, or was edited, so it was not run.`,
        );
      }
      if (!new RegExp(`^(?:${hook.matcher.replace(/^\*?$/, ".*")})$`).test(agent.shellTool)) {
        throw new Error(`The hook's matcher in ${path} leaves out ${agent.shellTool}.`);
      }
      const obstacle = agent.obstacle(
        path,
        SCOPES.map((other) => settingsPath(name, other)),
      );
      if (obstacle) throw new Error(`${agent.title} skips the hook in ${path}: ${obstacle}.`);
      const folder = mkdtempSync(join(tmpdir(), "caper-doctor-"));
      await prove(name, hook.command, folder).finally(() => rmSync(folder, { recursive: true, force: true }));
      return `active in ${path}; it wraps commands, and fails closed with the app down and on unreadable input`;
    },
  );
  return isInstalled ? [result] : [];
}

export async function checkHooks(): Promise<Check[]> {
  const checks: Check[] = [];
  for (const name of AGENT_NAMES) {
    const scopes = new Map(SCOPES.map((scope) => [settingsPath(name, scope), scope]));
    for (const scope of scopes.values()) checks.push(...(await checkScope(name, scope)));
  }
  const remedy = `Run \`caper install ${AGENT_NAMES.join("|")}\` in a project.`;
  return checks.length > 0
    ? checks
    : [{ name: "hooks", status: "warn", detail: "no agent has Caper's hook, here or for this user", remedy }];
}
