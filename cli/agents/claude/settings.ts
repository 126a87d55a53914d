import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onMacOs, textOf } from "../agent";
import { flagValues, type Launch } from "../launch";
import { hooksOfPlugin } from "../plugins";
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

/** The plugins that are installed, or named at the start. */
export function pluginFolders(cwd: string, launch?: Launch): string[] {
  const installed = readSettings(join(userFolder(), "plugins/installed_plugins.json")).plugins ?? {};
  const folders = Object.values(installed)
    .flat()
    .flatMap((plugin) => textOf(valueAt(plugin, "installPath")) ?? []);
  return [...folders, ...flagValues(launch, "--plugin-dir").map((folder) => resolve(projectOf(cwd), folder))];
}

export function pluginHooks(cwd: string, launch?: Launch): SettingsFile[] {
  return pluginFolders(cwd, launch).flatMap(hooksOfPlugin);
}
