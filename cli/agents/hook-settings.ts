import { join } from "node:path";
import { isRecord } from "@/lib/machine/files";
import { fromCurrentFolder } from "../current-folder";
import { type AgentName, type Json, listOf } from "./agent";
import { AGENTS } from "./agents";
import { addValue, removeValue } from "./jsonc-edit";
import { parseSettings, projectFolders, valueAt } from "./settings-files";
import { selfInvocation } from "./wrapper";

export const SCOPES = ["project", "user", "managed"] as const;
export type Scope = (typeof SCOPES)[number];

export function settingsPath(name: AgentName, scope: Scope, project = "."): string {
  const { projectFolder, hooksFile, userFolder, managedFile } = AGENTS[name];
  if (scope === "managed") return managedFile;
  if (scope === "user") return join(userFolder(), hooksFile);
  return join(projectFolders(fromCurrentFolder(project)).at(-1) ?? ".", projectFolder, hooksFile);
}

export interface InstalledHook {
  command: string;
  matcher: string;
  /** What to remove to be rid of it: its group, unless the user's own hooks share that. */
  path: (string | number)[];
}

export function installedHooks(settings: Json, name: AgentName, event: string): InstalledHook[] {
  const isOurs = (command: unknown): command is string =>
    typeof command === "string" && new RegExp(`(^|[\\s/'"])caper['"]? hook ${name}\\b`).test(command);
  return listOf(valueAt(settings, "hooks", event)).flatMap((group, index) => {
    const members = valueAt(group, "hooks") === undefined ? [group] : listOf(valueAt(group, "hooks"));
    return members.flatMap((member, position) => {
      const command = valueAt(member, "command");
      const path = ["hooks", event, index, ...(members.length > 1 ? ["hooks", position] : [])];
      return isOurs(command) ? [{ command, path, matcher: String(valueAt(group, "matcher") ?? "") }] : [];
    });
  });
}

function checked(text: string, path: string, events: string[]): Json {
  const settings = parseSettings(text, path);
  const { hooks = {} } = settings;
  if (!isRecord(hooks) || events.some((event) => !Array.isArray(hooks[event] ?? []))) {
    throw new Error(`"hooks" in ${path} is not an object of lists, so nothing was changed. Correct it first.`);
  }
  return settings;
}

function withoutHook(text: string, path: string, name: AgentName, event: string): string {
  const [hook] = installedHooks(checked(text, path, [event]), name, event);
  return hook ? withoutHook(removeValue(text, hook.path), path, name, event) : text;
}

/** The shell supplies the refusal when Caper cannot even start. */
export function toolHookCommand(name: AgentName): string {
  return `${selfInvocation(["hook", name])} || exit 2`;
}

export function withHooks(original: string, path: string, name: AgentName): string {
  const agent = AGENTS[name];
  const entries = {
    [agent.toolEvent]: agent.toolHook(toolHookCommand(name)),
    [agent.promptEvent]: agent.promptHook(`${selfInvocation(["hook", name])} || true`),
  };
  const settings = checked(original, path, Object.keys(entries));
  let text = original;
  for (const [key, value] of Object.entries(agent.emptySettings)) {
    if (settings[key] === undefined) text = addValue(text, [key], value);
  }
  for (const [event, entry] of Object.entries(entries)) {
    if (listOf(valueAt(settings, "hooks", event)).some((group) => JSON.stringify(group) === JSON.stringify(entry)))
      continue;
    text = addValue(withoutHook(text, path, name, event), ["hooks", event, -1], entry);
  }
  return text;
}

export function withoutHooks(original: string, path: string, name: AgentName): string {
  let text = original;
  const dropIfEmpty = (...keys: string[]): void => {
    if (Object.keys(valueAt(parseSettings(text, path), ...keys) ?? [0]).length === 0) text = removeValue(text, keys);
  };
  for (const event of [AGENTS[name].promptEvent, AGENTS[name].toolEvent]) {
    const before = text;
    text = withoutHook(text, path, name, event);
    if (text !== before) dropIfEmpty("hooks", event);
  }
  if (text !== original) dropIfEmpty("hooks");
  return text;
}
