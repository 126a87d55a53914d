import { isRecord } from "@/lib/machine/files";
import { type Call, type Json, listOf, textOf } from "../agent";
import { type Action, Refusal, refused, required, shellAction, type Tool } from "../tools/action";
import { EditedFile } from "../tools/files";
import { applyPatch } from "../tools/patch";
import { inEndingsOf, replaceExactly, replaceInLines } from "../tools/replacements";
import { globbed, grep } from "../tools/searches";

/** Both leave a long command running, and come back to it. */
const PATIENCE_MS = 300_000;

const unjudged = refused(
  "Caper cannot tell what this tool would do. Use the shell, or a tool that replaces exact text.",
);

function create(path: string, content: string, cwd: string): Action {
  return { kind: "edit", changes: [new EditedFile(path, cwd).write(content)] };
}

const search: Tool = (call) =>
  grep(required(call, "pattern"), call.args.paths ?? call.args.path, call.args.glob, call.args.type);

const FILE_TOOLS: Record<string, Tool> = {
  view: (call) => ({ kind: "read", paths: [required(call, "path")] }),
  create: (call) => create(required(call, "path"), required(call, "file_text"), call.cwd),
  edit(call) {
    const file = new EditedFile(required(call, "path"), call.cwd);
    const change = { old: required(call, "old_str"), replacement: textOf(call.args.new_str) ?? "", all: false };
    return { kind: "edit", changes: [file.write(replaceInLines(file.text(), change))] };
  },
};

const CLI_TOOLS: Record<string, Tool> = {
  ...FILE_TOOLS,
  bash: (call) =>
    shellAction(call, {
      keepsFolder: false,
      background: call.args.mode === "async" || call.args.detach === true,
      patienceMs: PATIENCE_MS,
    }),
  powershell: unjudged,
  str_replace_editor: (call) =>
    (FILE_TOOLS[String(call.args.command).replace("str_replace", "edit")] ?? unjudged)(call),
  apply_patch: (call) => applyPatch(textOf(call.args.patch) ?? required(call, "input"), call.cwd, "other"),
  grep: search,
  rg: search,
  glob: (call) => globbed([required(call, "pattern")], call.args.paths ?? call.args.path, "names"),
  web_fetch: (call) => ({ kind: "fetch", urls: [required(call, "url")] }),
};

function replaceStrings(call: Call, replacements: Json[]): Action {
  const texts = new Map<string, [EditedFile, string]>();
  for (const args of replacements) {
    const [path = "", old = "", replacement = ""] = ["filePath", "oldString", "newString"].map((name) =>
      required({ ...call, args }, name),
    );
    const file = new EditedFile(path, call.cwd);
    const before = texts.get(file.path)?.[1] ?? file.text();
    if (replacement === "" && !old.endsWith("\n")) {
      throw new Refusal("This tool may also remove the line break after the text. Include the lines around it.");
    }
    texts.set(file.path, [file, replaceExactly(before, inEndingsOf(before, { old, replacement, all: false }))]);
  }
  return { kind: "edit", changes: [...texts.values()].map(([file, text]) => file.write(text)) };
}

/** Those of VS Code's own agent. */
const EDITOR_TOOLS: Record<string, Tool> = {
  run_in_terminal: (call) =>
    shellAction(call, {
      keepsFolder: true,
      background: call.args.isBackground === true || call.args.mode === "async",
      patienceMs: PATIENCE_MS,
    }),
  create_file: (call) => create(required(call, "filePath"), required(call, "content"), call.cwd),
  replace_string_in_file: (call) => replaceStrings(call, [call.args]),
  multi_replace_string_in_file: (call) => replaceStrings(call, listOf(call.args.replacements).filter(isRecord)),
  grep_search(call) {
    const include = textOf(call.args.includePattern);
    const { shows } = grep(required(call, "query"), undefined, undefined, undefined, call.args.isRegexp === false);
    return { ...globbed([include ?? "**"], undefined, "names"), shows };
  },
  file_search: (call) => globbed([required(call, "query")], undefined, "names"),
  fetch_webpage: ({ args }) => ({ kind: "fetch", urls: listOf(args.urls).map(String) }),
  ...Object.fromEntries(
    [
      ...["insert_edit_into_file", "edit_notebook_file", "run_notebook_cell", "create_and_run_task", "run_task"],
      ...["send_to_terminal", "run_vscode_command", "runTests", "install_extension"],
    ].map((name) => [name, unjudged]),
  ),
};

export const TOOLS = { ...CLI_TOOLS, ...EDITOR_TOOLS };
