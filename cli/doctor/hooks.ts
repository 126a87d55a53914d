import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "@/lib/machine/ports";
import { EXIT_CODES } from "@/sdk/outcome";
import type { Check } from "@/worker/host/doctor";
import { AGENT_NAMES, type AgentName, type Scope } from "../agents/agent";
import { AGENTS } from "../agents/agents";
import { settingsEdits } from "../agents/change-settings";
import { hookAt, isPresent, seesEveryTool } from "../agents/coverage";
import { hookCommands, type InstalledHook, scopesOf, settingsPath } from "../agents/hook-settings";
import { describeRival, matchesTool } from "../agents/rivals";
import { valueAt } from "../agents/settings-files";
import { fromCurrentFolder } from "../current-folder";
import { check } from "./check";

const HOME_OPTION = / --home (?:[\w@%+=:,./-]|'[^']*'|\\')+/;
const ARGUMENT_PATHS = [
  ["hookSpecificOutput", "updatedInput"],
  ["hookSpecificOutput", "tool_input"],
  ["updated_input"],
  ["args"],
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
  const wrapped = ARGUMENT_PATHS.map((path) => valueAt(JSON.parse(stdout), ...path, "command")).find(Boolean);
  if (typeof wrapped !== "string") throw new Error(`The hook refused a harmless command: ${stdout.trim()}`);
  if (shell(wrapped).status !== EXIT_CODES.failed || existsSync(join(folder, "ran"))) {
    throw new Error("With the app down, the command was not refused.");
  }
  if (shell(hook, "{").status !== 2) throw new Error("Unreadable input was not refused.");
}

function refuseIfAltered(name: AgentName, scope: Scope, hook: InstalledHook): void {
  const [{ shellTool }, path, { strict }] = [AGENTS[name], settingsPath(name, scope), hookCommands(name)];
  if (!matchesTool(hook.matcher, shellTool)) throw new Error(`The hook's matcher in ${path} leaves out ${shellTool}.`);
  if (!seesEveryTool(hook)) {
    throw new Error(
      `The hook in ${path} sees only the shell, as in earlier versions, and not file, web or MCP tools. Upgrade it.`,
    );
  }
  // A repository's settings are not to be trusted, so no other command is run.
  if (hook.command.replace(HOME_OPTION, "") !== strict.replace(HOME_OPTION, "")) {
    throw new Error(
      `The hook in ${path} starts another installation of Caper or Node, or was edited, so it was not run.`,
    );
  }
  const [missing] = hook.command === strict ? settingsEdits(name, scope, true) : [];
  if (missing)
    throw new Error(`Some of Caper's hooks or rules in ${missing.path} are missing, changed or out of order.`);
}

async function checkScope(name: AgentName, scope: Scope): Promise<Check[]> {
  const [agent, path] = [AGENTS[name], settingsPath(name, scope)];
  let isInstalled = true;
  const result = await check(
    `${name} hook`,
    `Run \`caper install ${name} --scope ${scope}\`. ${agent.nextStep}`,
    async () => {
      const hook = hookAt(name, path);
      isInstalled = hook !== undefined;
      if (!hook) return "";
      const unbeatable = agent.rivals?.(agent.shellTool, fromCurrentFolder()).find(({ remedy }) => remedy);
      if (unbeatable) throw new Error(describeRival(unbeatable));
      refuseIfAltered(name, scope, hook);
      const obstacle = agent.obstacle(
        path,
        scopesOf(name).map((other) => settingsPath(name, other)),
      );
      if (obstacle) throw new Error(`${agent.title} skips the hook in ${path}: ${obstacle}.`);
      const folder = mkdtempSync(join(tmpdir(), "caper-doctor-"));
      await prove(name, hook.command, folder).finally(() => rmSync(folder, { recursive: true, force: true }));
      return `active in ${path}; it sees every tool, wraps commands, and fails closed with the app down and on unreadable input`;
    },
  );
  return isInstalled ? [result] : [];
}

async function checkAgent(name: AgentName): Promise<Check[]> {
  const { title, rivals, shellTool } = AGENTS[name];
  const checks: Check[] = [];
  const scopes = new Map(scopesOf(name).map((scope) => [settingsPath(name, scope), scope]));
  for (const scope of scopes.values()) checks.push(...(await checkScope(name, scope)));
  const warning = (detail: string, remedy?: string): Check => ({
    name: `${name} hook`,
    status: "warn",
    detail,
    remedy,
  });
  if (checks.length === 0) {
    return isPresent(name)
      ? [warning(`${title} is on this machine, and not hooked here`, `Run \`caper install ${name}\`.`)]
      : [];
  }
  const others = checks.every(({ status }) => status === "ok") ? (rivals?.(shellTool, fromCurrentFolder()) ?? []) : [];
  return [...checks, ...others.map((rival) => warning(describeRival(rival)))];
}

export async function checkHooks(): Promise<Check[]> {
  const checks: Check[] = [];
  for (const name of AGENT_NAMES) checks.push(...(await checkAgent(name)));
  const remedy = "Run `caper install` in a project.";
  return checks.length > 0
    ? checks
    : [{ name: "hooks", status: "warn", detail: "no agent has Caper's hook, here or for this user", remedy }];
}
