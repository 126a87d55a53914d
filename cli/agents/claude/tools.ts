import { isRecord } from "@/lib/machine/files";
import { type Call, durationOf, type Json, listOf, type ShellContext, textOf } from "../agent";
import { type Action, Refusal, refused, required, shellAction, type Tool, unknownTool } from "../tools/action";
import { EditedFile } from "../tools/files";
import { editNotebook } from "../tools/notebook";
import { replaceInLines } from "../tools/replacements";
import { globbed, grep } from "../tools/searches";

function shellContext({ input, args: tool }: Call): ShellContext {
  const background = tool.run_in_background === true;
  const asked = durationOf(tool.timeout);
  const limit = durationOf(process.env.BASH_MAX_TIMEOUT_MS) ?? 600_000;
  const patienceMs = Math.min(asked ?? durationOf(process.env.BASH_DEFAULT_TIMEOUT_MS) ?? 120_000, limit);
  const keepsFolder = !/^(1|true)$/.test(process.env.CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR ?? "");
  return { cwd: textOf(input.cwd), keepsFolder, background, patienceMs, timeoutMs: background ? asked : patienceMs };
}

function edited(call: Call, edits: Json[]): Action {
  const file = new EditedFile(required(call, "file_path"), call.cwd);
  const text = edits.reduce(
    (before, args) => {
      const [old, replacement] = [required({ ...call, args }, "old_string"), required({ ...call, args }, "new_string")];
      if (old === "" && before === "") return replacement;
      return replaceInLines(before, { old, replacement, all: args.replace_all === true });
    },
    file.exists || edits[0]?.old_string !== "" ? file.text() : "",
  );
  return { kind: "edit", changes: [file.write(file.withItsMark(text))] };
}

const unwrappable: Tool = (call) => {
  if (call.args.command === undefined) return unknownTool(call);
  throw new Refusal(`Caper cannot judge a command that ${call.tool} runs. Use Bash, in the background if need be.`);
};

export const TOOLS: Record<string, Tool> = {
  Bash: (call) => shellAction(call, shellContext(call)),
  Monitor(call) {
    const { ws } = call.args;
    return isRecord(ws) && call.args.command === undefined
      ? { kind: "fetch", urls: [String(ws.url).replace(/^ws/i, "http")] }
      : unwrappable(call);
  },
  PowerShell: unwrappable,
  REPL: refused("Caper cannot judge code that REPL runs. Use the other tools themselves."),
  Write(call) {
    const file = new EditedFile(required(call, "file_path"), call.cwd);
    return { kind: "edit", changes: [file.write(file.withItsMark(required(call, "content")))] };
  },
  Edit: (call) => edited(call, [call.args]),
  MultiEdit: (call) => edited(call, listOf(call.args.edits).filter(isRecord)),
  NotebookEdit: editNotebook,
  Read: (call) => ({ kind: "read", paths: [required(call, "file_path")] }),
  Grep: (call) => grep(required(call, "pattern"), call.args.path, call.args.glob, call.args.type),
  Glob: (call) => globbed([required(call, "pattern")], call.args.path, "names"),
  WebFetch: (call) => ({ kind: "fetch", urls: [required(call, "url")] }),
  ReadMcpResourceTool: (call) => ({ kind: "mcp", server: required(call, "server"), name: "resources/read" }),
  ExitWorktree(call) {
    if (!call.args.discard_changes) return unknownTool(call);
    throw new Refusal(
      "This would discard work where Caper cannot see it. Keep the worktree, and remove it with git in the shell.",
    );
  },
};
