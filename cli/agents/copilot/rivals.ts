import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Json, listOf, textOf } from "../agent";
import { flagValues, type Launch } from "../launch";
import { hooksOfPlugin, MANIFEST_FOLDERS } from "../plugins";
import { laterRivals, otherHooks, type Rival } from "../rivals";
import { filesIn, projectFolders, readSettings, type SettingsFile, valueAt } from "../settings-files";

export const POLICIES = "/etc/github-copilot/policy.d";
/** It reads a folder of hooks in the order of their names, and Caper's must be the last. */
export const FILE_NAME = "zz-caper.json";
const EVENTS = ["preToolUse", "PreToolUse"];
const PLUGIN_REMEDY = "A plugin's hooks come last, so switch it off with `copilot plugin disable NAME`.";

export function userFolder(): string {
  return process.env.COPILOT_HOME || join(homedir(), ".copilot");
}

function hooksIn(paths: string[]): SettingsFile[] {
  return paths.map((path) => ({ path, settings: readSettings(path) }));
}

function merged(files: SettingsFile[], key: string): Json {
  return Object.assign({}, ...files.map(({ settings }) => settings[key]));
}

/** A plugin from a marketplace in a local folder is loaded from there, and is not listed as installed. */
function livePlugins(files: SettingsFile[], top: string): string[] {
  const marketplaces = merged(files, "extraKnownMarketplaces");
  return Object.entries(merged(files, "enabledPlugins")).flatMap(([id, isEnabled]) => {
    const [name, marketplace = ""] = id.split("@");
    const folder = textOf(valueAt(marketplaces, marketplace, "source", "path"));
    if (!isEnabled || !folder) return [];
    return MANIFEST_FOLDERS.map((place) => readSettings(resolve(top, folder, place, "marketplace.json"))).flatMap(
      ({ plugins, metadata }) =>
        listOf(plugins)
          .filter((plugin) => valueAt(plugin, "name") === name)
          .flatMap((plugin) => textOf(valueAt(plugin, "source")) ?? [])
          .flatMap((source) =>
            [".", textOf(valueAt(metadata, "pluginRoot")) ?? "."].map((root) => resolve(top, folder, root, source)),
          ),
    );
  });
}

function pluginFolders(files: SettingsFile[], top: string, project: string, launch?: Launch): string[] {
  const switches = merged(files, "enabledPlugins");
  const installed = listOf(readSettings(join(userFolder(), "config.json")).installedPlugins)
    .filter(
      (plugin) =>
        switches[`${valueAt(plugin, "name")}@${valueAt(plugin, "marketplace")}`] ?? valueAt(plugin, "enabled") ?? true,
    )
    .flatMap((plugin) => textOf(valueAt(plugin, "cache_path")) ?? []);
  const named = flagValues(launch, "--plugin-dir").map((folder) => resolve(project, folder));
  return [...new Set([...installed, ...livePlugins(files, top), ...named])];
}

/** Its own hooks all get the original call, and the last rewrite counts. Those in Claude Code's settings then get that. */
export function rivals(tool: string, project: string, launch?: Launch): Rival[] {
  const top = projectFolders(project).at(-1) ?? project;
  const tools = tool === "bash" ? [tool, "Bash"] : [tool];
  const inline = (folder: string): string[] =>
    ["settings.json", "settings.local.json"].map((name) => join(top, folder, name));
  const own = hooksIn([
    ...filesIn(POLICIES, ".json"),
    join(userFolder(), "settings.json"),
    ...filesIn(join(userFolder(), "hooks"), ".json"),
    ...filesIn(join(top, ".github/hooks"), ".json"),
    ...inline(".github/copilot"),
  ]);
  const claudes = hooksIn(inline(".claude"));
  const plugins = pluginFolders([...claudes, ...own], top, project, launch).flatMap(hooksOfPlugin);
  return [
    ...laterRivals(own.some(({ path }) => path.endsWith(FILE_NAME)) ? own : claudes, EVENTS, tools),
    ...otherHooks(plugins, EVENTS, tools).map((hook) => ({ ...hook, remedy: PLUGIN_REMEDY })),
  ];
}
