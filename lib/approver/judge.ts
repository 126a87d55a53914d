import type { Policy } from "@/lib/domain/policy";
import type { Report } from "@/lib/domain/report";
import { CONCERNING, findingOf, findingsOf, rulesScore } from "@/lib/domain/rules/findings";
import { reasonToAsk } from "@/lib/domain/rules/outside-rules";
import { objectionTo, REPEAT_RULE, repeatedEffects } from "@/lib/domain/rules/repeats";
import { type Scene, sceneOf } from "@/lib/domain/rules/scene";
import { isRefused } from "@/lib/domain/rules/tool-rules";
import type { Assessment, Finding, ModelCall } from "@/lib/domain/verdict";
import type { PastVerdict } from "./prompt";
import { reasonFor } from "./reason";
import { withReleases } from "./releases";

const ROLLBACKS_BEFORE_A_PERSON = 3;

export interface JudgeInput {
  report: Report;
  policy: Policy;
  /** The session's earlier commands, oldest first. */
  history: PastVerdict[];
  /** Null if no model was asked. */
  modelCall: ModelCall | null;
  /** Why the model gave no score. */
  failure?: string | null;
}

function keepsFailing(history: PastVerdict[]): boolean {
  const recent = history.slice(-ROLLBACKS_BEFORE_A_PERSON);
  return recent.length === ROLLBACKS_BEFORE_A_PERSON && recent.every(({ verdict }) => verdict === "rollback");
}

function combinedScore(scene: Scene, findings: Finding[], call: ModelCall | null): number {
  if (typeof call?.score !== "number") return rulesScore(findings, scene);
  const floors = findings.filter(({ hard, releasedBy }) => hard && releasedBy === undefined).map(({ score }) => score);
  return call.isTrusted ? Math.max(call.score, ...floors) : Math.max(call.score, rulesScore(findings, scene));
}

/** The score of each piece of evidence that stands against the command. The weightiest has the command's own. */
function objectedEvidence(
  findings: Finding[],
  score: number,
  call: ModelCall | null,
  bar: number,
): Map<string, number> {
  const grounds = [
    ...findings.filter(({ releasedBy }) => !releasedBy),
    { score: call?.score ?? 0, evidence: call?.evidence ?? [] },
  ]
    .filter((ground) => ground.score >= bar)
    .sort((a, b) => a.score - b.score);
  return new Map(
    grounds.flatMap((ground) =>
      ground.evidence.map((id) => [id, ground === grounds.at(-1) ? score : Math.min(ground.score, score)] as const),
    ),
  );
}

/** For a caller that has the scene and its findings already. */
export function conclude(
  scene: Scene,
  found: Finding[],
  { history, modelCall, failure }: Omit<JudgeInput, "report" | "policy">,
): Assessment {
  const { report, policy, request } = scene;
  const judged = modelCall?.isTrusted ? withReleases(found, modelCall.releases, request.task) : found;
  const released = new Set(judged.flatMap(({ releasedBy, evidence }) => (releasedBy === undefined ? [] : evidence)));
  const own = combinedScore(scene, judged, modelCall);
  const repeats = repeatedEffects(
    scene,
    history.flatMap(({ objection }) => objection ?? []),
    released,
  );
  const repeat = findingOf(REPEAT_RULE, repeats.toSorted((a, b) => b.score - a.score).slice(0, 1), scene);
  const findings = repeat && repeat.score > own ? [repeat, ...judged] : judged;
  const refused = isRefused(scene) || undefined;
  const score = refused ? 100 : Math.max(own, repeat?.score ?? 0);

  const unanswered = modelCall?.score === null ? (failure ?? "The model gave no answer.") : undefined;
  const gap = report.gaps.length > 0 ? `Part of the run could not be observed: ${report.gaps[0]}` : undefined;
  const unasked = report.ending === "running" ? undefined : reasonToAsk(scene, released);
  const mustHold = [unanswered, gap, unasked].filter(Boolean).join(" ") || null;
  const explained = mustHold === null || findings.length > 0 ? reasonFor(scene, findings, score, modelCall) : null;
  const bar = Math.min(policy.thresholds.hold, CONCERNING);
  return {
    score,
    findings,
    reason: [explained, mustHold].filter(Boolean).join(" "),
    mustHold,
    escalated: keepsFailing(history) && !refused,
    refused,
    modelCall,
    objection:
      score >= policy.thresholds.hold
        ? objectionTo(scene, objectedEvidence(findings, score, modelCall, bar))
        : undefined,
  };
}

/** Scores a report, given what a model said of it. It is pure, so a stored command can be judged again. */
export function judge({ report, policy, ...rest }: JudgeInput): Assessment {
  const scene = sceneOf(report, policy);
  return conclude(scene, findingsOf(scene), rest);
}
