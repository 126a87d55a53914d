import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CommandList, CommandObject, CommandReport, Decision, Status, Submission } from "@/lib/domain/command";
import { isFinal } from "@/lib/domain/states";
import type { ToolCallInput } from "@/lib/domain/tool-call";
import { type Connection, resolveConnection } from "./connection";
import { type Environment, localWorkerKeys, ownWorkerKeys, sealEnvironment } from "./environment";
import { CaperError } from "./errors";
import { type Call, send } from "./transport";

const POLL_SECONDS = 15;
/** The first answer comes sooner, so that a caller can say early that its command is running. */
const FIRST_POLL_SECONDS = 5;
const RECONNECT_MS = 60_000;
const STATUS: Call = { method: "GET", path: "/api/v1/status" };

export interface WaitOptions {
  /** Returns the command as it is after this long. It goes on, and `wait` picks it up again. */
  maxWaitMs?: number;
  /** Returns as soon as the command waits for a person. */
  untilHeld?: boolean;
  /** Called with the unfinished command when it is newly held, after 5 seconds, and then every 15. */
  onPending?(command: CommandObject): void;
  signal?: AbortSignal;
}

export interface RunOptions extends WaitOptions {
  /** By default, the current folder. */
  cwd?: string;
  /** What the user asked for, in the user's words. */
  task?: string;
  /** The agent wrote `task`, or could have. Reviewers see it, and it asks for nothing. */
  taskByAgent?: boolean;
  /** Commands of one session run in order, and carry their folder, exported variables and functions. */
  session?: string;
  /** The same for all that an agent does after one prompt. A rewind goes back to the start of a turn. */
  turn?: string;
  /** The name or id of the worker to run it on. `cwd` is then a folder on that worker's machine. */
  worker?: string;
  /** The only folders that the command may change, as under the agent's own sandbox. */
  confinedTo?: string[];
  /** Starts in `cwd` even if the session's last command moved elsewhere. */
  pinCwd?: boolean;
  timeoutMs?: number;
  stdin?: Uint8Array | string;
  /** The command's variables. By default the client's, which by default are this process's. */
  env?: Environment;
  /** Returns once the command runs, as a job that `get` reads and `stop` ends. */
  background?: boolean;
  /** Running again with the same key returns the first command, and runs nothing. */
  idempotencyKey?: string;
}

export interface CallOptions extends WaitOptions {
  /** Calling again with the same key returns the first call, and changes nothing. */
  idempotencyKey?: string;
}

export interface ListOptions {
  session?: string;
  state?: string;
  background?: boolean;
  limit?: number;
  before?: string;
}

function commandPath(id: string, rest = ""): string {
  return `/api/v1/commands/${encodeURIComponent(id)}${rest}`;
}

/** The app may have acted on the request, or will be back soon: as when it or its database restarts. */
function isInterruption({ code, status }: CaperError): boolean {
  return code === "disconnected" || (status !== undefined && status >= 500 && code !== "no-worker");
}

function secondsUntil(deadline: number): number {
  return Math.max(0, Math.round(deadline - Date.now()) / 1000);
}

/** The absolute `cwd`. The caller's own folder says nothing about a named worker's machine. */
export function folderOn({ cwd = ".", worker }: Pick<RunOptions, "cwd" | "worker">): string {
  if (worker === undefined || isAbsolute(cwd)) return resolve(cwd);
  throw new CaperError(`Give cwd as an absolute path on the machine of the worker ${worker}.`, "invalid-request");
}

export class CaperClient {
  /** The variables that commands get by default. */
  readonly env: Environment;
  private readonly connection: Connection;

  /** What is left out comes from CAPER_URL and CAPER_TOKEN, or from the `client.json` that `caper up` writes. */
  constructor({ env = process.env, ...connection }: Partial<Connection> & { env?: Environment } = {}) {
    this.env = env;
    this.connection = resolveConnection(connection);
  }

  get url(): string {
    return this.connection.url;
  }

  /** Runs a command at most once and waits for its verdict. Aborting `signal` cancels it, and returns it as it ended. */
  async run(command: string, options: RunOptions = {}): Promise<CommandObject> {
    const { task, taskByAgent, session, turn, worker, pinCwd, timeoutMs, stdin, background, signal } = options;
    signal?.throwIfAborted();
    const deadline = Date.now() + (options.maxWaitMs ?? Infinity);
    const cwd = folderOn(options);
    const keys =
      localWorkerKeys(this.url) ?? ownWorkerKeys(await this.persist<Status>({ ...STATUS, signal }, { deadline }));
    const body: Submission = {
      ...{ command, cwd, task, taskByAgent, session, turn, worker, pinCwd, timeoutMs, background },
      sealedEnvironment: sealEnvironment(options.env ?? this.env, keys, { command, cwd }),
      confinedTo: options.confinedTo,
      machine: hostname(),
      stdinBase64: stdin === undefined ? undefined : Buffer.from(stdin).toString("base64"),
    };
    const hasStarted = (current: CommandObject): boolean => background === true && current.state !== "queued";
    return this.submit({ path: "/api/v1/commands", body }, options, deadline, hasStarted);
  }

  /**
   * Has a call of an agent's own tool judged, and waits until it is final or `cleared` to go ahead.
   * Aborting `signal` cancels it, and returns it as it ended.
   */
  async call(toolCall: ToolCallInput, options: CallOptions = {}): Promise<CommandObject> {
    options.signal?.throwIfAborted();
    const deadline = Date.now() + (options.maxWaitMs ?? Infinity);
    const body: ToolCallInput = { machine: hostname(), ...toolCall };
    return this.submit({ path: "/api/v1/tool-calls", body }, options, deadline, ({ cleared }) => cleared === true);
  }

  /** Waits for the verdict on a command that was submitted earlier. Aborting `signal` only ends the wait. */
  async wait(id: string, options: WaitOptions = {}): Promise<CommandObject> {
    const deadline = Date.now() + (options.maxWaitMs ?? Infinity);
    return this.follow(await this.get(id), options, deadline);
  }

  get(id: string): Promise<CommandObject> {
    return this.request("GET", commandPath(id));
  }

  report(id: string): Promise<CommandReport> {
    return this.request("GET", commandPath(id, "/report"));
  }

  /** Newest first, without output. */
  list(options: ListOptions = {}): Promise<CommandList> {
    const given = Object.entries(options).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)]],
    );
    return this.request("GET", `/api/v1/commands?${new URLSearchParams(given)}`);
  }

  /** Ends a command and rolls it back. One that has already been decided is returned as it ended. */
  async cancel(id: string): Promise<CommandObject> {
    await this.request("POST", commandPath(id, "/cancel"), {}).catch((error) => {
      if (!(error instanceof CaperError && error.status === 409)) throw error;
    });
    return this.wait(id, { maxWaitMs: POLL_SECONDS * 1000 });
  }

  /** Ends a background job. What it changed is then judged like any command's changes. */
  async stop(id: string, options: WaitOptions = {}): Promise<CommandObject> {
    await this.request("POST", commandPath(id, "/stop"), {});
    return this.wait(id, options);
  }

  /** Needs a reviewer's token. */
  decide(id: string, decision: Decision): Promise<CommandObject> {
    return this.request("POST", commandPath(id, "/decision"), decision);
  }

  /** Needs a reviewer's token. */
  undo(id: string): Promise<CommandObject> {
    return send(this.connection, { method: "POST", path: commandPath(id, "/undo"), body: {}, waitSeconds: 60 });
  }

  status(): Promise<Status> {
    return send(this.connection, STATUS);
  }

  private request<Answer>(method: Call["method"], path: string, body?: unknown): Promise<Answer> {
    return send(this.connection, { method, path, body });
  }

  private async submit(
    { path, body }: Pick<Call, "path" | "body">,
    options: CallOptions,
    deadline: number,
    isEnough: (command: CommandObject) => boolean,
  ): Promise<CommandObject> {
    const { signal, idempotencyKey = randomUUID() } = options;
    const call: Call = { method: "POST", path, body, headers: { "idempotency-key": idempotencyKey } };
    let submitted: CommandObject | undefined;
    try {
      submitted = await this.persist<CommandObject>({ ...call, signal }, { deadline });
      return await this.follow(submitted, options, deadline, isEnough);
    } catch (error) {
      if (!signal?.aborted) throw error;
      // The answer that names the command may not have come yet. The same key asks for it again.
      return this.cancel((submitted ?? (await send<CommandObject>(this.connection, call))).id);
    }
  }

  private async follow(
    first: CommandObject,
    { untilHeld, onPending, signal }: WaitOptions,
    deadline: number,
    isEnough: (command: CommandObject) => boolean = () => false,
  ): Promise<CommandObject> {
    let command = first;
    while (!isFinal(command.state) && !isEnough(command) && deadline - Date.now() > 10) {
      if (untilHeld && command.state === "held") break;
      onPending?.(command);
      const seen = (command.state === "held" && command.reportHash) || "none";
      const call: Call = { method: "GET", path: commandPath(command.id, `?seen=${encodeURIComponent(seen)}`), signal };
      command = await this.persist(call, { deadline, id: command.id });
    }
    return command;
  }

  /** Repeats a waiting call while the app restarts. An app that was never reached is an error at once. */
  private async persist<Answer = CommandObject>(
    call: Call,
    { deadline, id }: { deadline: number; id?: string },
  ): Promise<Answer> {
    let firstFailure: number | undefined;
    for (;;) {
      try {
        return await send(this.connection, {
          ...call,
          waitSeconds: Math.min(secondsUntil(deadline), id ? POLL_SECONDS : FIRST_POLL_SECONDS),
        });
      } catch (error) {
        if (!(error instanceof CaperError)) throw error;
        const wasReached = id !== undefined || firstFailure !== undefined;
        if (!isInterruption(error) && !(wasReached && ["unreachable", "no-worker"].includes(error.code))) throw error;
        firstFailure ??= Date.now();
        if (Date.now() > Math.min(deadline, firstFailure + RECONNECT_MS)) {
          if (call.path === STATUS.path) throw error;
          const next = id
            ? `\`caper wait ${id}\` gets its result`
            : "look for it in `caper log` before running it again";
          throw new CaperError(
            `${error.message} The command may have been accepted: ${next}.`,
            error.code,
            error.status,
          );
        }
        await sleep(250, undefined, { signal: call.signal });
      }
    }
  }
}
