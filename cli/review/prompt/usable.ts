import { existsSync } from "node:fs";
import { promptKeyFile } from "./key";

/** From 2.1.211 on, the classifier of `auto` mode cannot approve a call that a hook asks about. */
const FIRST_SAFE_AUTO = "2-1-211";

/** In every other mode, something besides the user may approve or refuse calls. */
function isAskingMode(mode: unknown): boolean {
  if (mode !== "auto") return mode === "default" || mode === "acceptEdits";
  const version = /^claude-code_([\d-]+)/.exec(process.env.AI_AGENT ?? "")?.[1] ?? "";
  return version.localeCompare(FIRST_SAFE_AUTO, "en", { numeric: true }) >= 0;
}

/**
 * Whether this call comes from a session whose prompt a person answers: Claude Code's own terminal interface. It sets
 * both variables itself, over any that it inherited. With `-p`, the SDK or an editor, a program gets the question.
 */
export function asksInPrompt(agent: string, input: Record<string, unknown>): boolean {
  const { CLAUDE_CODE_ENTRYPOINT, CLAUDE_CODE_SESSION_ATTENDED } = process.env;
  return (
    agent === "claude" &&
    CLAUDE_CODE_ENTRYPOINT === "cli" &&
    CLAUDE_CODE_SESSION_ATTENDED === "1" &&
    isAskingMode(input.permission_mode) &&
    // A subagent's question may be refused without anyone seeing it.
    !input.agent_id &&
    existsSync(promptKeyFile())
  );
}
