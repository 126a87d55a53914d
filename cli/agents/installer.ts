import { createTwoFilesPatch } from "diff";
import { messageOf } from "@/lib/domain/common/errors";
import { EXIT_CODES } from "@/sdk/outcome";
import { parseChoice } from "../options";
import { colourDiff, print, tell } from "../terminal";
import type { Arguments } from "../usage/arguments";
import { type AgentName, parseAgentName, SCOPES, type Scope } from "./agent";
import { type FileEdit, saveEdit, settingsEdits } from "./change-settings";
import { scopesOf, settingsPath } from "./hook-settings";

export interface SettingsChange {
  name: AgentName;
  path: string;
  outcome: "unchanged" | "shown" | "written";
}

interface Job {
  isInstalled: boolean;
  /** The agents to change when none is named. */
  all(): AgentName[];
  report(change: SettingsChange): void;
}

function show({ path, before, after }: FileEdit): void {
  const patch = createTwoFilesPatch(path, path, before, after, undefined, undefined, { context: 1 });
  print(colourDiff(patch.slice(patch.indexOf("---")).replaceAll("\r", "")));
}

function change(name: AgentName, scope: Scope, isInstalled: boolean, isDryRun: boolean): SettingsChange {
  const edits = settingsEdits(name, scope, isInstalled);
  for (const edit of edits) {
    if (!isDryRun) saveEdit(edit, name);
    show(edit);
  }
  return {
    name,
    path: settingsPath(name, scope),
    outcome: edits.length === 0 ? "unchanged" : isDryRun ? "shown" : "written",
  };
}

/** Changes the settings that the arguments name, and shows the difference. One agent's broken file stops no other's. */
export function changeSettings({ values, positionals }: Arguments<"install" | "uninstall">, job: Job): number {
  const scope = parseChoice("--scope", values.scope ?? (values.user ? "user" : "project"), SCOPES);
  const names =
    positionals.length > 0
      ? positionals.map(parseAgentName)
      : job.all().filter((name) => scopesOf(name).includes(scope));
  let exitCode = 0;
  for (const name of names) {
    try {
      job.report(change(name, scope, job.isInstalled, values["dry-run"] === true));
    } catch (error) {
      tell(messageOf(error));
      exitCode = EXIT_CODES.failed;
    }
  }
  return exitCode;
}
