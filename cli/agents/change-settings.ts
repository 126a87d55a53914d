import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { createTwoFilesPatch } from "diff";
import { readIfPresent, replaceFile } from "@/lib/machine/files";
import { parseChoice } from "../options";
import { colourDiff, print } from "../terminal";
import type { Arguments } from "../usage/arguments";
import { type AgentName, parseAgentName } from "./agent";
import { AGENTS } from "./agents";
import { SCOPES, settingsPath } from "./hook-settings";
import { parseSettings } from "./settings-files";

export interface SettingsChange {
  name: AgentName;
  path: string;
  outcome: "unchanged" | "shown" | "written";
}

export function saveSettings(path: string, text: string, name: AgentName): void {
  // Settings are often a link into a repository of dotfiles, which must stay one.
  const target = existsSync(path) ? realpathSync(path) : path;
  const isEmpty = text.replace(/\s/g, "") === JSON.stringify(AGENTS[name].emptySettings);
  if (isEmpty && target === path) {
    rmSync(path);
    return;
  }
  mkdirSync(dirname(target), { recursive: true });
  replaceFile(target, text, (statSync(target, { throwIfNoEntry: false })?.mode ?? 0o644) & 0o777);
}

/** Applies an edit to the settings file that the arguments name, and shows the difference. */
export function changeSettings(
  { values, positionals }: Arguments<"install" | "uninstall">,
  edit: (text: string, path: string, name: AgentName) => string,
): SettingsChange {
  const name = parseAgentName(positionals.length > 1 ? positionals.join(" ") : positionals[0]);
  const path = settingsPath(name, parseChoice("--scope", values.scope ?? (values.user ? "user" : "project"), SCOPES));
  const before = readIfPresent(path) ?? "";
  const after = edit(before, path, name);
  if (after === before) return { name, path, outcome: "unchanged" };
  // An edit that broke the file would switch off the user's other settings.
  parseSettings(after, path);
  if (!values["dry-run"]) saveSettings(path, after, name);
  const patch = createTwoFilesPatch(path, path, before, after, undefined, undefined, { context: 1 });
  print(colourDiff(patch.slice(patch.indexOf("---")).replaceAll("\r", "")));
  return { name, path, outcome: values["dry-run"] ? "shown" : "written" };
}
