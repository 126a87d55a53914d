import { existsSync } from "node:fs";
import { promptKeyFile } from "./key";

/** In every other mode, something besides the user approves or refuses calls. */
const ASKING_MODES = ["default", "acceptEdits"];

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
    ASKING_MODES.includes(String(input.permission_mode)) &&
    // A subagent's question may be refused without anyone seeing it.
    !input.agent_id &&
    existsSync(promptKeyFile())
  );
}
