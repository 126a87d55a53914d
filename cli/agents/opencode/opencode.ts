import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isRecord } from "@/lib/machine/files";
import { type Agent, type Call, durationOf, listOf, textOf } from "../agent";
import { byWildcard, type Permission } from "../permissions/permission";
import { valueAt } from "../settings-files";
import { type Action, required, shellAction, type Tool, unknownTool } from "../tools/action";
import { EditedFile } from "../tools/files";
import { applyPatch } from "../tools/patch";
import { replaceExactly, toCrlf, toLf } from "../tools/replacements";
import { globbed, grep } from "../tools/searches";
import { pluginText } from "./plugin";

const DEFAULT_TIMEOUT_MS = 120_000;

function edited(call: Call, file: EditedFile): string {
  const [old, replacement] = [required(call, "oldString"), required(call, "newString")];
  if (old === "" && !file.exists) return replacement;
  const convert = file.hasCrlf ? toCrlf : toLf;
  return replaceExactly(file.text(), {
    old: convert(old),
    replacement: convert(replacement),
    all: call.args.replaceAll === true,
  });
}

function editing(contentFor: (call: Call, file: EditedFile) => string): Tool {
  return (call) => {
    const file = new EditedFile(required(call, "filePath"), call.cwd);
    return { kind: "edit", changes: [file.write(file.withItsMark(contentFor(call, file)))] };
  };
}

function otherTool(call: Call): Action {
  const servers = listOf(call.input.mcp_servers).map(String);
  const server = servers.find((name) => call.tool.startsWith(`${name.replace(/[^\w-]/g, "_")}_`));
  return server ? { kind: "mcp", server, name: call.tool.slice(server.length + 1) } : unknownTool(call);
}

/** The plugin passes on the settings. The last rule that matches counts, so these are in reverse. */
function permissionsFor({ input }: Call, tool: string): [pattern: string, decision: unknown][] {
  return [input.permission, valueAt(input.agents, String(input.agent), "permission")]
    .flatMap((permission) => Object.entries(isRecord(permission) ? permission : {}))
    .filter(([name]) => name === tool || name === "*")
    .flatMap(([, setting]): [string, unknown][] => (isRecord(setting) ? Object.entries(setting) : [["*", setting]]))
    .reverse();
}

function rules(call: Call): Permission[] {
  return permissionsFor(call, "bash").flatMap(([pattern, decision]): Permission[] => {
    // OpenCode itself applies a rule for every command to the wrapper.
    if (pattern === "*") return [{ decision: "allow", source: "", matches: () => true }];
    if (decision !== "allow" && decision !== "ask" && decision !== "deny") return [];
    return [{ decision, source: `"${pattern}" in permission.bash`, matches: byWildcard(pattern, decision) }];
  });
}

export const opencode: Agent = {
  title: "OpenCode",
  programs: ["opencode"],
  projectFolder: ".opencode",
  hooksFile: "plugins/caper.js",
  userFolder: () => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode"),
  emptySettings: {},
  hooks: () => ({}),
  plugin: pluginText,
  obstacle: () => (process.env.OPENCODE_PURE ? "OPENCODE_PURE switches plugins off" : undefined),
  nextStep: "Start OpenCode again.",

  toolEvent: "tool.execute.before",
  promptEvent: "chat.message",
  shellTool: "bash",
  tools: {
    bash(call) {
      const timeoutMs = durationOf(call.args.timeout) ?? DEFAULT_TIMEOUT_MS;
      const cwd = resolve(call.cwd, textOf(call.args.workdir) ?? ".");
      return shellAction(call, { cwd, keepsFolder: false, background: false, timeoutMs, patienceMs: timeoutMs });
    },
    write: editing((call) => required(call, "content")),
    edit: editing(edited),
    apply_patch: (call) => applyPatch(required(call, "patchText"), call.cwd, "other"),
    read: (call) => ({ kind: "read", paths: [required(call, "filePath")] }),
    grep: (call) => grep(required(call, "pattern"), call.args.path, call.args.include),
    glob: (call) => globbed([required(call, "pattern")], call.args.path, "names"),
    webfetch: (call) => ({ kind: "fetch", urls: [required(call, "url")] }),
  },
  otherTool,
  rules,
  canAsk: () => false,
  // A plugin cannot waive its prompt.
  waivesPrompt: () => false,
  refusesEdits: (call) =>
    call.input.agent === "plan" || permissionsFor(call, "edit").find(([pattern]) => pattern === "*")?.[1] === "deny",
  answer: (answer) => ("reason" in answer ? { deny: answer.reason } : { args: answer.args }),
};
