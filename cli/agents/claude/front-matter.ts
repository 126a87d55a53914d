import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseDocument } from "yaml";
import { type Json, textOf } from "../agent";
import { flagValues, type Launch } from "../launch";
import { isFolder, parseSettings, projectFolders, type SettingsFile, valueAt } from "../settings-files";
import { MANAGED, pluginFolders, projectOf, userFolder } from "./settings";

const HEADER = /^\s*---(.*?\n)---/s;
/** Claude Code also reads headers that are not valid YAML, so such a one is taken to have a hook for every tool. */
const UNREADABLE: Json = { hooks: { PreToolUse: [{ hooks: [{ type: "command", name: "in the front matter" }] }] } };

function entriesOf(folder: string, recursive: boolean): string[] {
  const names = isFolder(folder) ? readdirSync(folder, { recursive, encoding: "utf8" }) : [];
  return names.map((name) => join(folder, name));
}

function definitionsIn(folder: string): string[] {
  const skills = entriesOf(join(folder, "skills"), false)
    .filter(isFolder)
    .map((skill) => join(skill, "SKILL.md"));
  const others = ["agents", "commands"].flatMap((kind) => entriesOf(join(folder, kind), true));
  return [...skills, ...others].filter(
    (path) => path.endsWith(".md") && statSync(path, { throwIfNoEntry: false })?.isFile(),
  );
}

function hooksOf(path: string): SettingsFile[] {
  const header = HEADER.exec(readFileSync(path, "utf8"))?.[1];
  if (!header?.includes("hooks")) return [];
  const document = parseDocument(header);
  if (document.errors.length > 0) return header.includes("PreToolUse") ? [{ path, settings: UNREADABLE }] : [];
  return [{ path, settings: { hooks: valueAt(document.toJS(), "hooks") } }];
}

function definitions(cwd: string, launch?: Launch): string[] {
  const project = projectOf(cwd);
  const added = flagValues(launch, "--add-dir").map((folder) => resolve(project, folder));
  const folders = new Set([
    userFolder(),
    ...[dirname(MANAGED), project, ...projectFolders(cwd), ...added].map((folder) => join(folder, ".claude")),
    ...pluginFolders(cwd, launch),
  ]);
  return [...folders].flatMap(definitionsIn);
}

/** The skill that this tool call or prompt loads, unless its file shows that it has no hooks. */
export function skillWithHooks(input: Json, cwd: string): string | undefined {
  const called = input.tool_name === "Skill" ? textOf(valueAt(input, "tool_input", "skill")) : undefined;
  const name = called ?? /^\s*\/([\w:.-]+)(?:\s|$)/.exec(textOf(input.prompt) ?? "")?.[1];
  if (!name) return undefined;
  const endings = [`/skills/${name}/SKILL.md`, `/commands/${name}.md`];
  const files = definitions(cwd).filter((path) => endings.some((ending) => path.endsWith(ending)));
  return files.length > 0 && files.flatMap(hooksOf).length === 0 ? undefined : name;
}

/** The hooks of skills, commands and subagents. Nothing tells a hook which of those are in use, so all count. */
export function frontMatterHooks(cwd: string, launch?: Launch): SettingsFile[] {
  const inline = flagValues(launch, "--agents")
    .slice(0, 1)
    .flatMap((value) => Object.values(parseSettings(value, "--agents")))
    .map((subagent) => ({ path: "--agents", settings: { hooks: valueAt(subagent, "hooks") } }));
  return [...definitions(cwd, launch).flatMap(hooksOf), ...inline];
}
