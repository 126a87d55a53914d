import { existsSync } from "node:fs";
import { readIfPresent } from "@/lib/machine/files";
import { findProgram } from "@/lib/machine/processes";
import { AGENT_NAMES, type AgentName } from "./agent";
import { AGENTS } from "./agents";
import { saveSettings } from "./change-settings";
import { installedHooks, type Scope, settingsPath, withHooks } from "./hook-settings";
import { readSettings } from "./settings-files";

export interface AgentCoverage {
  agent: AgentName;
  /** Its program is on PATH, or this user has its settings folder. */
  present: boolean;
  /** The scopes in which Caper's hook is installed and switched on. */
  hooked: Scope[];
}

function isPresent(name: AgentName): boolean {
  return existsSync(AGENTS[name].userFolder()) || findProgram(name) !== undefined;
}

function isHooked(name: AgentName, path: string, files: string[]): boolean {
  try {
    return (
      installedHooks(readSettings(path), name, AGENTS[name].toolEvent).length > 0 && !AGENTS[name].obstacle(path, files)
    );
  } catch {
    // An agent skips settings that it cannot read.
    return false;
  }
}

/** Every agent that Caper knows. It reads a few small files, starts no program and never throws. */
export function agentCoverage(project?: string): AgentCoverage[] {
  const scopes: Scope[] = project ? ["project", "user", "managed"] : ["user", "managed"];
  return AGENT_NAMES.map((agent) => {
    const files = scopes.map((scope) => settingsPath(agent, scope, project));
    const hooked = scopes.filter((scope) => isHooked(agent, settingsPath(agent, scope, project), files));
    return { agent, present: isPresent(agent), hooked };
  });
}

/** Hooks each agent that is present, and prints nothing. */
export function installEverywhere(scope: Scope = "user"): { agent: AgentName; path: string; nextStep: string }[] {
  return AGENT_NAMES.filter(isPresent).map((agent) => {
    const path = settingsPath(agent, scope);
    saveSettings(path, withHooks(readIfPresent(path) ?? "", path, agent), agent);
    return { agent, path, nextStep: AGENTS[agent].nextStep };
  });
}
