import { type Declaration, flag, JSON_OPTION, value } from "./declaration";

const NAMES = "claude|codex|copilot|cursor|gemini|opencode";
const SETTINGS_OPTIONS = {
  scope: value("SCOPE", "project (default), user, or managed for the whole machine"),
  user: flag("The same as --scope user"),
  project: flag("The same as --scope project"),
  "dry-run": flag("Show the change without making it"),
};

export const AGENTS = {
  install: {
    summary: "Put Caper in front of a coding agent's shell and other tools",
    about: "With no agent, it hooks every one that it finds on this machine.",
    operands: `[${NAMES}]`,
    options: SETTINGS_OPTIONS,
    examples: ["caper install", "caper install claude", "caper install codex --scope user"],
  },
  uninstall: {
    summary: "Take Caper's hooks out of an agent's settings",
    operands: `[${NAMES}]`,
    options: SETTINGS_OPTIONS,
    examples: ["caper uninstall claude"],
  },
  doctor: {
    summary: "Check the kernel, engine, database, model and hooks",
    options: { json: JSON_OPTION },
    examples: ["caper doctor"],
  },
  hook: {
    summary: "Answer an agent's hook (agents call this)",
    operands: `${NAMES} < HOOK_JSON`,
    examples: [`echo '{"tool_name": "Bash", "tool_input": {"command": "ls"}}' | caper hook claude`],
  },
  mcp: {
    summary: "Serve run, wait, cancel and the job tools over MCP, on stdio",
    options: {
      cwd: value("FOLDER", "Where commands start (default: the current folder)"),
      session: value("NAME", "The session to use (default: a new one)"),
      "max-wait": value("SECONDS", "Answer with an id after this long (default 45)"),
    },
    examples: ["claude mcp add caper -- caper mcp"],
  },
} satisfies Record<string, Declaration>;
