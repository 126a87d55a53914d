import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Agent, durationOf, HOOK_TIMEOUT_SECONDS, listOf, onMacOs, textOf } from "./agent";
import { byWildcard, type Permission } from "./permissions/permission";
import { projectFolders, readSettings, valueAt } from "./settings-files";

function userFolder(): string {
  return join(homedir(), ".cursor");
}

function readRules(path: string): Permission[] {
  return listOf(valueAt(readSettings(path), "permissions", "deny")).flatMap((text): Permission[] => {
    const pattern = /^Shell\((.+)\)$/s.exec(String(text))?.[1]?.replace(":", " ");
    if (!pattern) return [];
    return [
      {
        decision: "deny",
        source: `${text} in ${path}`,
        matches: byWildcard(pattern.endsWith("*") ? pattern : `${pattern} *`),
      },
    ];
  });
}

export const cursor: Agent = {
  title: "Cursor",
  projectFolder: ".cursor",
  hooksFile: "hooks.json",
  userFolder,
  managedFile: join(onMacOs("/Library/Application Support/Cursor", "/etc/cursor"), "hooks.json"),
  emptySettings: { version: 1 },
  toolEvent: "preToolUse",
  promptEvent: "beforeSubmitPrompt",
  shellTool: "Shell",
  refusedTools: [],
  toolHook: (command) => ({ matcher: "Shell", command, timeout: HOOK_TIMEOUT_SECONDS, failClosed: true }),
  promptHook: (command) => ({ command }),
  promptAnswer: { continue: true },
  shellContext(input, tool) {
    const folder = textOf(tool.working_directory);
    const base = textOf(input.cwd) ?? textOf(listOf(input.workspace_roots)[0]) ?? ".";
    const timeoutMs = durationOf(tool.timeout);
    const background = tool.is_background === true;
    return {
      cwd: folder && resolve(base, folder),
      keepsFolder: !folder,
      background,
      timeoutMs,
      patienceMs: timeoutMs ?? 30_000,
    };
  },
  canAsk: false,
  rules: (cwd) =>
    [
      join(process.env.CURSOR_CONFIG_DIR || userFolder(), "cli-config.json"),
      ...projectFolders(cwd).map((folder) => join(folder, ".cursor/cli.json")),
    ].flatMap(readRules),
  answer: (answer, tool) =>
    answer.kind === "run"
      ? { permission: "allow", updated_input: { ...tool, command: answer.command } }
      : { permission: "deny", user_message: answer.reason, agent_message: answer.reason },
  obstacle: (path) => (readSettings(path).version === undefined ? 'the file has no "version"' : undefined),
  nextStep: "Cursor reloads its hooks by itself; its settings list them under Hooks.",
};
