import type { FileChange } from "@/lib/domain/tool-call";
import type { Call, Json, ShellContext } from "../agent";

export interface Search {
  kind: "search";
  roots: string[];
  /** Only files that one of these names. Empty for all. */
  globs: string[];
  /** `names` shows no content, and `everything` whole files. */
  shows: "names" | "everything" | { pattern: string; isLiteral?: boolean };
}

export interface EditAction {
  kind: "edit";
  changes: FileChange[];
  /** Arguments that leave the tool no choice but these changes. */
  pinned?: Json;
  /** No one can say beforehand what the tool would write, so Caper writes in its place. */
  byCaper?: boolean;
  /** The tool and folder for the record, where the call has others. */
  recordedAs?: { tool: string; cwd: string };
}

/** What a tool is about to do, in terms that all agents share. */
export type Action =
  | { kind: "shell"; command: string; shell: ShellContext }
  | EditAction
  | { kind: "read"; paths: string[] }
  | Search
  | { kind: "fetch"; urls: string[] }
  | { kind: "mcp"; server: string; name: string };

export type Tool = (call: Call) => Action;

/** An expected "no", whose message tells the agent what to do instead. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly read?: { path: string; holds: "secrets" | "caper" },
  ) {
    super(message);
  }
}

export function refused(reason: string): Tool {
  return () => {
    throw new Refusal(reason);
  };
}

/** An argument without which the call cannot be judged. */
export function required({ args, tool }: Pick<Call, "args" | "tool">, name: string): string {
  const value = args[name];
  if (typeof value !== "string") throw new Error(`the hook's input has no ${name} for ${tool}`);
  return value;
}

export function shellAction(call: Call, shell: ShellContext): Action {
  return { kind: "shell", command: required(call, "command"), shell };
}

const RUNS_CODE = /bash|shell|terminal|(^|_)repl$/i;
const CHANGES_FILES = /edit|write|patch|replace|delete|remove|rename|move/i;

/** For a tool that Caper does not know: whatever looks like a path may be read, and what looks like a shell or an editor is refused. */
export function unknownTool({ tool, args }: Call): Action {
  const named = Object.entries(args).filter(([name]) => /paths?$|^(target_)?files?$|^uri$/i.test(name));
  const paths = named.flatMap(([, value]) => value).filter((value) => typeof value === "string");
  const hasCode = ["command", "code", "input", "patchText"].some((name) => typeof args[name] === "string");
  if ((RUNS_CODE.test(tool) && hasCode) || (CHANGES_FILES.test(tool) && (hasCode || paths.length > 0))) {
    throw new Refusal(
      `Caper does not know ${tool}, and cannot tell what it would do. Use the usual shell or edit tool.`,
    );
  }
  return { kind: "read", paths };
}

/** Claude Code and Codex call a server's tool `mcp__SERVER__TOOL`. */
export function prefixedMcpTool(call: Call): Action {
  const [, server, name] = /^mcp__(.+?)__(.+)$/s.exec(call.tool) ?? [];
  return server && name ? { kind: "mcp", server, name } : unknownTool(call);
}
