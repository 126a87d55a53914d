import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import {
  type Agent,
  durationOf,
  HOOK_TIMEOUT_SECONDS,
  type Json,
  listOf,
  onMacOs,
  permissionAnswer,
  textOf,
} from "./agent";
import { byWildcard, type Permission } from "./permissions/permission";
import { filesIn, projectFolders, readSettings, valueAt } from "./settings-files";

const MANAGED = join(onMacOs("/Library/Application Support/ClaudeCode", "/etc/claude-code"), "managed-settings.json");

function userFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

/** As in .gitignore, but `//` starts at the root, `~/` at home and `/` at the project. */
function byPath(tool: string, pattern: string, project: string, cwd: string): Permission["matches"] {
  const [, anchor = "", glob = ""] = /^(\/\/|~\/|\.?\/)?(.*?)\/?$/s.exec(pattern) ?? [];
  const base = { "//": "/", "~/": join(homedir(), "/") }[anchor] ?? join(project, "/");
  const anywhere = anchor === "" && !glob.includes("/") ? "**/" : "";
  const isMatch = picomatch([anywhere + glob, `${anywhere}${glob}/**`], { dot: true });
  return ({ words, reads, writes }) =>
    (tool === "Read" ? [...words.slice(1), ...reads] : writes)
      .map((word) => resolve(cwd, word.replace(/^~(?=\/)/, homedir())))
      .some((path) => path.startsWith(base) && isMatch(path.slice(base.length)));
}

function rules(cwd: string, input: Json): Permission[] {
  const project = process.env.CLAUDE_PROJECT_DIR || projectFolders(cwd).at(-1) || cwd;
  const files = [
    ...[
      MANAGED,
      ...filesIn(join(dirname(MANAGED), "managed-settings.d"), ".json"),
      join(userFolder(), "settings.json"),
    ],
    ...[...new Set([project, ...projectFolders(cwd)])].flatMap((folder) =>
      ["settings.json", "settings.local.json"].map((name) => join(folder, ".claude", name)),
    ),
  ].map((path) => ({ path, settings: readSettings(path) }));
  const written = (["deny", "ask"] as const).flatMap((decision) =>
    files.flatMap(({ path, settings }) =>
      listOf(valueAt(settings, "permissions", decision)).flatMap((text): Permission[] => {
        const [, tool = "", pattern] = /^(\w+)(?:\((.*)\))?$/s.exec(String(text)) ?? [];
        const source = `${text} in ${path}`;
        if (tool === "Bash") return [{ decision, source, matches: byWildcard(pattern || "*") }];
        return pattern && /^(Read|Edit)$/.test(tool)
          ? [{ decision, source, matches: byPath(tool, pattern, project, cwd) }]
          : [];
      }),
    ),
  );
  // Claude Code cannot see that a wrapped command only reads, and "allow" would let a plan make changes.
  const plan: Permission = { decision: "ask", source: "plan mode", matches: () => true };
  return input.permission_mode === "plan" ? [...written, plan] : written;
}

export const claude: Agent = {
  title: "Claude Code",
  projectFolder: ".claude",
  hooksFile: "settings.json",
  userFolder,
  managedFile: MANAGED,
  emptySettings: {},
  toolEvent: "PreToolUse",
  promptEvent: "UserPromptSubmit",
  shellTool: "Bash",
  refusedTools: ["Monitor", "PowerShell"],
  toolHook: (command) => ({
    matcher: "Bash|Monitor|PowerShell",
    hooks: [{ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS, onFailure: "block" }],
  }),
  promptHook: (command) => ({ hooks: [{ type: "command", command }] }),
  shellContext(input, tool) {
    const background = tool.run_in_background === true;
    const asked = durationOf(tool.timeout);
    const limit = durationOf(process.env.BASH_MAX_TIMEOUT_MS) ?? 600_000;
    const patienceMs = Math.min(asked ?? durationOf(process.env.BASH_DEFAULT_TIMEOUT_MS) ?? 120_000, limit);
    const keepsFolder = !/^(1|true)$/.test(process.env.CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR ?? "");
    return { cwd: textOf(input.cwd), keepsFolder, background, patienceMs, timeoutMs: background ? asked : patienceMs };
  },
  canAsk: true,
  rules,
  answer: permissionAnswer,
  obstacle(path, files) {
    if (path !== MANAGED && readSettings(MANAGED).allowManagedHooksOnly === true)
      return `${MANAGED} allows only its own`;
    const all = path === MANAGED ? [path] : files.flatMap((file) => [file, join(dirname(file), "settings.local.json")]);
    const culprit = all.find((file) => readSettings(file).disableAllHooks === true);
    return culprit && `${culprit} sets disableAllHooks`;
  },
  nextStep: "Start a new Claude Code session; `/hooks` then lists it.",
};
