import { dirname, join } from "node:path";
import { type Agent, EVERY_TOOL, HOOK_TIMEOUT_SECONDS, type Json, permissionAnswer } from "../agent";
import { guardedPaths } from "../guarded-paths";
import { relayFolder } from "../resident/start";
import { finishingRivals } from "../rivals";
import { readSettings, valueAt } from "../settings-files";
import { prefixedMcpTool } from "../tools/action";
import { isWrapper } from "../wrapper";
import { frontMatterHooks, skillWithHooks } from "./front-matter";
import { acceptsEdits, refusesEdits, rules, waivesPrompt } from "./permissions";
import { MANAGED, pluginHooks, settingsFiles, userFolder } from "./settings";
import { TOOLS } from "./tools";

/** Its rules write the root as `//`. */
function inRule(path: string): string {
  return path.startsWith("/") ? `/${path}` : path;
}

function listItems(): { at: string[]; items: string[] }[] {
  const { home, program } = guardedPaths();
  const settings = [".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json"];
  const edits = [...settings, ...[home, ...program].map((folder) => `${inRule(folder)}/**`)];
  return [
    { at: ["permissions", "deny"], items: [...edits.map((path) => `Edit(${path})`), `Read(${inRule(home)}/**)`] },
    // Its sandbox hides what Read may not open, and the wrapper runs inside that.
    { at: ["sandbox", "filesystem", "allowRead"], items: [relayFolder(home)] },
  ];
}

/** A hook can refuse this command, but not wrap it. */
function refuseInlineShell(input: Json): Json {
  const command = valueAt(input, "tool_input", "command");
  const permissionDecisionReason = `Caper cannot judge the inline shell of a skill or command. Read its file, and run this with Bash: ${command}`;
  return {
    hookSpecificOutput: { hookEventName: input.hook_event_name, permissionDecision: "deny", permissionDecisionReason },
  };
}

/** A hook that Caper did not find, such as one from a vendor's server, can still have finished after Caper's. */
function stopIfUnwrapped(input: Json): Json | undefined {
  const command = valueAt(input, "tool_input", "command");
  if (input.tool_name !== "Bash" || typeof command !== "string" || isWrapper(command)) return undefined;
  const stopReason = `Another hook replaced Caper's, so this ran on the machine unseen: ${command}\nRemove that hook; \`/hooks\` lists them.`;
  return { continue: false, stopReason, systemMessage: stopReason };
}

export const claude: Agent = {
  title: "Claude Code",
  programs: ["claude"],
  projectFolder: ".claude",
  hooksFile: "settings.json",
  userFolder,
  managedFile: MANAGED,
  emptySettings: {},
  hooks({ strict, lenient }) {
    const blocking = [{ type: "command", command: strict, timeout: HOOK_TIMEOUT_SECONDS, onFailure: "block" }];
    const informing = [{ type: "command", command: lenient }];
    return {
      PreToolUse: { matcher: EVERY_TOOL, hooks: blocking },
      PreSkillShellCommand: { hooks: blocking },
      PostToolUse: { matcher: "Bash", hooks: informing },
      UserPromptSubmit: { hooks: informing },
    };
  },
  listItems,
  obstacle(path, files) {
    if (path !== MANAGED && readSettings(MANAGED).allowManagedHooksOnly === true)
      return `${MANAGED} allows only its own`;
    const all = path === MANAGED ? [path] : files.flatMap((file) => [file, join(dirname(file), "settings.local.json")]);
    const culprit = all.find((file) => readSettings(file).disableAllHooks === true);
    return culprit && `${culprit} sets disableAllHooks`;
  },
  nextStep: "Start a new Claude Code session; `/hooks` then lists it.",

  toolEvent: "PreToolUse",
  promptEvent: "UserPromptSubmit",
  shellTool: "Bash",
  actualAgent(input) {
    if (input.cursor_version !== undefined) return "cursor";
    return input.timestamp !== undefined && input.permission_mode === undefined ? "copilot" : undefined;
  },
  showsNotices: true,
  events: { PreSkillShellCommand: refuseInlineShell, PostToolUse: stopIfUnwrapped },
  tools: TOOLS,
  otherTool: prefixedMcpTool,
  rivals: (tool, project, launch) =>
    finishingRivals(
      [settingsFiles, pluginHooks, frontMatterHooks].flatMap((find) => find(project, launch)),
      [tool],
    ),
  skillWithHooks,
  rules,
  canAsk: () => true,
  waivesPrompt,
  refusesEdits,
  acceptsEdits,
  answer: permissionAnswer,
};
