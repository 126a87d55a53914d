import { type CommandObject, MAX_WAIT_SECONDS } from "@/lib/domain/command";
import { isFinal } from "@/lib/domain/states";
import type { Caller } from "../auth/caller";
import { waitUntil } from "../db/wait-until";
import { Problem } from "../problem";
import { readCommand } from "./command-object";
import { type CommandEvent, commandTopic } from "./events";

/** How long a job's submitter waits for its first sign of life, once a worker has it. */
const JOB_START_SECONDS = 5;

export interface WaitOptions {
  seconds: number;
  signal?: AbortSignal;
  /** The hold that the caller knows of, by its report hash. By default, the one that the command is in now. */
  seen?: string;
}

/** Returns as soon as the command is final, newly held or cleared, and otherwise when the time is up. */
export function waitForCommand(caller: Caller, id: string, options: WaitOptions): Promise<CommandObject> {
  let { seen } = options;
  return waitFor(caller, id, options, ({ state, reportHash, cleared }) => {
    seen ??= state === "held" ? (reportHash ?? "") : "";
    return isFinal(state) || cleared === true || (state === "held" && reportHash !== seen);
  });
}

/** Unlike `waitForCommand`, this goes on waiting for a cleared edit to be made. */
export function waitUntilFinal(caller: Caller, id: string, seconds: number): Promise<CommandObject> {
  return waitFor(caller, id, { seconds }, ({ state }) => isFinal(state));
}

async function waitFor(
  caller: Caller,
  id: string,
  { seconds, signal }: WaitOptions,
  done: (command: CommandObject) => boolean,
): Promise<CommandObject> {
  const read = (): Promise<CommandObject> => readCommand(caller, id);
  const wakes = ({ state }: CommandEvent, { background, tool }: CommandObject): boolean =>
    background || isFinal(state) || state === "held" || (state === "committing" && tool !== undefined);
  const ms = Math.min(seconds, MAX_WAIT_SECONDS) * 1000;
  const last = await waitUntil({ topic: commandTopic(id), ms, signal, read, done, wakes });
  // The states in between wake nobody, so the last one read may be out of date.
  return done(last) || seconds <= 0 ? last : read().catch(() => last);
}

async function waitForJobStart(caller: Caller, id: string, options: WaitOptions): Promise<CommandObject> {
  const claimed = await waitFor(caller, id, options, ({ state }) => state !== "queued");
  if (claimed.state === "queued") return claimed;
  const seconds = Math.min(options.seconds, JOB_START_SECONDS);
  const hasStarted = ({ state, workspace }: CommandObject): boolean =>
    state === "running" ? workspace !== null : isFinal(state) || state === "held";
  return waitFor(caller, id, { ...options, seconds }, hasStarted);
}

/** The answer to a submission. A background job's comes once it runs. */
export async function waitForSubmitted(
  caller: Caller,
  id: string,
  { background, ...options }: WaitOptions & { background?: boolean },
): Promise<CommandObject> {
  const command = background
    ? await waitForJobStart(caller, id, options)
    : await waitForCommand(caller, id, { ...options, seen: "" });
  if (command.cause === "refused") throw new Problem("refused", command.reason ?? "The worker refused it.", { id });
  return command;
}
