import type { State } from "@/lib/domain/states";

export interface Contender {
  id: string;
  state: State;
  sessionId: string;
  /** The caller named the session, so its commands run one at a time. */
  named: boolean;
  background: boolean;
  /** A tool's call, whose hook cannot wait for the session's shell. */
  isCall?: boolean;
  blocksSession: boolean;
  /** It has started and not yet ended, though it may be paused on a connection. */
  runs: boolean;
  /** For the head of a session's queue: when the command before it started. */
  sessionServedAt: Date | null;
}

export interface Share<Command> {
  start: Command[];
  /** More would start if the worker had room. */
  wantsRoom: boolean;
}

interface Lane<Command> {
  queue: Command[];
  running: number;
  blocked: boolean;
  servedAt: number;
}

export function blocksSession({ named, background, isCall }: Contender): boolean {
  return named && !background && !isCall;
}

function lanesOf<Command extends Contender>(open: Command[]): Lane<Command>[] {
  const lanes = new Map<string, Lane<Command>>();
  for (const command of open) {
    const key = command.isCall ? `${command.sessionId} calls` : command.sessionId;
    const lane = lanes.get(key) ?? { queue: [], running: 0, blocked: false, servedAt: 0 };
    lanes.set(key, lane);
    if (command.state === "queued") lane.queue.push(command);
    if (command.runs && !command.background) lane.running += 1;
    lane.blocked ||= command.blocksSession;
    lane.servedAt ||= command.sessionServedAt?.getTime() ?? 0;
  }
  return [...lanes.values()];
}

/**
 * Which queued commands a worker starts, given its open ones, oldest first. The session with the fewest running goes
 * first, then the one served longest ago, and the last free place is kept for a session that runs nothing. So a flood
 * in one session delays another by one command at most.
 */
export function fairShare<Command extends Contender>(open: Command[], capacity: number): Share<Command> {
  const lanes = lanesOf(open);
  const start: Command[] = [];
  for (;;) {
    const [lane] = lanes
      .filter(({ queue, blocked }) => queue.length > 0 && !blocked)
      .sort((a, b) => a.running - b.running || a.servedAt - b.servedAt);
    const next = lane?.queue.shift();
    if (!lane || !next) return { start, wantsRoom: false };
    if (capacity - start.length <= (lane.running > 0 ? 1 : 0)) return { start, wantsRoom: true };
    start.push(next);
    lane.running += 1;
    lane.blocked = blocksSession(next);
  }
}
