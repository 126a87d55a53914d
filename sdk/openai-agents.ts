import type { Shell, ShellAction, ShellResult } from "@openai/agents";
import { type AgentOptions, AgentSession } from "./agent-session";
import { stderrWithMessages } from "./outcome";

export type { AgentOptions };

/** A shell for the OpenAI Agents SDK: `shellTool({ shell: new CaperShell({ task }) })`. */
export class CaperShell implements Shell {
  private readonly session: AgentSession;

  constructor(options: AgentOptions = {}) {
    this.session = new AgentSession(options);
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
      isStopped = result.command?.state !== "committed";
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
