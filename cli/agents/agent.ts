import { parseChoice } from "../options";
import type { Launch } from "./launch";
import type { Permission } from "./permissions/permission";
import type { Rival } from "./rivals";
import type { Tool } from "./tools/action";

export const AGENT_NAMES = ["claude", "codex", "copilot", "cursor", "gemini", "opencode"] as const;
export type AgentName = (typeof AGENT_NAMES)[number];
export type Json = Record<string, unknown>;

export function parseAgentName(text: string | undefined): AgentName {
  return parseChoice("The agent", text, AGENT_NAMES);
}

/** How one command is to be run, in terms that all agents share. */
export interface ShellContext {
  /** Left out when only the agent's shell knows it. */
  cwd?: string;
  /** The agent expects `cd` to last until its next command. */
  keepsFolder: boolean;
  background: boolean;
  /** How long the agent lets the command run, where it says. */
  timeoutMs?: number;
  /** How long the agent waits for the call. */
  patienceMs: number;
}

export const SCOPES = ["project", "user", "managed"] as const;
export type Scope = (typeof SCOPES)[number];

/** One call of one of the agent's tools. */
export interface Call {
  /** The hook's whole input, under Claude Code's names. */
  input: Json;
  tool: string;
  args: Json;
  cwd: string;
  /** Where the user's last prompt was given, which a command's own folder need not be in. */
  project?: string;
  /** A skill that was loaded earlier, and may have hooks. */
  skill?: string;
  launch(): Launch;
}

export type Answer =
  /** The wrapped command. Unless it is `allowed`, the agent's own mode decides whether it starts. */
  | { kind: "run"; args: Json; allowed: boolean }
  | { kind: "ask"; args: Json; reason: string }
  /** The tool goes on, as far as the agent's own mode lets it. */
  | { kind: "pinned"; args: Json }
  | { kind: "deny"; reason: string };

export interface HookCommands {
  /** Blocks the tool if Caper cannot answer. */
  strict: string;
  lenient: string;
}

/** All that Caper knows of an agent. Its hook, `install`, `uninstall` and `doctor` work from this. */
export interface Agent {
  title: string;
  /** Its names on PATH. */
  programs: string[];
  /** Its folder of settings in a project, and the file in that and in the user's folder that holds hooks. */
  projectFolder: string;
  hooksFile: string;
  userFolder(): string;
  /** The file in which an administrator sets hooks for everyone on the machine. */
  managedFile?: string;
  /** What a new hooks file starts with. */
  emptySettings: Json;
  /** The entry for each event. */
  hooks(commands: HookCommands, scope: Scope): Record<string, Json>;
  /** For an agent that has plugins instead: the whole file. */
  plugin?(commands: HookCommands): string;
  /** Items that Caper adds to other lists in the same file, such as deny rules. */
  listItems?(): { at: string[]; items: string[] }[];
  /** A file of Caper's own, for rules that the hooks file cannot hold. */
  policy?: { path(scope: Scope): string; text(): string };
  /** Why it would skip the hook in `path`, given the hooks files of every scope. */
  obstacle(path: string, files: string[]): string | undefined;
  /** What the user has to do in the agent after installing. */
  nextStep: string;

  toolEvent: string;
  promptEvent: string;
  shellTool: string;
  /** Another agent that reads these settings, if the input is from that one. */
  actualAgent?(input: Json): AgentName | undefined;
  /** Its input under Claude Code's names. */
  normalise?(input: Json): Json;
  /** What it must be told after a prompt, and whether it shows the user a `systemMessage` then. */
  promptAnswer?: Json;
  showsNotices?: boolean;
  /** What it must be told of a tool that may go on. */
  plainAnswer?: Json;
  /** Answers to its other events. */
  events?: Record<string, (input: Json) => Json | undefined>;
  tools: Record<string, Tool>;
  otherTool: Tool;
  /** A hook may get what an earlier one has made of the command. */
  chainsHooks?: boolean;
  /** Of several hooks that rewrite a call, the one that its settings list last counts. */
  lastListedWins?: boolean;
  /** Other hooks for this tool whose rewrite could replace Caper's. */
  rivals?(tool: string, project: string, launch?: Launch): Rival[];
  /** The name of a skill that this input loads, and that may bring hooks which `rivals` will not find. */
  skillWithHooks?(input: Json, cwd: string): string | undefined;
  /** The user's own rules. The agent applies them to the wrapper, so the hook has to apply them to the command. */
  rules(call: Call): Permission[];
  /** Whether it honours a hook's request to ask the user. */
  canAsk(call: Call): boolean;
  /** Whether Caper's verdict may take the place of its permission prompt, for a command that no allow rule covers. */
  waivesPrompt(call: Call): boolean;
  /** Whether its mode or rules would refuse these edits, so that Caper must not write them either. */
  refusesEdits?(call: Call, paths: string[]): boolean;
  /** Whether it would make these edits without asking. Only then may Caper make them in its place. */
  acceptsEdits?(call: Call, paths: string[]): boolean;
  answer(answer: Answer, input: Json): Json;
}

export const HOOK_TIMEOUT_SECONDS = 30;
/** New tools and those of MCP servers are covered too. */
export const EVERY_TOOL = ".*";

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function durationOf(value: unknown): number | undefined {
  return Number(value) > 0 ? Math.min(Number(value), 86_400_000) : undefined;
}

export function listOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : [value].flat();
}

export function onMacOs(macOs: string, linux: string): string {
  return process.platform === "darwin" ? macOs : linux;
}

/** The answer of Claude Code's hooks, which Codex shares. `updatedInput` replaces the tool's whole input. */
export function permissionAnswer(answer: Answer): Json {
  const decisions = {
    run: "allowed" in answer && answer.allowed ? "allow" : undefined,
    pinned: undefined,
    ask: "ask",
    deny: "deny",
  };
  return {
    hookSpecificOutput: {
      hookEventName: "PreToolUse",
      permissionDecision: decisions[answer.kind],
      permissionDecisionReason: "reason" in answer ? answer.reason : undefined,
      updatedInput: "args" in answer ? answer.args : undefined,
    },
  };
}
