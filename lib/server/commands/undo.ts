import { z } from "zod";
import type { CommandObject } from "@/lib/domain/command";
import { authorize, type Caller } from "../auth/caller";
import { db } from "../db";
import { Problem } from "../problem";
import { findCommand, visibleTo } from "./record";
import { transition } from "./transition";
import { waitForCommand, waitUntilFinal } from "./wait";

const failureSchema = z.object({ paths: z.array(z.string()).optional() });

async function whyUndoFailed(id: string): Promise<Problem> {
  const { reason, data } = await db.auditEvent.findFirstOrThrow({
    where: { commandId: id, kind: "command.undo_failed" },
    orderBy: { seq: "desc" },
  });
  const { paths } = failureSchema.parse(JSON.parse(data));
  return new Problem(paths ? "conflict" : "undo-failed", reason ?? "The undo failed.", { id, paths });
}

export async function requireOnline(workerId: string, id: string): Promise<void> {
  const worker = await db.worker.findUniqueOrThrow({ where: { id: workerId }, include: { token: true } });
  if (worker.token.parentId && worker.token.revokedAt) {
    const message = `The hosted worker ${worker.machine} had this command's earlier files, and it has left.`;
    throw new Problem("gone", message, { id });
  }
  if (worker.onlineUntil < new Date()) {
    const message = `The worker on ${worker.machine} has this command's earlier files, and it is offline. Start it and try again.`;
    throw new Problem("no-worker", message, { id });
  }
}

/** Reverses a committed command, and waits for the result. It is still `undoing` if the wait ends first. */
export async function requestUndo(caller: Caller, id: string, seconds = 60): Promise<CommandObject> {
  authorize(caller, "undo");
  const { workerId, cleared, callHash, state: found } = visibleTo(caller, await findCommand(id));
  if (callHash !== null) throw new Problem("wrong-state", "A web fetch or an MCP call cannot be undone.", { id });
  // The agent's tool may have made its edit only a moment ago.
  const { state } = cleared && found === "committing" ? await waitUntilFinal(caller, id, 2) : { state: found };
  if (state !== "committed" && state !== "undoing") {
    throw new Problem("wrong-state", `Only a committed command can be undone, and this one is ${state}.`, { id });
  }
  await requireOnline(workerId, id);
  // If someone else asked a moment earlier, both wait for the same undo.
  await transition({ id, from: "committed", to: "undoing", kind: "command.undo_requested", actor: caller.actor });
  const command = await waitForCommand(caller, id, { seconds });
  if (command.state === "committed") throw await whyUndoFailed(id);
  return command;
}
