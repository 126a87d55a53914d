import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import type { CommandObject } from "@/lib/domain/command";
import { CaperClient, type RunOptions } from "./client";
import { CaperError } from "./errors";
import { EXIT_CODES, type Outcome, outcomeOf } from "./outcome";

export interface AgentOptions {
  client?: CaperClient;
  /** Where each command starts. By default, the current folder. */
  cwd?: string;
  /** What the user asked for. A function is called for each command, for a conversation that moves on. */
  task?: string | (() => string | undefined);
  /** By default, a new one. */
  session?: string;
  timeoutMs?: number;
  /** Called while a command waits for a reviewer, which the agent does too. */
  onHeld?(command: CommandObject): void;
  /** Called now and then while a long command runs. `client.cancel` with its id rolls it back. */
  onRunning?(command: CommandObject): void;
}

/** What the adapters share: one session, in which Caper's own failures are results that the agent can read. */
export class AgentSession {
  readonly name: string;
  private readonly client: CaperClient;
  private readonly cwd: string;

  constructor(private readonly options: AgentOptions) {
    this.name = options.session ?? randomUUID();
    this.client = options.client ?? new CaperClient();
    this.cwd = resolve(options.cwd ?? ".");
  }

  async run(
    text: string,
    more: Pick<RunOptions, "stdin" | "timeoutMs" | "pinCwd"> = {},
  ): Promise<Outcome & { command?: CommandObject }> {
    const { task, timeoutMs, onHeld, onRunning } = this.options;
    try {
      const command = await this.client.run(text, {
        ...{ pinCwd: true, ...more, cwd: this.cwd, session: this.name },
        timeoutMs: more.timeoutMs ?? timeoutMs,
        task: typeof task === "function" ? task() : task,
        onPending: (pending) => (pending.state === "held" ? onHeld : onRunning)?.(pending),
      });
      return { ...outcomeOf(command), command };
    } catch (error) {
      if (!(error instanceof CaperError)) throw error;
      return {
        exitCode: EXIT_CODES.failed,
        stdout: Buffer.alloc(0),
        stderr: Buffer.alloc(0),
        messages: [error.message],
      };
    }
  }
}
