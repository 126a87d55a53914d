import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "smol-toml";
import { readIfPresent } from "@/lib/machine/files";
import { type Agent, durationOf, HOOK_TIMEOUT_SECONDS, listOf, permissionAnswer, textOf } from "./agent";
import { byWords, type Permission } from "./permissions/permission";
import { filesIn, projectFolders, valueAt } from "./settings-files";

const DECISIONS = { forbidden: "deny", prompt: "ask" } as const;
const TOKEN = /#.*|"""[\s\S]*?"""|r?"(?:\\.|[^"\\])*"|r?'(?:\\.|[^'\\])*'|\w+|\S/g;

function userFolder(): string {
  return process.env.CODEX_HOME || join(homedir(), ".codex");
}

/** A string, or a list of them at any depth, from the front of Starlark tokens. */
function takeLiteral(tokens: string[], path: string): unknown {
  const token = tokens.shift() ?? "";
  if (/^r?["']/.test(token)) return token.replace(/^r?("""|.)(.*)\1$/s, "$2").replace(/\\(["'\\])/g, "$1");
  if (token !== "[") {
    throw new Error(
      `${path} has a prefix_rule that is not written with plain strings, so Caper cannot apply it. Spell it out.`,
    );
  }
  const items: unknown[] = [];
  while (tokens[0] !== "]") tokens[0] === "," ? tokens.shift() : items.push(takeLiteral(tokens, path));
  tokens.shift();
  return items;
}

function readRules(path: string): Permission[] {
  const tokens = (readFileSync(path, "utf8").match(TOKEN) ?? []).filter((token) => !token.startsWith("#"));
  const rules: Permission[] = [];
  while (tokens.length > 0) {
    if (tokens.shift() !== "prefix_rule") continue;
    const fields: Record<string, unknown> = {};
    while (tokens.shift() !== ")" && tokens[0] !== ")") {
      const name = tokens[1] === "=" ? tokens.splice(0, 2)[0] : ["pattern", "decision"][Object.keys(fields).length];
      fields[name ?? "other"] = takeLiteral(tokens, path);
    }
    if (fields.decision !== "forbidden" && fields.decision !== "prompt") continue;
    const pattern = listOf(fields.pattern);
    const matches = byWords((words) => pattern.every((choices, index) => listOf(choices).includes(words[index])));
    rules.push({ decision: DECISIONS[fields.decision], source: `${JSON.stringify(pattern)} in ${path}`, matches });
  }
  return rules;
}

export const codex: Agent = {
  title: "Codex CLI",
  projectFolder: ".codex",
  hooksFile: "hooks.json",
  userFolder,
  managedFile: "/etc/codex/hooks.json",
  emptySettings: {},
  toolEvent: "PreToolUse",
  promptEvent: "UserPromptSubmit",
  shellTool: "Bash",
  refusedTools: [],
  toolHook: (command) => ({ matcher: "Bash", hooks: [{ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS }] }),
  promptHook: (command) => ({ hooks: [{ type: "command", command }] }),
  shellContext(_, tool) {
    const timeoutMs = durationOf(tool.timeout_ms);
    // The hook's `cwd` is the session's. Only the wrapper, which Codex starts in the command's `workdir`, learns that.
    return {
      cwd: textOf(tool.workdir),
      keepsFolder: false,
      background: false,
      timeoutMs,
      patienceMs: timeoutMs ?? 300_000,
    };
  },
  canAsk: false,
  rules: (cwd) =>
    ["/etc/codex", userFolder(), ...projectFolders(cwd).map((folder) => join(folder, ".codex"))]
      .flatMap((folder) => filesIn(join(folder, "rules"), ".rules"))
      .flatMap(readRules)
      .sort((a, b) => Number(b.decision === "deny") - Number(a.decision === "deny")),
  answer: permissionAnswer,
  obstacle(path) {
    const config = parse(readIfPresent(join(userFolder(), "config.toml")) ?? "");
    if (valueAt(config, "features", "hooks") === false) return "its config.toml switches hooks off";
    const isTrusted = Object.entries(valueAt(config, "hooks", "state") ?? {}).some(
      ([key, state]) =>
        key.startsWith(`${path}:pre_tool_use:`) &&
        valueAt(state, "trusted_hash") &&
        valueAt(state, "enabled") !== false,
    );
    return isTrusted || path === this.managedFile ? undefined : "it has not been trusted in `/hooks`";
  },
  nextStep:
    "Codex skips a hook until you trust it: open `/hooks` in Codex. Its own sandbox must let the call reach Caper: " +
    "set `network_access = true` under `[sandbox_workspace_write]` in its config.toml.",
};
