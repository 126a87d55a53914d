import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { listOf } from "./agent";
import { readSettings, type SettingsFile, valueAt } from "./settings-files";

/** Where a plugin keeps its manifest. The agents read one another's. */
export const MANIFEST_FOLDERS = [".", ".plugin", ".github/plugin", ".claude-plugin", ".codex-plugin"];

/** The hooks of the plugin in a folder: in the usual files, and those that its manifest names or holds. */
export function hooksOfPlugin(folder: string): SettingsFile[] {
  const declared = MANIFEST_FOLDERS.map((place) => join(folder, place, "plugin.json")).flatMap((path) =>
    listOf(readSettings(path).hooks).map((hooks) => ({ path, hooks })),
  );
  const named = declared.flatMap(({ hooks }) => (typeof hooks === "string" ? [hooks] : []));
  const files = new Set(["hooks.json", "hooks/hooks.json", ...named].map((name) => resolve(folder, name)));
  return [
    ...[...files].filter(existsSync).map((path) => ({ path, settings: readSettings(path) })),
    ...declared
      .filter(({ hooks }) => typeof hooks !== "string")
      .map(({ path, hooks }) => ({ path, settings: { hooks: valueAt(hooks, "hooks") ?? hooks } })),
  ];
}
