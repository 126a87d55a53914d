import { groupBy } from "@/lib/domain/common/lists";
import type { Part } from "@/lib/domain/policies/divide-report";
import { reasonToAsk } from "@/lib/domain/rules/outside-rules";
import { sceneOf } from "@/lib/domain/rules/scene";
import type { Assessment, Finding, ModelCall, Objection, Verdict } from "@/lib/domain/verdict";
import { type Scored, verdictsOf } from "../commands/verdict";
import { strictestReview } from "./in-force";

const STRICTNESS: Record<Verdict, number> = { commit: 0, hold: 1, rollback: 2 };

/** `redirected` is a policy's folder that the command would point elsewhere. */
export function scoredPart(
  { report, isUnplaced, ...scoped }: Part,
  assessment: Assessment,
  redirected: string | undefined,
): Scored {
  const { policy } = scoped;
  if (redirected !== undefined || isUnplaced) {
    const cause = isUnplaced
      ? "Its worker is too old to say which repository it ran in, and some have policies of their own. Upgrade Caper there."
      : `It may change where ${redirected} leads, and that folder has a policy of its own.`;
    const mustHold = `${assessment.mustHold ?? ""} ${cause}`.trim();
    return {
      ...scoped,
      assessment: { ...assessment, mustHold, reason: `${assessment.reason} ${cause}` },
      mayCommitUnjudged: false,
    };
  }
  const needsPerson = policy.observeOnly && reasonToAsk(sceneOf(report, policy)) !== undefined;
  return { ...scoped, assessment, mayCommitUnjudged: report.gaps.length === 0 && !report.refusals && !needsPerson };
}

function rank(scored: Scored): number {
  const { applied, verdict } = verdictsOf(scored);
  return STRICTNESS[applied] * 10_000 + STRICTNESS[verdict] * 1000 + scored.assessment.score;
}

function oneForEachRule(findings: Finding[]): Finding[] {
  const byRule = groupBy(
    findings.toSorted((a, b) => b.score - a.score),
    ({ rule }) => rule,
  );
  return [...byRule.values()].flatMap((same) =>
    same.slice(0, 1).map((top) => ({
      ...top,
      summary: [...new Set(same.map(({ summary }) => summary))].join(" "),
      evidence: [...new Set(same.flatMap(({ evidence }) => evidence))],
    })),
  );
}

function withAllTokens(call: ModelCall, all: Scored[]): ModelCall {
  const total = (count: "inputTokens" | "outputTokens"): number =>
    all.reduce((sum, { assessment }) => sum + (assessment.modelCall?.[count] ?? 0), 0);
  return { ...call, inputTokens: total("inputTokens"), outputTokens: total("outputTokens") };
}

function jointObjection(all: Scored[]): Objection | undefined {
  const objections = all.flatMap(({ assessment }) => assessment.objection ?? []);
  const effects = objections.flatMap((one) => Object.entries(one.effects)).sort(([, a], [, b]) => a - b);
  const policy = objections.map((one) => one.policy).join(" ");
  return objections[0] && { task: objections[0].task, policy, effects: Object.fromEntries(effects) };
}

/** The strictest verdict stands, with its policy and score. A reviewer sees every policy's findings. */
export function strictest(parts: Scored[]): Scored {
  const [deciding, ...others] = parts.toSorted((a, b) => rank(b) - rank(a));
  if (!deciding) throw new Error("A report has at least one part.");
  if (others.length === 0) return deciding;
  const objecting = others.filter((other) => verdictsOf(other).applied !== "commit");
  const { modelCall } = deciding.assessment;
  return {
    ...deciding,
    policy: strictestReview(
      deciding.policy,
      objecting.map(({ policy }) => policy),
    ),
    alsoStoppedBy: objecting.map(({ workspace }) => workspace),
    assessment: {
      ...deciding.assessment,
      findings: oneForEachRule(parts.flatMap(({ assessment }) => assessment.findings)),
      reason: [...new Set([deciding, ...objecting].map(({ assessment }) => assessment.reason))].join(" "),
      objection: jointObjection([deciding, ...objecting]),
      modelCall: modelCall && withAllTokens(modelCall, parts),
    },
  };
}
