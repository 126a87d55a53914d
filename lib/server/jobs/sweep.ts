import { Coverage } from "@/lib/domain/policies/coverage";
import { placesSchema } from "@/lib/domain/policies/places";
import { SYSTEM } from "../audit/append";
import { abort } from "../commands/abort";
import { type CommandRecord, OPEN_STATES, RECORD_COLUMNS } from "../commands/record";
import { transition } from "../commands/transition";
import { applyVerdict, unscored } from "../commands/verdict";
import { db } from "../db";
import { query, sql } from "../db/sql";
import { activePolicies } from "../policies/in-force";
import { settings } from "../settings";
import { failUndo } from "../workers/outcomes";

async function expire({ id, state, hold, reportHash, reason, workspace }: CommandRecord): Promise<unknown> {
  if (state === "scoring") {
    const cause = "The server that was scoring this stopped, so a person must decide.";
    const stored = await db.commandReport.findUnique({ where: { commandId: id }, select: { places: true } });
    const coverage = new Coverage(await activePolicies(), placesSchema.safeParse(stored?.places).data);
    return applyVerdict(unscored(cause, coverage.at(workspace ?? "")), { id, from: state });
  }
  const seen = { id, from: state, reportHash, actor: SYSTEM };
  if (hold === "connection") {
    const set = { reason: null, score: null };
    return transition({ ...seen, to: "running", kind: "network.expired", reason: "Nobody answered in time.", set });
  }
  const set = { cause: "expired", reason: `Nobody reviewed this in time, so it was rolled back. ${reason}` } as const;
  return transition({ ...seen, to: "rolling_back", kind: "command.expired", reason: set.reason, set });
}

/** Holds that nobody answered, and scorings whose replica died. Every replica sweeps; each move happens once. */
export async function sweepDeadlines(): Promise<void> {
  const overdue = await query<CommandRecord>(sql`
    SELECT ${RECORD_COLUMNS} FROM commands c WHERE c.deadline_at < now() ORDER BY c.deadline_at LIMIT 100`);
  for (const command of overdue) await expire(command);
}

function giveUp(command: CommandRecord & { machine: string }): Promise<boolean> {
  const gone = `The worker on ${command.machine} went away`;
  const fail = (reason: string): Promise<boolean> =>
    abort(command, { to: "failed", actor: SYSTEM, cause: "worker_lost", reason });
  switch (command.state) {
    case "queued":
      return fail(`${gone} before this started, so nothing ran. Start the worker and submit it again.`);
    case "rolling_back":
      // It can never be told to commit now, and it drops the layer if it returns.
      return abort(command, { to: "rolled_back", actor: SYSTEM });
    case "committing":
      return fail(`${gone} during the commit, which it made wholly or not at all. Check the workspace.`);
    case "undoing":
      return failUndo(command.id, SYSTEM, `${gone} during the undo, which it made wholly or not at all.`);
    default:
      return fail(`${gone} before this was committed. Its changes were discarded, and it was not run again.`);
  }
}

/**
 * Ends the commands of workers that are gone. A commit or undo may have been made already, and only the worker can
 * say, so those wait a day. A held report waits for its own deadline, unless the worker's token was revoked.
 */
export async function sweepLostWorkers(): Promise<void> {
  const stranded = await query<CommandRecord & { machine: string }>(sql`
    SELECT ${RECORD_COLUMNS}, w.machine
    FROM workers w JOIN tokens t ON t.id = w.token_id JOIN commands c ON c.worker_id = w.id
    WHERE c.state IN ${OPEN_STATES} AND (t.revoked_at IS NOT NULL OR w.online_until < now() - CASE
      WHEN c.state IN ('committing', 'undoing') THEN CASE WHEN c.updated_at < now() - interval '1 day' THEN interval '1 day' END
      WHEN c.state = 'scoring' OR c.hold = 'report' THEN NULL
      ELSE make_interval(secs => ${settings().workerGraceSeconds})
    END) LIMIT 500`);
  for (const command of stranded) await giveUp(command);
}
