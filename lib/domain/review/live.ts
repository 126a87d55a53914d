import type { State } from "../states";

export interface CommandRow {
  id: string;
  state: State;
  /** The start of the command. */
  command: string;
  submitter: string;
  /** The name of its workspace. */
  place: string;
  score: number | null;
  createdAt: string;
}

export interface HeldRow extends CommandRow {
  connection: boolean;
  isRewind: boolean;
  reportHash: string | null;
  why: string | null;
  heldAt: string;
  deadlineAt: string | null;
  /** People who chose to commit it, while it waits for one more. */
  approvers: Person[];
}

export interface Person {
  id: string;
  name: string;
}

/** What every open dashboard is kept up to date with. */
export interface QueueState {
  at: number;
  heldCount: number;
  /** The first in line: live connections, then the longest wait. */
  held: HeldRow[];
  /** The newest hold, which may be too far back in line to be in `held`. */
  newest: HeldRow | null;
  recent: CommandRow[];
  /** The folders whose policy only observes. The empty string is the default policy. */
  observeOnly: string[];
}

/** Who has each command's page open. */
export type Presence = Record<string, Person[]>;

export interface LiveEvents {
  queue: QueueState;
  presence: Presence;
  /** The revision of the command that the stream follows. */
  command: { id: string; revision: string };
}

/** The hold to open next: the following one in line that this person has not already answered. */
export function nextHold(held: HeldRow[], currentId: string, personId: string): HeldRow | undefined {
  const place = held.findIndex(({ id }) => id === currentId);
  return [...held.slice(place + 1), ...held.slice(0, Math.max(place, 0))].find(
    ({ approvers }) => !approvers.some(({ id }) => id === personId),
  );
}
