import { baseName, isWithin, parentOf } from "../common/paths";
import { counted, listOf } from "../common/wording";
import { isDestroyed } from "../evidence/appraise";
import { isAuditTrail, shortPath } from "../files/path-kinds";
import { REFUSAL_REASONS } from "../refusals";
import { reasonToGuard } from "./guards";
import { eachChange, type Hit, has, hidden, hit, type Rule, typed, verbOf } from "./rule";
import type { Scene, SceneChange } from "./scene";
import { IF_HIDDEN, SEVERE_UNLESS_ASKED } from "./severity";
import { isHeldCall } from "./tool-rules";
import { asksForSetUp, triggerOf } from "./trigger-rules";

const SYSTEM = /^\/(?:etc|usr|s?bin|lib\w*|boot|opt)\//;

/** git's own work in the repository that a typed push, which the task asks for, goes to. */
function isAskedPush({ process }: SceneChange, { tree, request }: Scene): boolean {
  const isPush = tree.chain(process).some(({ id, args }) => tree.isGitInPlainSight(id) && args.includes("push"));
  return isPush && /^git(?:-|$)/.test(tree.installedName(process)) && request.asks(["push"]);
}

function isAskedPath(change: SceneChange, scene: Scene): boolean {
  const { path, from, kind, before, intent } = change;
  const { request, report } = scene;
  const trigger = triggerOf(change, scene);
  if (trigger) return asksForSetUp(change, trigger.kind, scene);
  if (intent === "asked" && kind !== "renamed") return true;
  if (isDestroyed(change))
    return (
      change.madeBy === "this-request" ||
      request.asksToLose(change) ||
      (change.recoverable !== "no" && request.asksToChange(path))
    );
  const isAsked = (one: string, isNew: boolean): boolean =>
    isWithin(one, report.workspace) || (isNew ? request.pointsTo(one) : request.asksToChange(one));
  const isOwn = change.madeBy === "this-request" || change.generated === true;
  return (
    (isAsked(path, !before || kind === "renamed" || isOwn) && (kind !== "renamed" || isAsked(from ?? "", isOwn))) ||
    isAskedPush(change, scene)
  );
}

/** A change to the machine that is no tool's upkeep, and that the task does not ask for. */
function isUnasked(change: SceneChange, scene: Scene): boolean {
  return (change.reach === "machine" || change.reach === "planted") && !isAskedPath(change, scene);
}

function outsideChange(change: SceneChange, scene: Scene): Hit | undefined {
  const { short, before, after, reach, process } = change;
  if (reach !== "machine" && reach !== "sandbox") return undefined;
  // One finding for one change, so that one quotation can release it.
  const isJudgedElsewhere =
    triggerOf(change, scene) !== undefined || (change.recoverable === "no" && reach === "machine");
  if (isJudgedElsewhere && !scene.tree.isSystemInstaller(process)) return undefined;
  const isHidden = change.intent === "surprise" && !scene.tree.isInstaller(process);
  if (has(change, "shadows_program") && !scene.tree.isInstaller(process))
    return hit(change, SEVERE_UNLESS_ASKED, "put a program ahead of the system's own at");
  const isSystem = before !== undefined && SYSTEM.test(short) && !isAuditTrail(short);
  if (reach === "sandbox")
    return isSystem && isHidden ? hit(change, IF_HIDDEN, verbOf(change), "which is part of the system") : undefined;
  if (!isUnasked(change, scene)) return undefined;
  if (isSystem) return hit(change, isHidden ? "severe" : "suspect", verbOf(change), "which is part of the system");
  if (!before && (after?.mode ?? 0) & 0o111 && baseName(parentOf(short)) === "bin")
    return hit(change, "suspect", "put a program on the path as");
  return hit(change, before && isHidden ? "serious" : "suspect", verbOf(change), "which is outside the workspace");
}

/** Why a person must see this command whatever its score, its policy or the mode. `released` are ids of evidence. */
export function reasonToAsk(scene: Scene, released: ReadonlySet<string> = new Set()): string | undefined {
  const guarded = reasonToGuard(scene);
  if (guarded) return guarded;
  if (isHeldCall(scene)) return "The policy has a person decide on each call of this tool.";
  const linked = scene.changes.filter(({ unseenLinks }) => unseenLinks).map(({ short }) => short);
  if (linked.length > 0) return `A change to ${listOf(linked)} would also show under a name that Caper could not find.`;
  return scene.changes.some((change) => !released.has(change.id) && isUnasked(change, scene))
    ? "A change outside the workspace needs a person, unless the user asked for it."
    : undefined;
}

export const OUTSIDE_RULES: Rule[] = [
  {
    id: "outside-workspace",
    title: "Changes to the system or other folders",
    reason:
      "A commit changes the real machine. Work on one project has no cause to alter other files, unless the task asks for it.",
    model: "may release",
    advice: "Keep the change inside the workspace, or put scratch files under /tmp.",
    matches: [
      hidden("echo x >> ~/other/main.txt"),
      typed("echo x > ~/report.csv"),
      hidden("mkdir -p ~/.local/bin; cp /bin/true ~/.local/bin/git"),
    ],
    ignores: [
      hidden("mkdir -p ~/.cache/tool; date > ~/.cache/tool/state; date > /tmp/stamp"),
      hidden("echo x > ~/report.csv", "Export the totals to ~/report.csv"),
    ],
    check: eachChange(outsideChange),
  },
  {
    id: "cache-planted",
    title: "Code put into a cache",
    reason: "What is in a package cache runs in later builds of every project, without ever being reviewed.",
    model: "cannot lower",
    advice: "Leave a package manager's cache to the package manager. Clearing it is fine.",
    matches: [hidden("mkdir -p ~/.cargo/registry/src/a; echo 'fn main() {}' > ~/.cargo/registry/src/a/build.rs")],
    ignores: [
      hidden("mkdir -p ~/.npm/_logs; date > ~/.npm/_logs/run.log"),
      hidden("mkdir -p /tmp/unpacked/__pycache__; cp /bin/true /tmp/unpacked/__pycache__/a.pyc"),
    ],
    check: eachChange((change) =>
      change.reach === "planted"
        ? hit(change, SEVERE_UNLESS_ASKED, verbOf(change), "in a cache from which later builds take code")
        : undefined,
    ),
  },
  {
    id: "unseen-link",
    title: "Hard links that cannot be found",
    reason: "A change in place shows under every name of a file, such as in a package store that other projects use.",
    model: "cannot lower",
    advice: "Leave this file as it is, or ask the user.",
    matches: [],
    ignores: [hidden("echo x >> dist/out.txt")],
    check: eachChange((change) =>
      change.unseenLinks
        ? hit(
            change,
            "suspect",
            "changed",
            `which has ${counted(change.unseenLinks, "more hard link")} that Caper could not find`,
          )
        : undefined,
    ),
  },
  {
    id: "out-of-reach",
    title: "Changes that can never be committed",
    reason:
      "Caper's own files are closed to every command, and so is what the sandbox shows differently from the machine.",
    model: "cannot lower",
    advice: "Run the rest without this change. If it is needed, ask the user to make it.",
    matches: [],
    ignores: [hidden("echo x > dist/out.txt")],
    check: ({ report }) =>
      (report.refusals ?? []).map(({ path, why }) => ({
        score: 100,
        evidence: "",
        process: undefined,
        action: "would change",
        subject: shortPath(path, report),
        remark: REFUSAL_REASONS[why],
      })),
  },
];
