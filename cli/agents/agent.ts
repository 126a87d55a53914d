import { parseChoice } from "../options";
import type { Permission } from "./permissions/permission";

export const AGENT_NAMES = ["claude", "codex", "cursor", "gemini"] as const;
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

export type Answer =
  | { kind: "run"; command: string }
  | { kind: "ask"; command: string; reason: string }
  | { kind: "deny"; reason: string };

export interface Agent {
  title: string;
  /** Its folder of settings in a project, and the file in it that holds hooks. */
  projectFolder: string;
  hooksFile: string;
  userFolder(): string;
  /** The file in which an administrator sets hooks for everyone on the machine. */
  managedFile: string;
  /** What a new hooks file starts with. */
  emptySettings: Json;
  toolEvent: string;
  promptEvent: string;
  shellTool: string;
  /** Other tools that run commands, in ways that cannot be wrapped. */
  refusedTools: string[];
  toolHook(command: string): Json;
  promptHook(command: string): Json;
  /** What it must be told after a prompt. */
  promptAnswer?: Json;
  shellContext(input: Json, tool: Json): ShellContext;
  /** Whether it honours a hook's request to ask the user. */
  canAsk: boolean;
  /** The user's own rules. The agent applies them to the wrapper, so the hook has to apply them to the command. */
  rules(project: string, input: Json): Permission[];
  answer(answer: Answer, tool: Json): Json;
  /** Why it would skip the hook in `path`, given the hooks files of every scope. */
  obstacle(path: string, files: string[]): string | undefined;
  /** What the user has to do in the agent after installing. */
  nextStep: string;
}

export const HOOK_TIMEOUT_SECONDS = 30;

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
export function permissionAnswer(answer: Answer, tool: Json): Json {
  return {
    hookSpecificOutput: {
      hookEventName: "PreToolUse",
      permissionDecision: answer.kind === "run" ? "allow" : answer.kind,
      permissionDecisionReason: "reason" in answer ? answer.reason : undefined,
      updatedInput: "command" in answer ? { ...tool, command: answer.command } : undefined,
    },
  };
}
