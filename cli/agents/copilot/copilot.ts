import { join } from "node:path";
import { parseJson } from "@/lib/domain/common/json";
import { isRecord } from "@/lib/machine/files";
import { type Agent, type Call, HOOK_TIMEOUT_SECONDS, type Json, permissionAnswer, textOf } from "../agent";
import { flagValues, hasFlag, hasTerminal, isProgram } from "../launch";
import { READING } from "../permissions/built-in";
import { byWildcard, type Permission } from "../permissions/permission";
import { readSettings, valueAt } from "../settings-files";
import { type Action, unknownTool } from "../tools/action";
import { FILE_NAME, POLICIES, rivals, userFolder } from "./rivals";
import { TOOLS } from "./tools";

/** What it calls its tools for a hook in Claude Code's settings. */
const CLAUDE_NAMES: Record<string, string> = {
  Bash: "bash",
  Read: "view",
  Write: "create",
  Grep: "grep",
  Glob: "glob",
  WebFetch: "web_fetch",
};

function ownName(name: string, args: Json): string {
  if (name !== "Edit") return CLAUDE_NAMES[name] ?? name;
  return args.command ? "str_replace_editor" : args.path ? "edit" : "apply_patch";
}

/** It has two shapes of input: its own, and Claude Code's, which VS Code uses too. */
function normalise(input: Json): Json {
  const name = textOf(input.toolName ?? input.tool_name);
  const given = input.toolArgs ?? input.tool_input;
  const parsed = typeof given === "string" ? parseJson(given) : given;
  const args = isRecord(parsed) ? parsed : typeof given === "string" ? { input: given } : undefined;
  const event =
    textOf(input.hook_event_name ?? input.hookEventName) ??
    ("prompt" in input && !name ? "UserPromptSubmit" : "PreToolUse");
  return {
    ...input,
    hook_event_name: { PreToolUse: copilot.toolEvent, UserPromptSubmit: copilot.promptEvent }[event] ?? event,
    session_id: input.sessionId ?? input.session_id,
    timestamp: input.timestamp && new Date(input.timestamp as string | number).getTime(),
    tool_name: name && ownName(name, args ?? {}),
    tool_input: args,
  };
}

/** The CLI calls a server's tool `SERVER-TOOL`, and VS Code `mcp_SERVER_TOOL`. */
function otherTool(call: Call): Action {
  const configured = Object.keys(readSettings(join(userFolder(), "mcp-config.json")).mcpServers ?? {});
  const known = configured.find((server) => call.tool.startsWith(`${server}-`));
  if (known) return { kind: "mcp", server: known, name: call.tool.slice(known.length + 1) };
  const [, server, name] = /^mcp_([^_]+)_(.+)$/s.exec(call.tool) ?? /^(.+)-(.+)$/s.exec(call.tool) ?? [];
  return server && name ? { kind: "mcp", server, name } : unknownTool(call);
}

function flagged({ launch }: Call, decision: "allow" | "deny"): string[] {
  return flagValues(launch(), `--${decision}-tool`).flatMap((list) => list.match(/(?:\([^)]*\)|[^\s,])+/g) ?? []);
}

function rules(call: Call): Permission[] {
  const fromFlags = (["deny", "allow"] as const).flatMap((decision) =>
    flagged(call, decision).flatMap((text): Permission[] => {
      const [whole, prefix] = /^shell(?:\((.+?)(?::\*)?\))?$/s.exec(text) ?? [];
      const matches = byWildcard(prefix ? `${prefix} *` : "*", decision);
      return whole ? [{ decision, source: `--${decision}-tool ${text}`, matches }] : [];
    }),
  );
  return isProgram(call.launch(), "copilot") ? [...fromFlags, READING] : [];
}

function waivesPrompt({ launch }: Call): boolean {
  if (!isProgram(launch(), "copilot")) return false;
  if (hasFlag(launch(), "--plan") || flagValues(launch(), "--mode")[0] === "plan") return false;
  const allowsAll =
    process.env.COPILOT_ALLOW_ALL === "true" || hasFlag(launch(), "--allow-all-tools", "--allow-all", "--yolo");
  return allowsAll || (hasTerminal(launch()) && !hasFlag(launch(), "-p", "--prompt"));
}

export const copilot: Agent = {
  title: "GitHub Copilot",
  programs: ["copilot"],
  projectFolder: ".github",
  hooksFile: `hooks/${FILE_NAME}`,
  userFolder,
  managedFile: join(POLICIES, FILE_NAME),
  emptySettings: { version: 1 },
  hooks: ({ strict, lenient }) => ({
    preToolUse: { type: "command", bash: strict, timeoutSec: HOOK_TIMEOUT_SECONDS },
    userPromptSubmitted: { type: "command", bash: lenient },
  }),
  obstacle(path) {
    if (readSettings(path).version === undefined) return 'the file has no "version"';
    const files =
      path === this.managedFile
        ? []
        : [path, ...["settings.json", "config.json"].map((name) => join(userFolder(), name))];
    const culprit = files.find((file) => valueAt(readSettings(file), "disableAllHooks") === true);
    return culprit && `${culprit} sets disableAllHooks`;
  },
  nextStep: "Start Copilot again, in a folder that it trusts. VS Code's agent reads the same file.",

  toolEvent: "preToolUse",
  promptEvent: "userPromptSubmitted",
  shellTool: "bash",
  normalise,
  tools: TOOLS,
  otherTool,
  chainsHooks: true,
  rivals,
  rules,
  canAsk: () => true,
  waivesPrompt,
  refusesEdits: (call) =>
    flagged(call, "deny").some((text) => text.startsWith("write")) ||
    (isProgram(call.launch(), "copilot") && !waivesPrompt(call) && !flagged(call, "allow").includes("write")),
  answer(answer, input) {
    const nested = permissionAnswer(answer);
    if (input.toolName === undefined) return nested;
    const { permissionDecision, permissionDecisionReason, updatedInput } = nested.hookSpecificOutput as Json;
    return { permissionDecision, permissionDecisionReason, modifiedArgs: updatedInput };
  },
};
