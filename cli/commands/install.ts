import { AGENT_NAMES, type AgentName } from "../agents/agent";
import { AGENTS } from "../agents/agents";
import { isPresent } from "../agents/coverage";
import { changeSettings, type SettingsChange } from "../agents/installer";
import { describeRival } from "../agents/rivals";
import { fromCurrentFolder } from "../current-folder";
import { print, tell } from "../terminal";
import type { Arguments } from "../usage/arguments";

function found(): AgentName[] {
  const names = AGENT_NAMES.filter(isPresent);
  if (names.length === 0) {
    throw new Error(`No coding agent was found on PATH or in your home folder. Name one: ${AGENT_NAMES.join(", ")}.`);
  }
  return names;
}

function report({ name, path, outcome }: SettingsChange): void {
  const { title, nextStep, rivals, shellTool } = AGENTS[name];
  if (outcome === "unchanged") print(`Caper is already installed in ${path}. Nothing changed.`);
  if (outcome === "shown") print("\nNothing was written.");
  if (outcome === "written")
    print(`\nInstalled Caper's hooks for ${title} in ${path}.\n${nextStep}\n\`caper doctor\` checks them.\n`);
  if (outcome !== "shown")
    for (const rival of rivals?.(shellTool, fromCurrentFolder()) ?? []) tell(describeRival(rival));
}

export async function main(args: Arguments<"install">): Promise<number> {
  return changeSettings(args, { isInstalled: true, all: found, report });
}
