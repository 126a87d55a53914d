import { join } from "node:path";
import { isRecord } from "@/lib/machine/files";
import { fromCurrentFolder } from "../current-folder";
import { type AgentName, type HookCommands, type Json, listOf, SCOPES, type Scope } from "./agent";
import { AGENTS } from "./agents";
import { addValue, removeValue } from "./jsonc-edit";
import { parseSettings, projectFolders, valueAt } from "./settings-files";
import { selfInvocation } from "./wrapper";

export function scopesOf(name: AgentName): Scope[] {
  return SCOPES.filter((scope) => scope !== "managed" || AGENTS[name].managedFile);
}

export function settingsPath(name: AgentName, scope: Scope, project = "."): string {
  const { title, projectFolder, hooksFile, userFolder, managedFile } = AGENTS[name];
  if (scope === "user") return join(userFolder(), hooksFile);
  if (scope === "project")
    return join(projectFolders(fromCurrentFolder(project)).at(-1) ?? ".", projectFolder, hooksFile);
  if (!managedFile) throw new Error(`${title} has no hooks for a whole machine. Use --scope user.`);
  return managedFile;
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
      const command = valueAt(member, "command") ?? valueAt(member, "bash");
      const path = ["hooks", event, index, ...(members.length > 1 ? ["hooks", position] : [])];
      return isOurs(command) ? [{ command, path, matcher: String(valueAt(group, "matcher") ?? "") }] : [];
    });
  });
}

/** Caper's hook for tools, in a settings file or a plugin. */
export function toolHookIn(text: string, path: string, name: AgentName): InstalledHook | undefined {
  const { plugin, toolEvent } = AGENTS[name];
  if (!plugin) return installedHooks(parseSettings(text, path), name, toolEvent)[0];
  const command = /^const HOOK = (".*");$/m.exec(text)?.[1];
  return command ? { command: JSON.parse(command), matcher: "", path: [] } : undefined;
}

/** The shell supplies the refusal when Caper cannot even start. */
export function hookCommands(name: AgentName): HookCommands {
  const hook = selfInvocation(["hook", name]);
  return { strict: `${hook} || exit 2`, lenient: `${hook} || true` };
}

function checked(text: string, path: string, lists: string[][]): Json {
  const settings = parseSettings(text, path);
  for (const keys of lists) {
    const fits = (length: number): boolean =>
      length < keys.length
        ? isRecord(valueAt(settings, ...keys.slice(0, length)) ?? {})
        : Array.isArray(valueAt(settings, ...keys) ?? []);
    if (!keys.every((_, index) => fits(index + 1))) {
      throw new Error(`"${keys[0]}" in ${path} is not an object of lists, so nothing was changed. Correct it first.`);
    }
  }
  return settings;
}

function withoutHook(text: string, path: string, name: AgentName, event: string): string {
  const [hook] = installedHooks(checked(text, path, [["hooks", event]]), name, event);
  return hook ? withoutHook(removeValue(text, hook.path), path, name, event) : text;
}

function refuseForeignPlugin(text: string, path: string, name: AgentName): void {
  if (text.trim() && !toolHookIn(text, path, name))
    throw new Error(`${path} is not Caper's, so nothing was changed. Move it first.`);
}

export function withHooks(original: string, path: string, name: AgentName, scope: Scope = "project"): string {
  const agent = AGENTS[name];
  if (agent.plugin) {
    refuseForeignPlugin(original, path, name);
    return agent.plugin(hookCommands(name));
  }
  const entries = Object.entries(agent.hooks(hookCommands(name), scope));
  const lists = agent.listItems?.() ?? [];
  const settings = checked(original, path, [
    ...entries.map(([event]) => ["hooks", event]),
    ...lists.map(({ at }) => at),
  ]);
  let text = original;
  for (const [key, value] of Object.entries(agent.emptySettings)) {
    if (settings[key] === undefined) text = addValue(text, [key], value);
  }
  for (const [event, entry] of entries) {
    const groups = listOf(valueAt(settings, "hooks", event)).slice(
      agent.lastListedWins && event === agent.toolEvent ? -1 : 0,
    );
    if (groups.some((group) => JSON.stringify(group) === JSON.stringify(entry))) continue;
    text = addValue(withoutHook(text, path, name, event), ["hooks", event, -1], entry);
  }
  for (const { at, items } of lists) {
    const missing = items.filter((item) => !listOf(valueAt(settings, ...at)).includes(item));
    text = missing.reduce((before, item) => addValue(before, [...at, -1], item), text);
  }
  return text;
}

/** Removes the list at `keys` if it is now empty, and so on upwards. */
function pruned(text: string, path: string, keys: string[]): string {
  const isEmpty = keys.length > 0 && Object.keys(valueAt(parseSettings(text, path), ...keys) ?? [0]).length === 0;
  return isEmpty ? pruned(removeValue(text, keys), path, keys.slice(0, -1)) : text;
}

export function withoutHooks(original: string, path: string, name: AgentName): string {
  const agent = AGENTS[name];
  if (agent.plugin) return toolHookIn(original, path, name) ? "" : original;
  let text = original;
  // Without the hook, such rules are the user's own.
  for (const { at, items } of toolHookIn(original, path, name) ? (agent.listItems?.() ?? []).toReversed() : []) {
    for (const item of items.toReversed()) {
      const index = listOf(valueAt(parseSettings(text, path), ...at)).lastIndexOf(item);
      if (index >= 0) text = pruned(removeValue(text, [...at, index]), path, at);
    }
  }
  for (const event of Object.keys(agent.hooks(hookCommands(name), "project")).reverse()) {
    const without = withoutHook(text, path, name, event);
    if (without !== text) text = pruned(without, path, ["hooks", event]);
  }
  return text;
}
