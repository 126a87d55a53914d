import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { readIfPresent, replaceFile } from "@/lib/machine/files";
import type { AgentName, Scope } from "./agent";
import { AGENTS } from "./agents";
import { settingsPath, withHooks, withoutHooks } from "./hook-settings";
import { parseSettings } from "./settings-files";

export interface FileEdit {
  path: string;
  before: string;
  /** Empty if the file is to go. */
  after: string;
}

const POLICY_HEADER = "# Written by `caper install`, and removed when the last of these hooks is uninstalled.";
const POLICY_USER = "# hook: ";

/** One policy file serves the user's hook and those of all projects, so it lists them. */
export function policyEdit(name: AgentName, scope: Scope, isInstalled: boolean): FileEdit | undefined {
  const { policy } = AGENTS[name];
  if (!policy) return undefined;
  const [path, own] = [policy.path(scope), POLICY_USER + JSON.stringify(settingsPath(name, scope))];
  const before = readIfPresent(path) ?? "";
  if (!before.startsWith(POLICY_HEADER) && before !== "") {
    if (isInstalled) throw new Error(`${path} is not Caper's, so nothing was changed. Move it first.`);
    return undefined;
  }
  const others = before.split("\n").filter((line) => line.startsWith(POLICY_USER) && line !== own);
  const users = [...others, ...(isInstalled ? [own] : [])].sort();
  return { path, before, after: users.length > 0 ? [POLICY_HEADER, ...users, "", policy.text()].join("\n") : "" };
}

/** What installing or uninstalling would change. */
export function settingsEdits(name: AgentName, scope: Scope, isInstalled: boolean): FileEdit[] {
  const path = settingsPath(name, scope);
  const before = readIfPresent(path) ?? "";
  const after = isInstalled ? withHooks(before, path, name, scope) : withoutHooks(before, path, name);
  // An edit that broke the file would switch off the user's other settings.
  if (!AGENTS[name].plugin) parseSettings(after, path);
  const edits = [{ path, before, after }, policyEdit(name, scope, isInstalled) ?? []].flat();
  return edits.filter((edit) => edit.after !== edit.before);
}

export function saveEdit({ path, after }: FileEdit, name: AgentName): void {
  // Settings are often a link into a repository of dotfiles, which must stay one.
  const target = existsSync(path) ? realpathSync(path) : path;
  const isEmpty = after.replace(/\s/g, "") === JSON.stringify(AGENTS[name].emptySettings);
  if (after === "" || (isEmpty && target === path)) {
    rmSync(path);
    return;
  }
  mkdirSync(dirname(target), { recursive: true });
  replaceFile(target, after, (statSync(target, { throwIfNoEntry: false })?.mode ?? 0o644) & 0o777);
}
