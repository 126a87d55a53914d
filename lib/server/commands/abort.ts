import type { Cause } from "@/lib/domain/command";
import type { Actor } from "../audit/append";
import { trafficWarning } from "../network/traffic";
import type { CommandRecord } from "./record";
import { type Transition, transition } from "./transition";

export interface Abort extends Pick<Transition, "kind" | "via" | "data" | "set"> {
  to: "rolled_back" | "failed";
  actor: Actor;
  /** Both stay as they are when left out. */
  reason?: string;
  cause?: Cause;
}

/** A rollback cannot take back a request, so its reason says what was sent. */
export async function withTrafficWarning(id: string, reason: string | null): Promise<string> {
  const warning = await trafficWarning(id);
  return [reason, warning && !reason?.includes(warning) ? warning : null].filter(Boolean).join(" ");
}

/** Ends a command that did not commit. */
export async function abort(command: Pick<CommandRecord, "id" | "state" | "reason">, ending: Abort): Promise<boolean> {
  const { id, state } = command;
  const { cause, set, data, ...step } = ending;
  const reason = await withTrafficWarning(id, ending.reason ?? command.reason);
  return transition({ ...step, id, from: state, reason, data: { ...data, cause }, set: { ...set, reason, cause } });
}
