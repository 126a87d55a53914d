import { maskText } from "@/lib/domain/secrets/mask";
import { canTransition } from "@/lib/domain/states";
import type { Outcome } from "@/lib/domain/worker-protocol";
import { type Actor, insertAudit } from "../audit/append";
import { abort, withTrafficWarning } from "../commands/abort";
import type { CommandRecord } from "../commands/record";
import { transition } from "../commands/transition";
import { query, sql } from "../db/sql";
import { findAssigned, type KnownWorker } from "./route";

const KEPT_PATHS = 200;
const NAMED_PATHS = 10;

function listPaths(paths: string[]): string {
  const more = paths.length > NAMED_PATHS ? ` and ${paths.length - NAMED_PATHS} more` : "";
  return paths.slice(0, NAMED_PATHS).join(", ") + more;
}

function maskedMessage({ message }: { message: string }): string {
  return maskText(message).slice(0, 4000);
}

export function failUndo(id: string, actor: Actor, reason: string, paths?: string[]): Promise<boolean> {
  const set = { finishedAt: undefined };
  return transition({
    id,
    from: "undoing",
    to: "committed",
    kind: "command.undo_failed",
    actor,
    reason,
    data: { paths },
    set,
  });
}

async function endUndo(id: string, outcome: Outcome, actor: Actor): Promise<boolean> {
  if (outcome.kind === "undone") {
    const reason = await withTrafficWarning(id, "Its changes to the workspace were undone.");
    return transition({ id, from: "undoing", to: "undone", actor, reason, set: { reason } });
  }
  if (outcome.kind === "conflict") {
    const reason = `Nothing was undone, because these paths have changed since the commit: ${listPaths(outcome.paths)}.`;
    return failUndo(id, actor, reason, outcome.paths.slice(0, KEPT_PATHS));
  }
  return "message" in outcome ? failUndo(id, actor, `Nothing was undone. ${maskedMessage(outcome)}`) : true;
}

/** The app had given up, or the command's state says otherwise. The history must still show what happened. */
async function recordSurprise({ id, state }: CommandRecord, { kind }: Outcome, actor: Actor): Promise<boolean> {
  const reason = `The worker reports it ${kind}, after it was recorded as ${state}.`;
  await query(insertAudit([{ kind: "command.late_outcome", actor, commandId: id, reason, data: { outcome: kind } }]));
  return true;
}

/** False if the command moved meanwhile. An outcome that has been recorded already changes nothing. */
async function apply(command: CommandRecord, outcome: Outcome, actor: Actor): Promise<boolean> {
  const { id, state } = command;
  if (state === "undoing") return endUndo(id, outcome, actor);
  if (outcome.kind === "committed" || outcome.kind === "undone") {
    return state === outcome.kind || state === "undone" || recordSurprise(command, outcome, actor);
  }
  if (state === "rolling_back") return abort(command, { to: "rolled_back", actor });
  if (state === "queued" || !canTransition(state, "failed")) return true;
  if ("message" in outcome) {
    const cause = outcome.kind === "refused" ? "refused" : "fault";
    return abort(command, { to: "failed", actor, cause, reason: maskedMessage(outcome) });
  }
  const ending = {
    to: "rolled_back",
    actor,
    via: state === "committing" ? [] : [{ to: "rolling_back", actor } as const],
  } as const;
  if (outcome.kind === "rolled_back") {
    return abort(command, { ...ending, cause: "fault", reason: "The worker discarded its changes. Run it again." });
  }
  const reason = `Nothing was committed, because these paths changed after the command started: ${listPaths(outcome.paths)}. Look at them, then run it again.`;
  return abort(command, {
    ...ending,
    cause: "conflict",
    reason,
    set: { conflicts: outcome.paths.slice(0, KEPT_PATHS) },
  });
}

export async function receiveOutcome(worker: KnownWorker, id: string, outcome: Outcome): Promise<void> {
  const commit = { id, workerId: worker.id, from: "committing", to: "committed", actor: worker.actor } as const;
  if (outcome.kind === "committed" && (await transition(commit))) return;
  for (;;) {
    const command = await findAssigned(worker, id);
    if (!command || (await apply(command, outcome, worker.actor))) return;
  }
}

/** Of the commands whose layers the worker stores, those that may still be committed, or whose undo it has yet to report. */
export async function stillPending(worker: KnownWorker, ids: string[]): Promise<string[]> {
  const pending = await query<{ id: string }>(sql`
    SELECT id FROM commands
    WHERE worker_id = ${worker.id} AND id = ANY(${ids})
      AND state IN ('running', 'scoring', 'held', 'committing', 'undoing')`);
  return pending.map(({ id }) => id);
}
