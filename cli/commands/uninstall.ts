import { changeSettings } from "../agents/change-settings";
import { withoutHooks } from "../agents/hook-settings";
import { print } from "../terminal";
import type { Arguments } from "../usage/arguments";

export async function main(args: Arguments<"uninstall">): Promise<number> {
  const { path, outcome } = changeSettings(args, withoutHooks);
  if (outcome === "unchanged") print(`Caper has no hook in ${path}. Nothing changed; --scope names another file.`);
  else print(outcome === "shown" ? "\nNothing was written." : `\nRemoved Caper's hooks from ${path}.`);
  return 0;
}
