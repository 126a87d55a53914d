import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { isRecord } from "@/lib/machine/files";
import { type Call, type Json, listOf } from "../agent";
import { guardedPaths } from "../guarded-paths";
import { flagValues, hasFlag, hasTerminal, isProgram } from "../launch";
import { byWildcard, byWords, type Permission } from "../permissions/permission";
import { filesIn, valueAt } from "../settings-files";
import { allowedPrefixes } from "../wrapper";
import { SHELL_TOOL, SYSTEM, settingsFiles, userFolder } from "./settings";

export const POLICY_FILE = "policies/caper.toml";

export function isHeadless({ launch }: Call): boolean {
  if (!isProgram(launch(), "gemini") || hasFlag(launch(), "--acp", "--experimental-acp")) return false;
  const isCi = process.env.CI === "true" || process.env.GITHUB_ACTIONS === "true";
  return isCi || hasFlag(launch(), "-p", "--prompt") || !hasTerminal(launch());
}

/** The user can change it later, which the hook is not told. */
export function modeAtStart({ launch }: Call): string {
  if (hasFlag(launch(), "-y", "--yolo")) return "yolo";
  return flagValues(launch(), "--approval-mode")[0]?.replace("auto_edit", "autoEdit") ?? "default";
}

/** Policies use RE2, which writes its flags inline. */
function expression(pattern: string): RegExp {
  return new RegExp(pattern.replaceAll("(?i)", ""), pattern.includes("(?i)") ? "i" : "");
}

function matcher(
  { commandPrefix, commandRegex, argsPattern }: Json,
  decision: Permission["decision"],
): Permission["matches"] {
  const prefixes = listOf(commandPrefix).map((prefix) => byWildcard(`${prefix} *`, decision));
  if (prefixes.length > 0) return (command) => prefixes.some((matches) => matches(command));
  const pattern = expression(commandRegex ? `"command":"(?:${commandRegex})` : String(argsPattern ?? ""));
  return byWords((words) => pattern.test(`{\0"command":${JSON.stringify(words.join(" "))}\0}`), decision);
}

function readPolicies(folders: string[], call: Call): Permission[] {
  const files = folders.flatMap((folder) => (folder.endsWith(".toml") ? [folder] : filesIn(folder, ".toml")));
  return files
    .filter((path) => !path.endsWith(POLICY_FILE))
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
      if (rule.interactive !== undefined && rule.interactive === isHeadless(call)) return [];
      // A rule that may not be in force can restrict, but not permit.
      const isInForce = listOf(rule.modes ?? modeAtStart(call)).includes(modeAtStart(call)) && !rule.subagent;
      if (decision === "allow" && !isInForce) return [];
      const named = rule.commandPrefix ?? rule.commandRegex ?? rule.argsPattern ?? rule.toolName;
      return [{ decision, source: `${JSON.stringify(named)} in ${path}`, matches: matcher(rule, decision) }];
    });
}

function listed(decision: "allow" | "deny", texts: unknown, where: string): Permission[] {
  return listOf(texts).flatMap((text): Permission[] => {
    const prefix = /^(?:run_shell_command|ShellTool)\((.+)\)$/s.exec(String(text))?.[1];
    return prefix ? [{ decision, source: `${text} in ${where}`, matches: byWildcard(`${prefix} *`, decision) }] : [];
  });
}

export function rules(call: Call): Permission[] {
  const files = settingsFiles(call.cwd);
  const given = (flag: string): string[] =>
    flagValues(call.launch(), flag)
      .flatMap((list) => list.split(","))
      .map((item) => item.trim());
  const named = (key: string): string[] => files.flatMap(({ settings }) => listOf(settings[key]).map(String));
  const allowing = files.findLast(({ settings }) => valueAt(settings, "tools", "allowed"));
  return [
    ...files.flatMap(({ path, settings }) =>
      listed("deny", valueAt(settings, "tools", "exclude") ?? settings.excludeTools, path),
    ),
    ...readPolicies([join(SYSTEM, "policies"), ...named("adminPolicyPaths"), ...given("--admin-policy")], call),
    ...readPolicies([join(userFolder(), "policies"), ...named("policyPaths"), ...given("--policy")], call),
    ...listed("allow", given("--allowed-tools"), "--allowed-tools"),
    ...listed("allow", valueAt(allowing?.settings, "tools", "allowed"), allowing?.path ?? ""),
  ];
}

/** Gemini CLI judges the wrapper, so this lets through the form that the hook gives a command which the user allows. */
export function capersPolicy(): string {
  const { home, program } = guardedPaths();
  const folders = [home, ...program].map((folder) => `${folder.replace(/^~/, "").replace(/[^\w/ -]/g, "\\$&")}/`);
  const guarded = [...folders, String.raw`\.gemini/settings\.json`, String.raw`\.gemini/policies/`];
  return `[[rule]]
toolName = "${SHELL_TOOL}"
commandPrefix = ${JSON.stringify(allowedPrefixes())}
decision = "allow"
priority = 999
modes = ["default", "autoEdit", "yolo"]

[[rule]]
toolName = ["write_file", "replace"]
argsPattern = ${JSON.stringify(`"file_path":"[^"]*(${guarded.join("|")})`)}
decision = "deny"
priority = 999
denyMessage = "Only a person may change Caper's hooks and files."
`;
}
