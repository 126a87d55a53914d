import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parse } from "smol-toml";
import { isRecord } from "@/lib/machine/files";
import { type Agent, HOOK_TIMEOUT_SECONDS, type Json, listOf, onMacOs, textOf } from "./agent";
import { byWildcard, byWords, type Permission } from "./permissions/permission";
import { filesIn, projectFolders, readSettings, valueAt } from "./settings-files";

const SYSTEM = onMacOs("/Library/Application Support/GeminiCli", "/etc/gemini-cli");
const SHELL_TOOL = "run_shell_command";

function userFolder(): string {
  return join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini");
}

/** Policies use RE2, which writes its flags inline. */
function expression(pattern: string): RegExp {
  return new RegExp(pattern.replaceAll("(?i)", ""), pattern.includes("(?i)") ? "i" : "");
}

function matcher({ commandPrefix, commandRegex, argsPattern }: Json): Permission["matches"] {
  const prefixes = listOf(commandPrefix).map((prefix) => byWildcard(`${prefix} *`));
  if (prefixes.length > 0) return (command) => prefixes.some((matches) => matches(command));
  const pattern = expression(commandRegex ? `"command":"(?:${commandRegex})` : String(argsPattern ?? ""));
  return byWords((words) => pattern.test(`{\0"command":${JSON.stringify(words.join(" "))}\0}`));
}

function readPolicies(folders: string[]): Permission[] {
  const files = folders.flatMap((folder) => (folder.endsWith(".toml") ? [folder] : filesIn(folder, ".toml")));
  return files
    .flatMap((path) =>
      listOf(parse(readFileSync(path, "utf8")).rule)
        .filter(isRecord)
        .map((rule) => ({ path, rule })),
    )
    .filter(
      ({ rule }) => listOf(rule.toolName ?? "*").some((name) => name === SHELL_TOOL || name === "*") && !rule.mcpName,
    )
    .sort((a, b) => Number(b.rule.priority ?? 0) - Number(a.rule.priority ?? 0))
    .flatMap(({ path, rule }): Permission[] => {
      const decision = rule.decision === "allow" ? "allow" : rule.decision === "ask_user" ? "ask" : "deny";
      // The hook is not told the mode, so a rule for some modes can restrict but not permit.
      if (decision === "allow" && (rule.modes ?? rule.interactive ?? rule.subagent) !== undefined) return [];
      const named = rule.commandPrefix ?? rule.commandRegex ?? rule.argsPattern ?? rule.toolName;
      return [{ decision, source: `${JSON.stringify(named)} in ${path}`, matches: matcher(rule) }];
    });
}

function rules(cwd: string): Permission[] {
  const folders = [SYSTEM, userFolder(), ...projectFolders(cwd).map((folder) => join(folder, ".gemini"))];
  const files = folders
    .map((folder) => join(folder, "settings.json"))
    .map((path) => ({ path, settings: readSettings(path) }));
  const excluded = files.flatMap(({ path, settings }) =>
    listOf(valueAt(settings, "tools", "exclude") ?? settings.excludeTools).flatMap((text): Permission[] => {
      const prefix = /^(?:run_shell_command|ShellTool)\((.+)\)$/s.exec(String(text))?.[1];
      return prefix ? [{ decision: "deny", source: `${text} in ${path}`, matches: byWildcard(`${prefix} *`) }] : [];
    }),
  );
  const named = (key: string): string[] => files.flatMap(({ settings }) => listOf(settings[key]).map(String));
  return [
    ...excluded,
    ...readPolicies([join(SYSTEM, "policies"), ...named("adminPolicyPaths")]),
    ...readPolicies([join(userFolder(), "policies"), ...named("policyPaths")]),
  ];
}

export const gemini: Agent = {
  title: "Gemini CLI",
  projectFolder: ".gemini",
  hooksFile: "settings.json",
  userFolder,
  managedFile: join(SYSTEM, "settings.json"),
  emptySettings: {},
  toolEvent: "BeforeTool",
  promptEvent: "BeforeAgent",
  shellTool: SHELL_TOOL,
  refusedTools: [],
  toolHook: (command) => ({
    matcher: SHELL_TOOL,
    hooks: [{ name: "caper", type: "command", command, timeout: HOOK_TIMEOUT_SECONDS * 1000 }],
  }),
  promptHook: (command) => ({ hooks: [{ name: "caper-task", type: "command", command }] }),
  promptAnswer: {},
  shellContext: (input, tool) => ({
    cwd: textOf(input.cwd) && resolve(String(input.cwd), textOf(tool.dir_path) ?? "."),
    keepsFolder: false,
    background: tool.is_background === true,
    // It ends a command after five minutes without output, and Caper holds output back.
    patienceMs: 300_000,
  }),
  canAsk: true,
  rules,
  answer(answer) {
    if (answer.kind === "deny") return { decision: "deny", reason: answer.reason };
    const asking =
      answer.kind === "ask" ? { decision: "ask", reason: answer.reason, systemMessage: answer.reason } : {};
    return { ...asking, hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: { command: answer.command } } };
  },
  obstacle(_, files) {
    const culprit = files.find((file) => {
      const config = readSettings(file).hooksConfig;
      return valueAt(config, "enabled") === false || listOf(valueAt(config, "disabled")).includes("caper");
    });
    return culprit && `hooksConfig in ${culprit} switches it off`;
  },
  nextStep: "Start Gemini CLI again, in a folder that it trusts; `/hooks` then lists it.",
};
