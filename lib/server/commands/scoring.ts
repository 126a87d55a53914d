import { setImmediate as nextTurn } from "node:timers/promises";
import { assess } from "@/lib/approver/assess";
import type { Model } from "@/lib/approver/model";
import { Coverage, redirectedFolder } from "@/lib/domain/policies/coverage";
import { divideReport } from "@/lib/domain/policies/divide-report";
import type { Places } from "@/lib/domain/policies/places";
import type { Report } from "@/lib/domain/report";
import type { State } from "@/lib/domain/states";
import { query, sql } from "../db/sql";
import { track } from "../lifecycle";
import { log } from "../log";
import { scoredPart, strictest } from "../policies/combine";
import { activePolicies } from "../policies/in-force";
import { judgingModel } from "./model";
import { sessionHistory } from "./session-history";
import { type Step, type Transition, transition } from "./transition";
import { applyVerdict, type Scored, unscored, verdictsOf } from "./verdict";

/** A replica renews its lease while the model thinks. When the lease runs out, the sweep holds the command. */
const LEASE_MS = 15_000;

const PREVIEW = "This is what the rewind would change. Commit it to go ahead.";

/** The move into `scoring`, with the report's own writes. */
export type Arrival = Transition & { via: Step[] };

export interface Placed {
  report: Report;
  places: Places | undefined;
}

/** An edit that cannot be committed goes the usual way, and is refused there. */
export function isClearable({ tool, conflicts, refusals }: Report): boolean {
  return tool?.actsItself === true && conflicts.length === 0 && refusals === undefined;
}

function newLease(): Date {
  return new Date(Date.now() + LEASE_MS);
}

/** Reads what the approver needs, and gives the function that runs it. That never fails: a fault in it means hold. */
async function prepareScoring(
  sessionId: string,
  { report, places }: Placed,
  model: Model | null,
): Promise<() => Promise<Scored>> {
  const [active, history] = await Promise.all([activePolicies(), sessionHistory(sessionId)]);
  return async () => {
    if (report.tool?.kind === "rewind") return unscored(PREVIEW, new Coverage(active, places).at(report.workspace));
    try {
      const redirected = redirectedFolder(report, places, active);
      const parts = divideReport(report, places, active).map(async (part) =>
        scoredPart(part, await assess({ ...part, history, model }), redirected),
      );
      return { ...strictest(await Promise.all(parts)), clears: isClearable(report) };
    } catch (err) {
      log.error({ err }, "the approver failed");
      return unscored(
        "The approver failed on this report, so a person must decide.",
        new Coverage(active, places).at(report.workspace),
      );
    }
  };
}

/** Applies the verdict when the model has answered. The worker hears of it through its poll. */
function finishLater(id: string, scoring: Promise<Scored>): void {
  const complain = (err: unknown): void => log.warn({ err, command: id }, "could not record a scoring");
  const renewal = setInterval(() => {
    query(sql`UPDATE commands SET deadline_at = ${newLease()} WHERE id = ${id} AND state = 'scoring'`).catch(complain);
  }, LEASE_MS / 3);
  track(scoring.then((scored) => applyVerdict(scored, { id, from: "scoring" })))
    .catch(complain)
    .finally(() => clearInterval(renewal));
}

/**
 * Scores a final report and moves its command. Returns the new state, which is `scoring` while a model thinks, or null
 * if the command had moved.
 */
export async function scoreReport(sessionId: string, placed: Placed, arrival: Arrival): Promise<State | null> {
  const { id, from, set, also, answered, via, ...step } = arrival;
  const model = await judgingModel();
  const scoring = (await prepareScoring(sessionId, placed, model))();
  // Unless it calls the model, the approver is done before the next turn of the event loop. Then one write does it all.
  const scored = await (model ? Promise.race([scoring, nextTurn(null)]) : scoring);
  if (scored) return applyVerdict(scored, { id, from, set, also, answered, via: [...via, step] });
  if (!(await transition({ ...arrival, set: { ...set, deadlineAt: newLease() } }))) return null;
  finishLater(id, scoring);
  return "scoring";
}

export async function scoreSoFar(sessionId: string, placed: Placed): Promise<Scored> {
  return (await prepareScoring(sessionId, placed, null))();
}

/** Whether the rules alone would commit what a job has done so far. */
export async function wouldCommit(sessionId: string, placed: Placed): Promise<boolean> {
  return verdictsOf(await scoreSoFar(sessionId, placed)).applied === "commit";
}
