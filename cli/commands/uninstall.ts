import { AGENT_NAMES } from "../agents/agent";
import { changeSettings, type SettingsChange } from "../agents/installer";
import { print } from "../terminal";
import type { Arguments } from "../usage/arguments";

function report({ path, outcome }: SettingsChange): void {
  if (outcome === "unchanged") print(`Caper has no hook in ${path}. Nothing changed; --scope names another file.`);
  else print(outcome === "shown" ? "\nNothing was written." : `\nRemoved Caper's hooks from ${path}.`);
}

export async function main(args: Arguments<"uninstall">): Promise<number> {
  return changeSettings(args, { isInstalled: false, all: () => [...AGENT_NAMES], report });
}
