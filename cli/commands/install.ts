import { AGENTS } from "../agents/agents";
import { changeSettings } from "../agents/change-settings";
import { withHooks } from "../agents/hook-settings";
import { print } from "../terminal";
import type { Arguments } from "../usage/arguments";

export async function main(args: Arguments<"install">): Promise<number> {
  const { name, path, outcome } = changeSettings(args, withHooks);
  const { title, nextStep } = AGENTS[name];
  if (outcome === "unchanged") print(`Caper is already installed in ${path}. Nothing changed.`);
  if (outcome === "shown") print("\nNothing was written.");
  if (outcome === "written")
    print(`\nInstalled Caper's hooks for ${title} in ${path}.\n${nextStep}\n\`caper doctor\` checks them.`);
  return 0;
}
