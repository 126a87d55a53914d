import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { listOf, onMacOs, textOf } from "../agent";
import { flagValues, type Launch } from "../launch";
import { filesIn, parseSettings, projectFolders, readSettings, type SettingsFile, valueAt } from "../settings-files";

export const MANAGED = join(
  onMacOs("/Library/Application Support/ClaudeCode", "/etc/claude-code"),
  "managed-settings.json",
);

export function userFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

export function projectOf(cwd: string): string {
  return process.env.CLAUDE_PROJECT_DIR || projectFolders(cwd).at(-1) || cwd;
}

export interface ClaudeSettings extends SettingsFile {
  source: "managed" | "flag" | "user" | "project" | "local";
}

export function settingsFiles(cwd: string, launch?: Launch): ClaudeSettings[] {
  const project = projectOf(cwd);
  const read = (source: ClaudeSettings["source"], path: string): ClaudeSettings => ({
    source,
    path,
    settings: readSettings(path),
  });
  return [
    ...[MANAGED, ...filesIn(join(dirname(MANAGED), "managed-settings.d"), ".json")].map((path) =>
      read("managed", path),
    ),
    ...flagValues(launch, "--settings")
      .slice(0, 1)
      .map(
        (value): ClaudeSettings =>
          value.trimStart().startsWith("{")
            ? { source: "flag", path: "--settings", settings: parseSettings(value, "--settings") }
            : read("flag", resolve(project, value)),
      ),
    read("user", join(userFolder(), "settings.json")),
    ...[...new Set([project, ...projectFolders(cwd)])].flatMap((folder) => [
      read("project", join(folder, ".claude/settings.json")),
      read("local", join(folder, ".claude/settings.local.json")),
    ]),
  ];
}

function manifestHooks(folder: string): SettingsFile[] {
  const path = join(folder, ".claude-plugin/plugin.json");
  return listOf(readSettings(path).hooks).map((hooks) =>
    typeof hooks === "string"
      ? { path: resolve(folder, hooks), settings: readSettings(resolve(folder, hooks)) }
      : { path, settings: { hooks: valueAt(hooks, "hooks") ?? hooks } },
  );
}

/** The hooks of the plugins that are installed, or named at the start. */
export function pluginHooks(cwd: string, launch?: Launch): SettingsFile[] {
  const installed = readSettings(join(userFolder(), "plugins/installed_plugins.json")).plugins ?? {};
  const folders = Object.values(installed)
    .flat()
    .flatMap((plugin) => textOf(valueAt(plugin, "installPath")) ?? []);
  return [...folders, ...flagValues(launch, "--plugin-dir").map((folder) => resolve(projectOf(cwd), folder))].flatMap(
    (folder) => {
      const path = join(folder, "hooks/hooks.json");
      return [{ path, settings: readSettings(path) }, ...manifestHooks(folder)];
    },
  );
}
