import { CHECK_CASES } from "@/lib/approver/check/cases";
import { checkId, judgeCase, type Subject } from "@/lib/approver/check/check";
import { type CaseResult, caseResultSchema, type Outage, statusOfCheck } from "@/lib/domain/model-check";
import { insertAudit, SYSTEM } from "../audit/append";
import { query, sql, toJson } from "../db/sql";
import { newId } from "../ids";

const CLAIM_MARGIN_SECONDS = 15;
const FIRST_RETRY_SECONDS = 5;
const LONGEST_RETRY_SECONDS = 900;

export interface StepOptions {
  /** Asks at once, even if the endpoint was down a moment ago. */
  isUrgent: boolean;
  /** A name for this step's claim, with which `releaseClaim` can give it up. */
  claim?: string;
}

/** The results so far, if the check is unfinished and no other replica is at it. */
async function takeClaim(subject: Subject, claim: string, isUrgent: boolean): Promise<CaseResult[] | undefined> {
  const seconds = subject.model.endpoint.settings.deadlineMs / 1000 + CLAIM_MARGIN_SECONDS;
  const id = checkId(subject);
  const [row] = await query<{ results: unknown }>(sql`
    INSERT INTO model_checks AS c (id, claim, claimed_until)
    SELECT ${id}, ${claim}, now() + make_interval(secs => ${seconds})
    WHERE NOT EXISTS (SELECT FROM model_checks WHERE id = ${id} AND passed IS NOT NULL)
    ON CONFLICT (id) DO UPDATE SET claim = excluded.claim, claimed_until = excluded.claimed_until
    WHERE c.passed IS NULL AND (c.claim IS NULL OR c.claimed_until < now())
      AND (${isUrgent} OR c.retry_at IS NULL OR c.retry_at <= now())
    RETURNING results`);
  return row && caseResultSchema.array().parse(row.results);
}

export async function releaseClaim(claim: string): Promise<void> {
  await query(sql`UPDATE model_checks SET claim = NULL WHERE claim = ${claim}`);
}

async function saveOutage(claim: string, outage: Outage): Promise<void> {
  await query(sql`
    UPDATE model_checks SET claim = NULL, outage = ${toJson(outage)}, outages = outages + 1,
      retry_at = now() + make_interval(secs => least(${FIRST_RETRY_SECONDS} * 2 ^ least(outages, 20), ${LONGEST_RETRY_SECONDS}))
    WHERE claim = ${claim}`);
}

async function saveResults({ model, instructions }: Subject, claim: string, results: CaseResult[]): Promise<void> {
  const { state, summary } = statusOfCheck({ results, total: CHECK_CASES.length, outage: null });
  const passed = state === "running" ? null : state === "passed";
  const data = { model: model.name, ownPrompt: instructions !== undefined, result: state };
  await query(sql`
    WITH saved AS (
      UPDATE model_checks SET claim = NULL, outage = NULL, outages = 0, retry_at = NULL, results = ${toJson(results)},
        passed = ${passed}::boolean, finished_at = CASE WHEN ${passed}::boolean IS NOT NULL THEN now() END
      WHERE claim = ${claim} RETURNING passed),
    finished AS (SELECT FROM saved WHERE passed IS NOT NULL)
    ${insertAudit([{ kind: "model.checked", actor: SYSTEM, reason: summary, data }], sql`finished`)}`);
}

/**
 * Puts the check's next command to the model, and says whether it got an answer. Each answer is stored, so that neither
 * a restart nor a rate limit makes the check start over.
 */
export async function advanceCheck(subject: Subject, { isUrgent, claim = newId() }: StepOptions): Promise<boolean> {
  const results = await takeClaim(subject, claim, isUrgent);
  const next = results && CHECK_CASES[results.length];
  if (!next) return false;
  const result = await judgeCase(subject, next);
  await ("failure" in result ? saveOutage(claim, result) : saveResults(subject, claim, [...results, result]));
  return !("failure" in result);
}
