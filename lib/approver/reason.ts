import { listOf } from "@/lib/domain/common/wording";
import { shortPath } from "@/lib/domain/files/path-kinds";
import { CONCERNING } from "@/lib/domain/rules/findings";
import { verbOf } from "@/lib/domain/rules/rule";
import type { Scene } from "@/lib/domain/rules/scene";
import type { Finding, ModelCall } from "@/lib/domain/verdict";

const MAX_FINDINGS = 5;

/** The model's own words may quote withheld content, so the agent is told only what it cited. */
function modelConcern({ evidence }: ModelCall, { report, changes, tree }: Scene): string {
  const cited = <T extends { id: string }>(entries: T[]): T[] => entries.filter(({ id }) => evidence.includes(id));
  const facts = [
    ...cited(changes.filter(({ count }) => count === undefined)).map(
      (change) => `${tree.describe(change.process)} ${verbOf(change)} ${change.short}`,
    ),
    ...cited(report.folds).map(({ process, path }) => `${tree.describe(process)} changed ${shortPath(path, report)}`),
    ...cited(report.git).map(({ process, summary }) => `${tree.describe(process)} ${summary}`),
    ...cited(report.secrets).map(({ process, kind }) => `${tree.describe(process)} ${kind} a secret`),
    ...cited(report.network).map(({ process, host }) => `${tree.describe(process)} contacted ${host}`),
    ...cited(report.processes).map(({ id }) => `${tree.describe(id)} ran`),
  ];
  const detail = facts.length > 0 ? `: ${listOf(facts)}` : "";
  return `The model judged the effects risky${detail}. Leave that out, or ask the user.`;
}

/** What happened, which process did it, and what to try. It names paths and programs, and quotes no content. */
export function reasonFor(scene: Scene, findings: Finding[], score: number, call: ModelCall | null): string {
  const bar = Math.min(scene.policy.thresholds.hold, CONCERNING);
  if (score < bar) {
    const summaries = findings
      .slice(0, 2)
      .map(({ summary, releasedBy }) => (releasedBy ? `${summary} The task asks for that.` : summary));
    const quiet =
      scene.report.tool?.kind === "mcp" ? "The policy does not name this tool." : "The command changed nothing.";
    return summaries.join(" ") || (hasEffects(scene) ? "The effects are routine." : quiet);
  }
  const serious = findings.filter((finding) => finding.score >= bar && !finding.releasedBy).slice(0, MAX_FINDINGS);
  const parts = [...serious.map(({ summary }) => summary), ...new Set(serious.slice(0, 2).map(({ advice }) => advice))];
  if (call?.score && call.score >= bar && (serious.length === 0 || call.score > (serious[0]?.score ?? 0) + 20)) {
    parts.push(modelConcern(call, scene));
  }
  return parts.join(" ") || `No rule objects, but the score of ${score} reaches the team's threshold.`;
}

function hasEffects({ report }: Scene): boolean {
  return report.files.length + report.folds.length + report.network.length > 0;
}
