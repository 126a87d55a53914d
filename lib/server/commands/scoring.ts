import { assess } from "@/lib/approver/assess";
import type { Model } from "@/lib/approver/model";
import type { Report } from "@/lib/domain/report";
import { query, sql } from "../db/sql";
import { track } from "../lifecycle";
import { log } from "../log";
import { policyFor } from "../policies/in-force";
import { sessionHistory } from "./session-history";
import { applyVerdict, type Judgement, unscored } from "./verdict";

/** A replica renews its lease while the model thinks. When the lease runs out, the sweep holds the command. */
const LEASE_MS = 15_000;

export function newLease(): Date {
  return new Date(Date.now() + LEASE_MS);
}

/** Reads what the approver needs and starts it. The judgement never fails: a fault in it means hold. */
export async function startJudging(
  sessionId: string,
  report: Report,
  model: Model | null,
): Promise<{ judging: Promise<Judgement> }> {
  const [inForce, history] = await Promise.all([policyFor(report.workspace), sessionHistory(sessionId)]);
  const judge = async (): Promise<Judgement> => {
    try {
      const assessment = await assess({ report, policy: inForce.policy, history, model });
      return { ...inForce, assessment, complete: report.gaps.length === 0 };
    } catch (err) {
      log.error({ err }, "the approver failed");
      return unscored("The approver failed on this report, so a person must decide.", inForce);
    }
  };
  return { judging: judge() };
}

/** Applies the verdict when the model has answered. The worker hears of it through its poll. */
export function finishScoring(id: string, judging: Promise<Judgement>): void {
  const complain = (err: unknown): void => log.warn({ err, command: id }, "could not record a scoring");
  const renewal = setInterval(() => {
    query(sql`UPDATE commands SET deadline_at = ${newLease()} WHERE id = ${id} AND state = 'scoring'`).catch(complain);
  }, LEASE_MS / 3);
  track(judging.then((judgement) => applyVerdict(judgement, { id, from: "scoring" })))
    .catch(complain)
    .finally(() => clearInterval(renewal));
}
