import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Agent, EVERY_TOOL, HOOK_TIMEOUT_SECONDS, listOf } from "../agent";
import { laterRivals } from "../rivals";
import { filesIn, readSettings, valueAt } from "../settings-files";
import { capersPolicy, isHeadless, modeAtStart, POLICY_FILE, rules } from "./policies";
import { SHELL_TOOL, SYSTEM, settingsFiles, userFolder } from "./settings";
import { otherTool, TOOLS } from "./tools";

export const gemini: Agent = {
  title: "Gemini CLI",
  programs: ["gemini"],
  projectFolder: ".gemini",
  hooksFile: "settings.json",
  userFolder,
  managedFile: join(SYSTEM, "settings.json"),
  emptySettings: {},
  hooks: ({ strict, lenient }, scope) => ({
    BeforeTool: {
      matcher: EVERY_TOOL,
      // Of two hooks with one name it keeps the first, and Caper's must be the last.
      hooks: [
        {
          name: scope === "user" ? "caper" : `caper-${scope}`,
          type: "command",
          command: strict,
          timeout: HOOK_TIMEOUT_SECONDS * 1000,
        },
      ],
    },
    BeforeAgent: { hooks: [{ name: "caper-task", type: "command", command: lenient }] },
  }),
  // It reads no policies from a project.
  policy: { path: (scope) => join(scope === "managed" ? SYSTEM : userFolder(), POLICY_FILE), text: capersPolicy },
  obstacle(_, files) {
    const culprit = files.find((file) => {
      const config = readSettings(file).hooksConfig;
      return (
        valueAt(config, "enabled") === false ||
        listOf(valueAt(config, "disabled")).some((name) => /^caper(-project|-managed)?$/.test(String(name)))
      );
    });
    return culprit && `hooksConfig in ${culprit} switches it off`;
  },
  nextStep: "Start Gemini CLI again, in a folder that it trusts; `/hooks` then lists it.",

  toolEvent: "BeforeTool",
  promptEvent: "BeforeAgent",
  shellTool: SHELL_TOOL,
  promptAnswer: {},
  showsNotices: true,
  tools: TOOLS,
  otherTool,
  lastListedWins: true,
  rivals(tool, project) {
    const extensions = filesIn(join(userFolder(), "extensions"), "").map((folder) => join(folder, "hooks/hooks.json"));
    const files = extensions.filter(existsSync).map((path) => ({ path, settings: readSettings(path) }));
    const settings = settingsFiles(project);
    const disabled = settings.flatMap((file) => listOf(valueAt(file.settings, "hooksConfig", "disabled")));
    return laterRivals([...settings, ...files], ["BeforeTool"], [tool]).filter(({ name }) => !disabled.includes(name));
  },
  rules,
  // Asked with no one there, it ends the session.
  canAsk: (call) => !isHeadless(call),
  waivesPrompt: () => false,
  refusesEdits: (call) => modeAtStart(call) === "plan" && isHeadless(call),
  answer(answer) {
    if (answer.kind === "deny") return { decision: "deny", reason: answer.reason };
    const asking =
      answer.kind === "ask" ? { decision: "ask", reason: answer.reason, systemMessage: answer.reason } : {};
    return { ...asking, hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: answer.args } };
  },
};
