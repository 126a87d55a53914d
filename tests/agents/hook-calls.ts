import type { AgentName } from "@/cli/agents/agent";
import { type Environment, startCli } from "../support/process";

const CALLS = {
  claude: { hook_event_name: "PreToolUse", tool_name: "Bash", session_id: "talk" },
  codex: { hook_event_name: "PreToolUse", tool_name: "Bash", session_id: "talk", turn_id: "1" },
  copilot: { toolName: "bash", sessionId: "talk", timestamp: 1 },
  opencode: { hook_event_name: "tool.execute.before", tool_name: "bash", session_id: "talk" },
  cursor: { hook_event_name: "preToolUse", tool_name: "Shell", conversation_id: "talk" },
  gemini: { hook_event_name: "BeforeTool", tool_name: "run_shell_command", session_id: "talk" },
};

/** A hook's input as the agent's documentation gives it. */
export function toolCall(agent: AgentName, cwd: string, tool: object, more: object = {}) {
  return { ...CALLS[agent], cwd, [agent === "copilot" ? "toolArgs" : "tool_input"]: tool, ...more };
}

/** What the agent would do with this answer. Without a decision, its own mode applies. */
export function readAnswer(agent: AgentName, json: string): { decision?: string; command: string; reason: string } {
  const answer = JSON.parse(json || "{}");
  const specific = answer.hookSpecificOutput ?? answer;
  if (agent === "cursor")
    return { decision: answer.permission, command: answer.updated_input?.command, reason: answer.agent_message };
  if (agent === "gemini")
    return { decision: answer.decision, command: specific.tool_input?.command, reason: answer.reason };
  if (agent === "opencode")
    return { decision: answer.deny && "deny", command: answer.args?.command, reason: answer.deny };
  return {
    decision: specific.permissionDecision,
    command: (specific.updatedInput ?? specific.modifiedArgs)?.command,
    reason: specific.permissionDecisionReason,
  };
}

export function callHook(agent: AgentName, input: object | string, env: Environment) {
  return startCli(["hook", agent], { env, input: typeof input === "string" ? input : JSON.stringify(input) }).done;
}
