import { existsSync } from "node:fs";
import { messageOf } from "@/lib/domain/common/errors";
import { readIfPresent } from "@/lib/machine/files";
import { findProgram } from "@/lib/machine/processes";
import { AGENT_NAMES, type AgentName, type Scope } from "./agent";
import { AGENTS } from "./agents";
import { saveEdit, settingsEdits } from "./change-settings";
import { type InstalledHook, scopesOf, settingsPath, toolHookIn } from "./hook-settings";
import { matchesTool } from "./rivals";

export interface AgentCoverage {
  agent: AgentName;
  title: string;
  /** Its program is on PATH, or this user has its settings folder. */
  present: boolean;
  /** The scopes in which Caper's hook is installed and switched on. */
  hooked: Scope[];
  /** Why the agent skips a hook that is installed. */
  problem?: string;
}

export function isPresent(name: AgentName): boolean {
  return existsSync(AGENTS[name].userFolder()) || AGENTS[name].programs.some((program) => findProgram(program));
}

export function hookAt(name: AgentName, path: string): InstalledHook | undefined {
  return toolHookIn(readIfPresent(path) ?? "", path, name);
}

/** Earlier versions hooked only the shell. */
export function seesEveryTool({ matcher }: InstalledHook): boolean {
  return matchesTool(matcher, "any_other_tool");
}

export function upgradeNotice(name: AgentName, project: string): string | undefined {
  try {
    const outdated = scopesOf(name).find((scope) => {
      const hook = hookAt(name, settingsPath(name, scope, project));
      return hook && !seesEveryTool(hook);
    });
    return (
      outdated &&
      `Caper's hook in ${settingsPath(name, outdated, project)} sees only the shell, so file, web and MCP tools are not checked. ` +
        `Upgrade it: \`caper install ${name} --scope ${outdated}\``
    );
  } catch {
    return undefined;
  }
}

function coverageOf(agent: AgentName, project: string | undefined): AgentCoverage {
  const scopes = scopesOf(agent).filter((scope) => project || scope !== "project");
  const files = scopes.map((scope) => settingsPath(agent, scope, project));
  let problem: string | undefined;
  const hooked = scopes.filter((scope) => {
    const path = settingsPath(agent, scope, project);
    try {
      const hook = hookAt(agent, path);
      if (!hook) return false;
      const isAimed = matchesTool(hook.matcher, AGENTS[agent].shellTool);
      const obstacle = isAimed ? AGENTS[agent].obstacle(path, files) : `the matcher in ${path} leaves out the shell`;
      problem ??= obstacle;
      return !obstacle;
    } catch (error) {
      problem ??= messageOf(error);
      return false;
    }
  });
  return { agent, title: AGENTS[agent].title, present: isPresent(agent), hooked, problem };
}

/** Every agent that Caper knows. It reads a few small files, starts no program and never throws. */
export function agentCoverage(project?: string): AgentCoverage[] {
  return AGENT_NAMES.map((agent) => coverageOf(agent, project));
}

/** Hooks each agent that is present, and prints nothing. */
export function installEverywhere(scope: Scope = "user"): { agent: AgentName; path: string; nextStep: string }[] {
  return AGENT_NAMES.filter((agent) => isPresent(agent) && scopesOf(agent).includes(scope)).map((agent) => {
    for (const edit of settingsEdits(agent, scope, true)) saveEdit(edit, agent);
    return { agent, path: settingsPath(agent, scope), nextStep: AGENTS[agent].nextStep };
  });
}
