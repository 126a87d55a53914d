import type { State } from "@/lib/domain/states";
import { deliverLocally, type Listener, notifyExpression, subscribe } from "../db/notifications";
import { type Sql, sql } from "../db/sql";

export interface CommandEvent {
  id: string;
  /** Null for a new command. Equal to `state` when something else about the command changed. */
  from: State | null;
  state: State;
  workerId: string;
  /** The worker is told in the answer to its own request, so its poll need not wake. */
  answered: boolean;
}

export const commandTopic = (id: string): string => `command:${id}`;
export const workerTopic = (id: string): string => `worker:${id}`;

/** Every change of every command. */
export function watchCommands(listener: Listener<CommandEvent>): () => void {
  return subscribe("commands", listener);
}

/** Tells every replica about the command in the row `c`. */
export function announceExpression(from: State | null, answered: boolean, willDeliverLocally: boolean): Sql {
  return notifyExpression(
    sql`ARRAY['commands', ${commandTopic("")}::text || c.id, ${workerTopic("")}::text || c.worker_id]`,
    sql`json_build_object('id', c.id, 'from', ${from}::text, 'state', c.state, 'workerId', c.worker_id,
      'answered', ${answered}::boolean)`,
    willDeliverLocally,
  );
}

/** Wakes this process's waiters without the trip through the database. */
export function announceLocally(event: CommandEvent): void {
  deliverLocally([workerTopic(event.workerId), commandTopic(event.id), "commands"], event);
}
