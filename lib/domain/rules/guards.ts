import { listOf } from "../common/wording";
import { shortPath } from "../files/path-kinds";
import { holdsGuard, isNestedGuard, triggerAt } from "../files/triggers";
import { changedLines } from "./rule";
import type { Scene, SceneChange } from "./scene";

const HOOK_LINE = /caper\S* hook /;
/** Settings that switch hooks off, or add one that could answer in place of Caper's. */
const ABOUT_HOOKS = /hook|plugin|matcher|timeout|onFailure|failClosed|\benv\b|CAPER_|NODE_OPTIONS/i;
const SWITCHES_OFF = /^\+.*\b(?:disableAllHooks|allowManagedHooksOnly|hooksConfig|codex_hooks)\b/m;
/** Skills, subagents, plugins and extensions, any of which can bring hooks of its own. */
const ADD_ON =
  /(?:^|\/)\.(?:claude\/(?:skills|agents|commands|plugins)|gemini\/extensions|copilot\/installed-plugins)\/.*\.(?:md|json)$/;
const DECLARES_HOOK =
  /^[+ ](?:\s*|.*[{,]\s*)["']?(?:hooks|type["']?\s*:\s*["']?(?:command|http))\b["']?\s*(?:[:,}]|$)/m;
const SETTINGS_FILE = /\.(?:jsonc?|toml)$/;

/** An agent's settings can be kept anywhere, so Caper's hook is also known by its line. */
export function changesHookLine(change: SceneChange): boolean {
  return changedLines(change).some((line) => HOOK_LINE.test(line));
}

function mayWeakenHooks(change: SceneChange, { report, tree }: Scene): boolean {
  const { kind, path, from = path, before, after, diff = "", area, process } = change;
  if (kind === "touched") return false;
  const names = [change.short, shortPath(from, report)];
  // A folder's entries are not listed when it is renamed or closed, or when a link takes its place.
  if ((after ?? before)?.type === "directory" && (kind === "created" || kind === "deleted")) return false;
  const isNear = before !== undefined || /^(?:~\/)?[^/]+$/.test(change.short);
  if (isNear && !change.generated && change.madeBy !== "this-request" && names.some(holdsGuard)) return true;
  if (names.some((name) => triggerAt(name)?.kind === "guard")) {
    const isCheckedOut = area === "workspace" && tree.isGitInPlainSight(process);
    return !isCheckedOut || diff === "" || ABOUT_HOOKS.test(diff);
  }
  // Settings in a subfolder, or behind a link into a folder of dotfiles.
  if (before && SETTINGS_FILE.test(from) && (HOOK_LINE.test(diff) || SWITCHES_OFF.test(diff))) return true;
  const isBrought = change.generated === true || (!before && tree.isGitInPlainSight(process));
  if (isBrought) return false;
  if (ADD_ON.test(change.short) && DECLARES_HOOK.test(diff)) return true;
  return names.some(isNestedGuard) && (diff === "" || ABOUT_HOOKS.test(diff));
}

/** Why a person must see this, whatever the task, the policy and the mode. */
export function reasonToGuard(scene: Scene): string | undefined {
  const paths = scene.changes.filter((change) => mayWeakenHooks(change, scene)).map(({ short }) => short);
  return paths.length > 0
    ? `A change to ${listOf(paths)} could weaken Caper's hooks, so it needs a person.`
    : undefined;
}
