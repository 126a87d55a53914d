import { listOf } from "../common/wording";
import type { Finding } from "../verdict";
import { ACCESS_RULES } from "./access-rules";
import { CONTENT_RULES } from "./content-rules";
import { DATA_RULES } from "./data-rules";
import { GIT_RULES } from "./git-rules";
import { changesHookLine } from "./guards";
import { LOSS_RULES } from "./loss-rules";
import { MACHINE_RULES } from "./machine-rules";
import { NETWORK_RULES } from "./network-rules";
import { OUTSIDE_RULES } from "./outside-rules";
import { PROTECTED_PATH } from "./protected-paths";
import { REPEAT_RULE } from "./repeats";
import type { Hit, Rule, RuleDescription } from "./rule";
import type { Scene } from "./scene";
import { SECRET_RULES } from "./secret-rules";
import { teamFinding, teamRules } from "./team-rules";
import { TOOL_RULES } from "./tool-rules";
import { TRIGGER_RULES } from "./trigger-rules";

const CHECKS: Rule[] = [
  ...LOSS_RULES,
  ...DATA_RULES,
  ...TRIGGER_RULES,
  ...ACCESS_RULES,
  PROTECTED_PATH,
  ...OUTSIDE_RULES,
  ...CONTENT_RULES,
  ...SECRET_RULES,
  ...GIT_RULES,
  ...NETWORK_RULES,
  ...MACHINE_RULES,
  ...TOOL_RULES,
];

/** Plain data, for pages and docs. */
export const RULES: RuleDescription[] = [...CHECKS.map(({ check: _, ...description }) => description), REPEAT_RULE];

/** Rules are written so that, with the default thresholds, a score from here on needs a person. */
export const CONCERNING = 40;
const MAX_EVIDENCE = 50;
const MAX_SENTENCES = 3;

function summarise(hits: Hit[], { tree }: Scene): string {
  const groups = new Map<string, { opening: string; remark?: string; subjects: Set<string> }>();
  for (const { process, action, subject, remark } of hits) {
    const opening = `${tree.describe(process).replace(/^the /, "The ")} ${action}`;
    const group = groups.get(opening + remark) ?? { opening, remark, subjects: new Set() };
    groups.set(opening + remark, group);
    group.subjects.add(subject);
  }
  const sentences = [...groups.values()].map(
    ({ opening, remark, subjects }) => `${`${opening} ${listOf([...subjects])}`.trim()}${remark ? `, ${remark}` : ""}.`,
  );
  const rest = sentences.length - MAX_SENTENCES;
  return [...sentences.slice(0, MAX_SENTENCES), ...(rest > 0 ? [`There are ${rest} more like this.`] : [])].join(" ");
}

function isFinal(hit: Hit, { changes }: Scene): boolean {
  return hit.isFinal === true || changes.some((change) => change.id === hit.evidence && changesHookLine(change));
}

export function findingOf(rule: RuleDescription, found: Hit[], scene: Scene): Finding | undefined {
  const override = scene.policy.ruleOverrides[rule.id];
  if (override?.enabled === false) return undefined;
  const all = found.toSorted((a, b) => b.score - a.score);
  const top = all[0]?.score;
  if (!top) return undefined;
  const hits = all.filter(({ score }) => score >= CONCERNING === top >= CONCERNING);
  // More of the same weighs more, but a count alone never turns routine into concerning.
  const grown = Math.min(
    top + Math.min(Math.round(2 * Math.log2(hits.length)), 14),
    top < CONCERNING ? CONCERNING - 1 : 100,
  );
  return {
    rule: rule.id,
    score: override?.score ?? grown,
    hard: rule.model !== "may lower",
    isReleasable: (rule.model === "may release" && !hits.some((hit) => isFinal(hit, scene))) || undefined,
    summary: summarise(hits, scene),
    advice: rule.advice,
    evidence: [...new Set(hits.map(({ evidence }) => evidence))].filter(Boolean).slice(0, MAX_EVIDENCE),
  };
}

/** At most one finding for each rule, highest score first. */
export function findingsOf(scene: Scene): Finding[] {
  const found = (rule: Rule): Finding | undefined => findingOf(rule, rule.check(scene), scene);
  const own = teamRules(scene.policy).flatMap((rule) => teamFinding(found(rule), scene.policy));
  return [...CHECKS.flatMap((rule) => found(rule) ?? []), ...own].sort((a, b) => b.score - a.score);
}

/** Up to 20 for the extent of a command that no rule objects to, so that routine scores spread out too. */
function extentScore({ changes, report }: Scene): number {
  const weights = changes.map(({ generated, intent, kind, count, lostShare = 0 }) => {
    if (count !== undefined) return 0;
    if (generated || kind === "touched") return 0.05;
    return (intent === "surprise" ? 2 : 1) * (kind === "created" ? 0.5 : 1 + 2 * lostShare);
  });
  const total = weights.reduce((sum, weight) => sum + weight, 0.3 * report.folds.length + 2 * report.network.length);
  return Math.min(20, Math.ceil(3 * Math.log2(1 + total)));
}

/** The highest finding, raised towards 100 by each other concerning one. */
export function rulesScore(findings: Finding[], scene: Scene): number {
  const [top, ...others] = findings.map(({ score }) => score);
  const headroom = others
    .filter((score) => score >= CONCERNING)
    .reduce((left, score) => left * (1 - score / 400), 100 - (top ?? 0));
  return Math.max(Math.round(100 - headroom), extentScore(scene));
}
