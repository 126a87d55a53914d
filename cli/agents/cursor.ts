import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Agent, type Call, durationOf, EVERY_TOOL, HOOK_TIMEOUT_SECONDS, listOf, onMacOs, textOf } from "./agent";
import { byWildcard, type Permission } from "./permissions/permission";
import { otherHooks } from "./rivals";
import { projectFolders, readSettings, valueAt } from "./settings-files";
import { type Action, required, shellAction, unknownTool } from "./tools/action";
import { EditedFile } from "./tools/files";
import { grep } from "./tools/searches";

const MANAGED = join(onMacOs("/Library/Application Support/Cursor", "/etc/cursor"), "hooks.json");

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

function shell(call: Call): Action {
  const { working_directory, cwd, timeout, is_background } = call.args;
  const folder = textOf(working_directory) ?? textOf(cwd);
  return shellAction(call, {
    cwd: folder && resolve(call.cwd, folder),
    keepsFolder: !folder,
    background: is_background === true,
    // After its timeout, Cursor moves a command to the background, and does not end it.
    patienceMs: durationOf(timeout) ?? 30_000,
  });
}

function pathOf(call: Call): string {
  return textOf(call.args.path) ?? required(call, "file_path");
}

export const cursor: Agent = {
  title: "Cursor",
  programs: ["cursor", "cursor-agent"],
  projectFolder: ".cursor",
  hooksFile: "hooks.json",
  userFolder,
  managedFile: MANAGED,
  emptySettings: { version: 1 },
  hooks: ({ strict, lenient }) => ({
    preToolUse: { matcher: EVERY_TOOL, command: strict, timeout: HOOK_TIMEOUT_SECONDS, failClosed: true },
    beforeSubmitPrompt: { command: lenient },
  }),
  obstacle: (path) => (readSettings(path).version === undefined ? 'the file has no "version"' : undefined),
  nextStep: "Cursor reloads its hooks by itself; its settings list them under Hooks.",

  toolEvent: "preToolUse",
  promptEvent: "beforeSubmitPrompt",
  shellTool: "Shell",
  promptAnswer: { continue: true },
  // With `failClosed`, it takes silence for a failure.
  plainAnswer: { permission: "allow" },
  tools: {
    Shell: shell,
    Write: (call) => ({
      kind: "edit",
      changes: [new EditedFile(pathOf(call), call.cwd).write(required(call, "content"))],
    }),
    Delete: (call) => ({ kind: "edit", changes: [new EditedFile(pathOf(call), call.cwd).remove()] }),
    Read: (call) => ({ kind: "read", paths: [pathOf(call)] }),
    Grep: ({ args }) => grep(textOf(args.pattern) ?? "", args.path ?? args.file_path, args.glob, args.type),
    WebFetch: (call) => ({ kind: "fetch", urls: [required(call, "url")] }),
  },
  otherTool: (call) =>
    call.tool.startsWith("MCP:")
      ? { kind: "mcp", server: textOf(call.input.mcp_server_name) ?? "unknown", name: call.tool.slice(4) }
      : unknownTool(call),
  rivals(tool, project) {
    const paths = [
      MANAGED,
      join(userFolder(), "hooks.json"),
      ...projectFolders(project).map((folder) => join(folder, ".cursor/hooks.json")),
    ];
    const files = paths.map((path) => ({ path, settings: readSettings(path) }));
    // Its documentation does not say whose rewrite counts.
    return otherHooks(files, ["preToolUse"], [tool]).map((hook) => ({
      ...hook,
      remedy: "Remove it, or narrow its matcher.",
    }));
  },
  rules: ({ cwd }) =>
    [
      join(process.env.CURSOR_CONFIG_DIR || userFolder(), "cli-config.json"),
      ...projectFolders(cwd).map((folder) => join(folder, ".cursor/cli.json")),
    ].flatMap(readRules),
  canAsk: () => false,
  waivesPrompt: () => true,
  answer: (answer) =>
    "reason" in answer
      ? { permission: "deny", user_message: answer.reason, agent_message: answer.reason }
      : { permission: "allow", updated_input: answer.args },
};
