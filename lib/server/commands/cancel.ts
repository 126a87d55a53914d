import { can } from "@/lib/domain/roles";
import { canTransition } from "@/lib/domain/states";
import { insertAudit } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { sql } from "../db/sql";
import { Problem } from "../problem";
import { type CommandRecord, findCommand, isOwn, visibleTo } from "./record";
import { amend, transition } from "./transition";

async function controllable(caller: Caller, id: string): Promise<CommandRecord> {
  authorize(caller, "submit");
  const command = visibleTo(caller, await findCommand(id));
  if (isOwn(caller, command) || can(caller.role, "decide")) return command;
  throw new Problem("forbidden", "Only a command's own agent or a reviewer can end it.");
}

/** Rolls the command back, whether it is queued, running or held. Cancelling twice is no error. */
export async function cancelCommand(caller: Caller, id: string): Promise<void> {
  for (;;) {
    const { state } = await controllable(caller, id);
    if (state === "rolling_back" || state === "rolled_back" || state === "failed") return;
    const to = state === "queued" ? "rolled_back" : "rolling_back";
    if (!canTransition(state, to)) {
      const message = `It is too late to cancel: the command is ${state}. A reviewer can undo a committed command.`;
      throw new Problem("wrong-state", message, { id });
    }
    const reason = state === "queued" ? "Cancelled before it started." : "Cancelled, and its changes were discarded.";
    const set = { reason, cause: "cancelled" } as const;
    if (await transition({ id, from: state, to, kind: "command.cancelled", actor: caller.actor, reason, set })) return;
  }
}

/** Ends a background job. Unlike a cancelled one, it is then reported and judged. */
export async function stopJob(caller: Caller, id: string): Promise<void> {
  const entry = { kind: "command.stop_requested", actor: caller.actor, commandId: id };
  const set = { stopRequested: true };
  for (;;) {
    const { state, hold, background } = await controllable(caller, id);
    if (!background)
      throw new Problem("wrong-state", "This command is not a background job. Cancel it instead.", { id });
    if (state === "queued") return cancelCommand(caller, id);
    if (state !== "running" && hold !== "connection") return;
    const stopped =
      state === "running"
        ? await amend({ id, state }, set, [insertAudit([entry], sql`moved`)])
        : await transition({ ...entry, id, from: state, to: "running", set });
    if (stopped) return;
  }
}
