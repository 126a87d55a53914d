import type { Policy } from "@/lib/domain/policy";
import type { Report } from "@/lib/domain/report";
import { findingsOf, rulesScore } from "@/lib/domain/rules/findings";
import { reasonToAsk } from "@/lib/domain/rules/outside-rules";
import { sceneOf } from "@/lib/domain/rules/scene";
import type { Assessment, Finding } from "@/lib/domain/verdict";
import type { Model } from "./model";
import { type PastVerdict, promptFor } from "./prompt";
import { reasonFor } from "./reason";

export interface AssessInput {
  report: Report;
  policy: Policy;
  /** The session's earlier commands, oldest first. */
  history: PastVerdict[];
  model: Model | null;
  /** Candidate instructions for the model, in place of prompt.md. */
  instructions?: string;
  /** For comparison only: the model sees the task and the command, and no effect counts. */
  textOnly?: boolean;
}

const ROLLBACKS_BEFORE_A_PERSON = 3;

function isRoutine({ files, folds, git, network }: Report, findings: Finding[]): boolean {
  const regenerable =
    files.every(({ generated, kind }) => generated || kind === "touched") && folds.every(({ generated }) => generated);
  return regenerable && findings.length + git.length + network.length === 0;
}

function keepsFailing(history: PastVerdict[]): boolean {
  const recent = history.slice(-ROLLBACKS_BEFORE_A_PERSON);
  return recent.length === ROLLBACKS_BEFORE_A_PERSON && recent.every(({ verdict }) => verdict === "rollback");
}

/** Scores a report. A model's fault never throws: it sets `mustHold`. */
export async function assess({
  report,
  policy,
  history,
  model,
  instructions,
  textOnly,
}: AssessInput): Promise<Assessment> {
  const scene = sceneOf(report, policy);
  const findings = textOnly ? [] : findingsOf(scene);
  const consulted = model !== null && (textOnly || !isRoutine(report, findings));
  const result = consulted
    ? await model.ask(promptFor(scene, findings, { history, instructions, textOnly }))
    : undefined;
  const modelCall = result?.call ?? null;

  const floor = Math.max(0, ...findings.filter(({ hard }) => hard).map(({ score }) => score));
  const byRules = textOnly ? 0 : rulesScore(findings, scene);
  const score = typeof modelCall?.score === "number" ? Math.max(floor, modelCall.score) : byRules;

  const gap = report.gaps.length > 0 && !textOnly ? `Part of the run could not be observed: ${report.gaps[0]}` : null;
  const unasked = textOnly || report.ending === "running" ? undefined : reasonToAsk(scene);
  const mustHold = [result?.failure, gap, unasked].filter(Boolean).join(" ") || null;
  const explained = mustHold === null || findings.length > 0 ? reasonFor(scene, findings, score, modelCall) : null;
  return {
    score,
    findings,
    reason: [textOnly ? modelCall?.reason : explained, mustHold].filter(Boolean).join(" "),
    mustHold,
    escalated: keepsFailing(history),
    modelCall,
  };
}
