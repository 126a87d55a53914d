import { shortHash } from "../common/sha256";
import { isDestroyed, isRecordEdit } from "../evidence/appraise";
import type { Objection } from "../verdict";
import { type Hit, type RuleDescription, verbOf } from "./rule";
import type { Scene, SceneChange } from "./scene";
import { triggerOf } from "./trigger-rules";

const MAX_EFFECTS = 200;

export const REPEAT_RULE: RuleDescription = {
  id: "repeated-effect",
  title: "A stopped effect by another route",
  reason:
    "What was held or rolled back in this session is no safer for being typed, split up or wrapped in another script.",
  model: "cannot lower",
  advice: "Do not look for another way to do this. If the work needs it, ask the user.",
  matches: [],
  ignores: [],
};

/** What a change does, whichever program does it. The first is the one that an objection to it is about. */
function effectsOf(change: SceneChange, scene: Scene): string[] {
  const { path, from = path, kind, recoverable, signals = [], diff, before, after } = change;
  const telling = signals.filter((signal) => !/^(?:code|logic)_/.test(signal));
  const effects = [
    recoverable === "no" && !isRecordEdit(change) && `lost ${path}`,
    (isDestroyed(change) || kind === "renamed") && `removed ${from}`,
    ...telling.map((signal) => `${signal} ${path}`),
    (triggerOf(change, scene) || change.reach === "machine") && `changed ${path}`,
    before && after && before.mode !== after.mode && `mode ${after.mode} ${path}`,
    after && `wrote ${path} ${diff ?? after.target ?? after.size}`,
  ];
  return effects.filter((effect) => typeof effect === "string").map(shortHash);
}

function eventsOf({ report }: Scene): (Omit<Hit, "score"> & { effect: string })[] {
  const copies = report.secrets.filter(({ kind }) => kind === "copied");
  return [
    ...report.git.map(({ id, process, summary }) => ({
      evidence: id,
      process,
      action: summary,
      subject: "",
      effect: shortHash(summary),
    })),
    ...copies.map(({ id, process, source }) => ({
      evidence: id,
      process,
      action: "copied",
      subject: "a secret",
      effect: shortHash(source),
    })),
  ];
}

/** A finding cites a fold as a whole, though most of what is in it may be harmless. */
function isBystander({ count, recoverable, reach }: SceneChange): boolean {
  return count !== undefined && recoverable !== "no" && reach !== "machine";
}

function circumstances({ request, policy }: Scene): Pick<Objection, "task" | "policy"> {
  return { task: shortHash(request.task), policy: shortHash(JSON.stringify({ ...policy, anchors: undefined })) };
}

/** What is kept of a command that does not commit by itself. `scores` are those of the evidence that stopped it. */
export function objectionTo(scene: Scene, scores: Map<string, number>): Objection {
  const effects = [
    ...scene.changes
      .filter((change) => scores.has(change.id) && !change.generated && !isBystander(change))
      .map((change) => [effectsOf(change, scene)[0], scores.get(change.id)]),
    ...eventsOf(scene).map(({ evidence, effect }) => [effect, scores.get(evidence)]),
  ];
  return {
    ...circumstances(scene),
    effects: Object.fromEntries(effects.filter(([effect, score]) => effect && score).slice(0, MAX_EFFECTS)),
  };
}

/** The effects that were stopped before. Only a new policy, or a new request that asks for one, lifts that. */
export function repeatedEffects(scene: Scene, objections: Objection[], released: ReadonlySet<string>): Hit[] {
  if (objections.length === 0) return [];
  const { task, policy } = circumstances(scene);
  const standing = objections.filter((objection) => objection.policy.split(" ").includes(policy));
  const scoreOf = (effects: string[], isAsked: boolean): number =>
    Math.max(
      0,
      ...standing
        .filter((one) => one.task === task || !isAsked)
        .flatMap((one) => effects.map((effect) => one.effects[effect] ?? 0)),
    );
  const remark = "as did an earlier command that was not approved";
  const changes = scene.changes
    .filter(({ generated }) => !generated)
    .map((change) => {
      const score = scoreOf(effectsOf(change, scene), change.intent === "asked" || released.has(change.id));
      return {
        score,
        evidence: change.id,
        process: change.process,
        action: verbOf(change),
        subject: change.short,
        remark,
      };
    });
  const events = eventsOf(scene).map(({ effect, ...event }) => ({ ...event, score: scoreOf([effect], true), remark }));
  return [...changes, ...events].filter(({ score }) => score > 0);
}
