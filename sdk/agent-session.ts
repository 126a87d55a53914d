import { randomUUID } from "node:crypto";
import type { CommandObject } from "@/lib/domain/command";
import type { FileChange } from "@/lib/domain/tool-call";
import { CaperClient, folderOn, type RunOptions } from "./client";
import type { Environment } from "./environment";
import { CaperError } from "./errors";
import { EXIT_CODES, type Outcome, outcomeOf } from "./outcome";

const OTHER_MACHINE = "The command ran without your environment variables";

export interface AgentOptions {
  client?: CaperClient;
  /** Where each command starts. By default, the current folder. */
  cwd?: string;
  /** The name or id of the worker to work on. `cwd` is then a folder on that worker's machine. */
  worker?: string;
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

/** There is no command when Caper refused it, or could not be reached. */
export type AgentResult = Outcome & { command?: CommandObject };

async function resultOf(pending: Promise<CommandObject>): Promise<AgentResult> {
  try {
    const command = await pending;
    return { ...outcomeOf(command), command };
  } catch (error) {
    if (!(error instanceof CaperError)) throw error;
    return { exitCode: EXIT_CODES.failed, stdout: Buffer.alloc(0), stderr: Buffer.alloc(0), messages: [error.message] };
  }
}

export function isCommitted({ command }: AgentResult): boolean {
  return command?.state === "committed";
}

/** What the adapters share: one session, in which Caper's own failures are results that the agent can read. */
export class AgentSession {
  readonly name: string;
  readonly cwd: string;
  private readonly client: CaperClient;
  private request: { task?: string; turn?: string } = {};

  /** `variables` are added to the client's. */
  constructor(
    private readonly options: AgentOptions,
    private readonly variables?: Environment,
  ) {
    this.name = options.session ?? randomUUID();
    this.client = options.client ?? new CaperClient();
    this.cwd = folderOn(options);
  }

  async run(text: string, more: Pick<RunOptions, "timeoutMs" | "pinCwd"> = {}): Promise<AgentResult> {
    const result = await resultOf(
      this.client.run(text, {
        ...{ pinCwd: true, ...more, ...this.context(), onPending: this.onPending },
        timeoutMs: more.timeoutMs ?? this.options.timeoutMs,
        env: this.variables && { ...this.client.env, ...this.variables },
      }),
    );
    // Whoever names a worker expects its variables, and the agent need not read that after every command.
    if (this.options.worker) result.messages = result.messages.filter((message) => !message.startsWith(OTHER_MACHINE));
    return result;
  }

  /** The worker makes all the changes, or none. `tool` is the agent's name for what asked for them. */
  edit(tool: string, changes: FileChange[]): Promise<AgentResult> {
    const call = { ...this.context(), tool, effect: { kind: "edit" as const, changes } };
    return resultOf(this.client.call(call, { onPending: this.onPending }));
  }

  private readonly onPending = (pending: CommandObject): void =>
    (pending.state === "held" ? this.options.onHeld : this.options.onRunning)?.(pending);

  /** Each new task starts a turn, to which a rewind can go back. */
  private context(): Pick<RunOptions, "session" | "worker" | "task" | "turn"> & { cwd: string } {
    const task = typeof this.options.task === "function" ? this.options.task() : this.options.task;
    if (task !== this.request.task) this.request = { task, turn: randomUUID() };
    return { ...this.request, cwd: this.cwd, session: this.name, worker: this.options.worker };
  }
}
