import { isAbsolute, resolve } from "node:path";
import { type Call, listOf, textOf } from "../agent";
import { valueAt } from "../settings-files";
import { type Action, Refusal, required, shellAction, type Tool, unknownTool } from "../tools/action";
import { EditedFile } from "../tools/files";
import { replaceExactly, toCrlf, toLf } from "../tools/replacements";
import { globbed, grep } from "../tools/searches";
import { SHELL_TOOL, settingsFiles } from "./settings";

/** Gemini CLI looks for a relative path in several places, so the hook pins it to one. */
function edit(call: Call, contentFor: (file: EditedFile) => string): Action {
  const given = required(call, "file_path");
  const file = new EditedFile(given, call.cwd);
  if (/%[\da-f]{2}/i.test(given + file.path)) {
    throw new Refusal(`This tool would decode the % in ${given}, and change another file. Use the shell.`);
  }
  const content = contentFor(file);
  const pinned = isAbsolute(given) ? undefined : { ...call.args, file_path: resolve(call.cwd, given) };
  return { kind: "edit", changes: [file.write(file.hasCrlf ? toCrlf(content) : content)], pinned };
}

function written(call: Call): string {
  const content = required(call, "content");
  const mayBeCorrected =
    /\\[ntr'"`\\\n]/.test(content) &&
    settingsFiles(call.cwd).some(({ settings }) => valueAt(settings, "tools", "disableLLMCorrection") === false);
  if (mayBeCorrected)
    throw new Refusal("With LLM correction on, this tool may rewrite the content's backslashes. Use the shell.");
  return content;
}

function replaced(call: Call, file: EditedFile): string {
  const [old, replacement] = [required(call, "old_string"), required(call, "new_string")];
  if (old === "" && !file.exists) return replacement;
  const before = toLf(file.text());
  const after = replaceExactly(before, {
    old: toLf(old),
    replacement: toLf(replacement),
    all: call.args.allow_multiple === true,
  });
  // It keeps a file's last line break, or the lack of one.
  return before.endsWith("\n") ? after.replace(/\n?$/, "\n") : after.replace(/\n$/, "");
}

export const TOOLS: Record<string, Tool> = {
  [SHELL_TOOL]: (call) =>
    shellAction(call, {
      cwd: textOf(call.input.cwd) && resolve(call.cwd, textOf(call.args.dir_path) ?? "."),
      keepsFolder: false,
      background: call.args.is_background === true,
      // It ends a command after five minutes without output, and Caper holds output back.
      patienceMs: 300_000,
    }),
  write_file: (call) => edit(call, () => written(call)),
  replace: (call) => edit(call, (file) => replaced(call, file)),
  read_file: (call) => ({ kind: "read", paths: [required(call, "file_path")] }),
  read_many_files: (call) => globbed(listOf(call.args.include).map(String), undefined, "everything"),
  grep_search: (call) =>
    grep(
      required(call, "pattern"),
      call.args.dir_path,
      call.args.include_pattern,
      undefined,
      call.args.fixed_strings === true,
    ),
  glob: (call) => globbed([required(call, "pattern")], call.args.dir_path, "names"),
  web_fetch: ({ args }) => ({
    kind: "fetch",
    urls: [args.url, args.prompt]
      .flatMap((text) => textOf(text)?.split(/\s+/) ?? [])
      .filter((word) => word.includes("://") && URL.canParse(word)),
  }),
};

export const otherTool: Tool = (call) => {
  const [server, name] = ["server_name", "tool_name"].map((key) => textOf(valueAt(call.input, "mcp_context", key)));
  if (server && name) return { kind: "mcp", server, name };
  const [, guessedServer, guessedName] = /^mcp_([^_]+)_(.+)$/s.exec(call.tool) ?? [];
  return guessedServer && guessedName ? { kind: "mcp", server: guessedServer, name: guessedName } : unknownTool(call);
};
