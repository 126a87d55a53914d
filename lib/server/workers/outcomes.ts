import { maskText } from "@/lib/domain/secrets/mask";
import { canTransition } from "@/lib/domain/states";
import type { Outcome } from "@/lib/domain/worker-protocol";
import { type Actor, insertAudit } from "../audit/append";
import { abort, withTrafficWarning } from "../commands/abort";
import type { CommandRecord } from "../commands/record";
import { type Changes, transition } from "../commands/transition";
import { holdDeadline } from "../commands/verdict";
import { query, sql } from "../db/sql";
import { policyForReview } from "../policies/in-force";
import { storablePaths } from "./changed-reads";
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
    const reason = await withTrafficWarning(id, "Its changes to files were undone.");
    return transition({ id, from: "undoing", to: "undone", actor, reason, set: { reason } });
  }
  if (outcome.kind === "conflict") {
    const edits = `these paths have changed since the commit: ${listPaths(outcome.paths)}.`;
    const reason = `Nothing was undone, because ${maskedMessage({ message: outcome.obstacle ?? edits })}`;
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
  const edits = `these paths changed after the command started: ${listPaths(outcome.paths)}. Look at them, then run it again.`;
  const reason = `Nothing was committed, because ${outcome.obstacle ? maskedMessage({ message: outcome.obstacle }) : edits}`;
  return abort(command, {
    ...ending,
    cause: "conflict",
    reason,
    set: { conflicts: outcome.paths.slice(0, KEPT_PATHS) },
  });
}

/** A person's approval is not spent on a commit that a full disk stopped. */
async function holdAgain({ id, ...command }: CommandRecord, message: string, actor: Actor): Promise<boolean> {
  const { policy } = await policyForReview(command);
  const reason = `It was approved, but could not be committed. ${message} Free some space, then approve it again.`;
  const set = {
    hold: "report",
    reason,
    deadlineAt: holdDeadline(policy),
    humanVerdict: null,
    decidedAt: null,
  } as const;
  return transition({ id, from: "committing", to: "held", kind: "command.commit_postponed", actor, reason, set });
}

async function factsOf(
  worker: KnownWorker,
  id: string,
  { changedReads, note }: Extract<Outcome, { kind: "committed" }>,
): Promise<Changes> {
  const notes = note === undefined ? undefined : [...((await findAssigned(worker, id))?.notes ?? []), note];
  return { changedReads: changedReads && storablePaths(changedReads), notes };
}

export async function receiveOutcome(
  worker: KnownWorker,
  id: string,
  outcome: Outcome,
): Promise<{ isHeldAgain: boolean }> {
  const commit = { id, workerId: worker.id, from: "committing", to: "committed", actor: worker.actor } as const;
  if (outcome.kind === "committed" && (await transition({ ...commit, set: await factsOf(worker, id, outcome) })))
    return { isHeldAgain: false };
  for (;;) {
    const command = await findAssigned(worker, id);
    if (command && outcome.kind === "failed" && outcome.canRetry) {
      if (command.hold === "report") return { isHeldAgain: true };
      if (command.state === "committing" && command.humanVerdict === "commit") {
        await holdAgain(command, maskedMessage(outcome), worker.actor);
        continue;
      }
    }
    if (!command || (await apply(command, outcome, worker.actor))) return { isHeldAgain: false };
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
