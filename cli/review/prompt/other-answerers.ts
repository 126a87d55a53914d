import { execFileSync } from "node:child_process";
import { readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { readIfPresent } from "@/lib/machine/files";

const MANAGED = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
/** Each brings in hooks that no file here shows, or relays the prompt to a program. */
const RISKY_OPTION = /^--(settings|managed-settings|agents|plugin-|permission-prompt|add-dir|sdk-url|[\w-]*channels)/;
const EXTENSIONS = ["skills", "agents", "commands", "plugins", "managed-settings.d"];
/** A marketplace's copy holds every plugin on offer. Those that are installed are in the cache beside it. */
const SKIPPED = ["node_modules", ".git", "marketplaces"];
const MAX_ENTRIES = 20_000;

function commandLineOf(pid: number): string[] {
  const listed = readIfPresent(`/proc/${pid}/cmdline`);
  return listed?.split("\0") ?? execFileSync("ps", ["-o", "args=", "-p", String(pid)], { encoding: "utf8" }).split(" ");
}

/** An escape could spell the event's name, so it counts as naming it. */
function mayAnswer(path: string): boolean {
  const isSettings = /^(hooks|plugin|[\w-]*settings[\w.-]*)\.json$/.test(basename(path)) || /\.d\/[^/]+$/.test(path);
  if (isSettings) return /PermissionRequest|"modules"|\\u00[4-7]/.test(readIfPresent(path) ?? "");
  const header = path.endsWith(".md") && /^\s*---(.*?)\n---/s.exec(readIfPresent(path) ?? "")?.[1];
  return Boolean(header && /PermissionRequest|\\[ux]/.test(header));
}

function* filesUnder(start: string, seen: Set<string>): Generator<string> {
  const kind = statSync(start, { throwIfNoEntry: false });
  const real = kind && realpathSync(start);
  if (!real || seen.has(real)) return;
  if (seen.add(real).size > MAX_ENTRIES) throw new Error("There are too many files to check.");
  if (kind.isFile()) yield start;
  if (!kind.isDirectory()) return;
  for (const name of readdirSync(start)) if (!SKIPPED.includes(name)) yield* filesUnder(join(start, name), seen);
}

function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

/** A plugin may be installed in place, from a folder of the user's. */
function installedPlugins(userFolder: string): string[] {
  const list = readIfPresent(join(userFolder, "plugins", "installed_plugins.json")) ?? "";
  return [...list.matchAll(/"installPath"\s*:\s*("(?:[^"\\]|\\.)*")/g)].map(([, path = ""]) => JSON.parse(path));
}

/** What could answer this session's prompt in the user's place: a `PermissionRequest` hook, or a plugin's module. */
export function otherAnswerer(cwd: string): string | undefined {
  const { CLAUDE_CONFIG_DIR, CLAUDE_PID, CLAUDE_PROJECT_DIR = cwd } = process.env;
  const option = commandLineOf(Number(CLAUDE_PID)).find((word) => RISKY_OPTION.test(word));
  if (option) return option;
  const user = CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
  const projects = [CLAUDE_PROJECT_DIR, cwd].flatMap(foldersUpFrom).map((folder) => join(folder, ".claude"));
  const names = [
    "settings.json",
    "settings.local.json",
    "managed-settings.json",
    "remote-settings.json",
    ...EXTENSIONS,
  ];
  const places = [user, MANAGED, ...projects].flatMap((folder) => names.map((name) => join(folder, name)));
  const seen = new Set<string>();
  for (const place of [...places, ...installedPlugins(user)]) {
    for (const path of filesUnder(place, seen)) if (mayAnswer(path)) return path;
  }
  return undefined;
}
