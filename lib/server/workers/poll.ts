import { type Instruction, instructionKey, type Poll, runInstructionSchema } from "@/lib/domain/worker-protocol";
import { SYSTEM } from "../audit/append";
import { abort } from "../commands/abort";
import { type CommandEvent, workerTopic } from "../commands/events";
import { transition } from "../commands/transition";
import { subscribe } from "../db/notifications";
import { query, sql, violates } from "../db/sql";
import { waitUntil } from "../db/wait-until";
import { metrics } from "../metrics";
import { unseal } from "../secret";
import { blocksSession, fairShare } from "./fair-share";
import { failInterrupted, type OpenCommand, readOpenCommands, verdictInstructions } from "./open-commands";
import { whilePolling } from "./presence";
import type { KnownWorker } from "./route";

/** A poll describes the worker as it was when it was sent. While that matters, it is asked again at least this often. */
const REFRESH_MS = 200;

interface Dispatch {
  instructions: Instruction[];
  hasQueue: boolean;
  wantsRoom: boolean;
  /** A commit that the poll lists as under way has ended, and may be asked for again. */
  hasPostponed: boolean;
}

async function runInstructions({ id, state }: Pick<OpenCommand, "id" | "state">): Promise<Instruction[]> {
  const [row] = await query<{ sealed: Buffer | null }>(sql`SELECT sealed FROM commands WHERE id = ${id}`);
  // Once a worker has shown that it runs the command, there is nothing left to send.
  if (!row?.sealed) return [];
  const text = unseal(row.sealed, id);
  if (text !== null) return [runInstructionSchema.parse(JSON.parse(text))];
  const reason = "It was submitted under another secret than this server's. Give every replica the same CAPER_SECRET.";
  await abort({ id, state, reason }, { to: "failed", actor: SYSTEM, cause: "fault" });
  return [];
}

async function claim(worker: KnownWorker, command: OpenCommand): Promise<Instruction[]> {
  const set = { bootId: worker.bootId, startedAt: new Date(), blocksSession: blocksSession(command) };
  const { id } = command;
  const claiming = transition({ id, from: "queued", to: "running", actor: worker.actor, set }).catch(
    (error: unknown) => {
      if (violates(error, "commands_one_at_a_time_key")) return false;
      throw error;
    },
  );
  const [claimed, instructions] = await Promise.all([claiming, runInstructions({ id, state: "running" })]);
  if (!claimed) return [];
  metrics().queueSeconds.observe((Date.now() - command.createdAt.getTime()) / 1000);
  return instructions;
}

function standingInstructions(command: OpenCommand): Instruction[] {
  const { id, state, runs, stopRequested } = command;
  if (state === "undoing") return [{ kind: "undo", id }];
  return runs && stopRequested ? [{ kind: "stop", id }] : verdictInstructions(command);
}

async function dispatch(worker: KnownWorker, active: Set<string>, capacity: number): Promise<Dispatch> {
  const found = await readOpenCommands(worker);
  const open = await failInterrupted(found, worker.bootId);
  const instructions: Instruction[] = [];
  // Claimed by this boot, but the answer that said so never arrived.
  const unsent = open.filter(({ id, runs }) => runs && !active.has(`run:${id}`));
  for (const command of unsent) instructions.push(...(await runInstructions(command)));
  const { start, wantsRoom } = fairShare(open, capacity - instructions.length);
  for (const command of start) instructions.push(...(await claim(worker, command)));
  instructions.push(...open.flatMap(standingInstructions).filter((next) => !active.has(instructionKey(next))));
  const hasPostponed = open.some(({ id, state }) => state === "held" && active.has(`commit:${id}`));
  return { instructions, hasPostponed, hasQueue: found.some(({ state }) => state === "queued"), wantsRoom };
}

function matters({ from, state, answered }: CommandEvent, { hasQueue }: Dispatch): boolean {
  if (from === "committing" && state === "held") return true;
  if (state === "scoring") return false;
  if (state === "committing" || state === "rolling_back") return !answered;
  // The rest only free a session for its next command.
  return state === "queued" || state === "running" || state === "undoing" || hasQueue;
}

function pause(topic: string, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      unsubscribe();
      resolve();
    };
    const timer = setTimeout(end, ms);
    const unsubscribe = subscribe(topic, end);
  });
}

export function poll(worker: KnownWorker, body: Poll, signal: AbortSignal): Promise<Instruction[]> {
  const active = new Set(body.active);
  const topic = workerTopic(worker.id);
  const read = (): Promise<Dispatch> => dispatch(worker, active, signal.aborted ? 0 : body.capacity);
  // An undo that failed can be asked for again, and `active` would hide that. Another poll brings a fresh list.
  const undoes = body.active.some((key) => key.startsWith("undo:"));
  const isStale = ({ wantsRoom, hasPostponed }: Dispatch): boolean => wantsRoom || hasPostponed || undoes;

  return whilePolling(worker, signal, async () => {
    const ms = body.waitSeconds * 1000;
    const done = (found: Dispatch): boolean => found.instructions.length > 0 || isStale(found);
    const last = await waitUntil({ topic, ms, signal, read, done, wakes: matters });
    if (last.instructions.length === 0 && isStale(last)) await pause(topic, Math.min(ms, REFRESH_MS));
    return last.instructions;
  });
}
