import type { Shell, ShellAction, ShellResult } from "@openai/agents";
import { type AgentOptions, AgentSession, isCommitted } from "../agent-session";
import { stderrWithMessages } from "../outcome";
import { CaperEditor } from "./editor";

/** A shell for the OpenAI Agents SDK: `shellTool({ shell: new CaperShell({ task }) })`. */
export class CaperShell implements Shell {
  /** For `applyPatchTool`. It shares the session, so what the agent made with one tool is its own to the other. */
  readonly editor: CaperEditor;
  private readonly session: AgentSession;

  constructor(options: AgentOptions = {}) {
    this.session = new AgentSession(options);
    this.editor = new CaperEditor(this.session);
  }

  async run({ commands, timeoutMs, maxOutputLength }: ShellAction): Promise<ShellResult> {
    const output: ShellResult["output"] = [];
    let isStopped = false;
    for (const text of commands) {
      if (isStopped) {
        const stderr = "caper: not run, because an earlier command of this call was not committed.\n";
        output.push({ stdout: "", stderr, outcome: { type: "exit", exitCode: null } });
        continue;
      }
      const result = await this.session.run(text, { timeoutMs: timeoutMs || undefined, pinCwd: output.length === 0 });
      // A later command may count on this one, as deleting does on a backup.
      isStopped = !isCommitted(result);
      const clip = (bytes: Buffer): string => bytes.toString().slice(0, maxOutputLength ?? undefined);
      output.push({
        stdout: clip(result.stdout),
        stderr: stderrWithMessages({ ...result, stderr: Buffer.from(clip(result.stderr)) }),
        outcome:
          result.command?.timedOut && !isStopped ? { type: "timeout" } : { type: "exit", exitCode: result.exitCode },
      });
    }
    return { output, maxOutputLength };
  }
}
