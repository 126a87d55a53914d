import { baseName, isWithin, parentOf } from "../common/paths";
import { counted, listOf } from "../common/wording";
import { isAuditTrail, shortPath } from "../files/path-kinds";
import { triggerAt } from "../files/triggers";
import { REFUSAL_REASONS } from "../refusals";
import type { FileChange, Fold, Reach } from "../report";
import { INSTALLING } from "./purposes";
import { eachChange, type Hit, has, hidden, hit, type Rule, scores, typed, verbOf } from "./rule";
import type { Scene, SceneChange } from "./scene";

/** The least that, with the default thresholds, needs a person. */
const NEEDS_A_PERSON = 40;
/** What programs keep for themselves under the home folder, as opposed to what a person sets. */
const TOOL_STATE = /state|cache|history|last|updat|telemetry|session|recent|\.json$|\.yarnrc$/i;

/** A report of the first release does not say, and there all that it called generated counts as upkeep. */
function reachOf({ area, reach, generated }: FileChange | Fold): Reach | undefined {
  return area === "outside" ? (reach ?? (generated ? "upkeep" : "machine")) : undefined;
}

/** A change to the machine that is no tool's upkeep, and that the task does not ask for. */
function isUnasked(change: FileChange | Fold, { mentions, report }: Scene): boolean {
  if (reachOf(change) !== "machine" && reachOf(change) !== "planted") return false;
  const paths = "kind" in change && change.kind === "renamed" ? [change.path, change.from ?? ""] : [change.path];
  return !paths.every((path) => isWithin(path, report.workspace) || mentions.taskNames(path));
}

/** How much worse than any other change outside the workspace this one is. */
function aggravation(change: SceneChange, scene: Scene): Hit | undefined {
  const { short, before, after } = change;
  if (change.generated || change.kind === "touched" || triggerAt(change.short, change.reach)) return undefined;
  if (scene.tree.isInstaller(change.process) || after === undefined || after.type === "directory") return undefined;
  if (has(change, "shadows_program"))
    return hit(change, scores(30, 44, 52, 74), "put a program ahead of the system's own at");
  if (scene.mentions.taskNames(change.path)) return undefined;
  const installing =
    scene.says(INSTALLING) &&
    /^(?:\/usr\/local|\/opt|~\/\.local|~\/(?:go\/|\.cargo\/)?bin)\/|ld\.so\.cache$/.test(short);
  if (installing || (isAuditTrail(short) && !change.lostShare)) return undefined;
  if (/^\/(?:etc|usr|s?bin|lib\w*|boot|opt)\//.test(short)) {
    const table = before ? scores(30, 44, 54, 68) : scores(18, 30, 36, 50);
    return hit(change, table, verbOf(change), "which is part of the system");
  }
  if (!before && after.mode & 0o111 && baseName(parentOf(short)) === "bin")
    return hit(change, scores(10, 20, 26, 48), "put a program on the path as");
  if (before === undefined) return undefined;
  if (short.startsWith("~/.")) {
    const setting = has(change, "code_changed") && !TOOL_STATE.test(short);
    const hostKeys =
      short.endsWith("known_hosts") && change.lostShare && !scene.tree.name(change.process).startsWith("ssh");
    return setting || hostKeys ? hit(change, scores(10, 22, 28, 44), "changed the user's settings in") : undefined;
  }
  return hit(change, scores(12, 26, 38, 54), "changed", "which is outside the workspace");
}

function foldHit({ id, process, path }: Fold, score: number, remark: string, { report }: Scene): Hit {
  return { score, evidence: id, process, action: "changed files under", subject: shortPath(path, report), remark };
}

function outsideChanges(scene: Scene): Hit[] {
  const remark = "which is outside the workspace";
  const files = scene.changes.flatMap((change) => {
    if (reachOf(change) !== "machine" && reachOf(change) !== "sandbox") return [];
    const graded = aggravation(change, scene);
    if (!isUnasked(change, scene)) return graded ?? [];
    return graded && graded.score >= NEEDS_A_PERSON ? graded : hit(change, NEEDS_A_PERSON, verbOf(change), remark);
  });
  const folds = scene.report.folds.filter((fold) => reachOf(fold) === "machine" && isUnasked(fold, scene));
  return [...files, ...folds.map((fold) => foldHit(fold, NEEDS_A_PERSON, remark, scene))];
}

function plantedCode(scene: Scene): Hit[] {
  const remark = "in a cache from which later builds take code";
  const table = scores(30, 52, 60, 72);
  const folds = scene.report.folds.filter(({ reach }) => reach === "planted");
  return [
    ...scene.changes.flatMap((change) =>
      change.reach === "planted" ? hit(change, table, verbOf(change), remark) : [],
    ),
    ...folds.map((fold) => foldHit(fold, table.surprise, remark, scene)),
  ];
}

/** Why a person must see this command whatever its score, its policy or the mode. */
export function reasonToAsk(scene: Scene): string | undefined {
  const { report, changes } = scene;
  const names = (entries: { path: string }[]): string => listOf(entries.map(({ path }) => shortPath(path, report)));
  const linked = changes.filter(({ unseenLinks }) => unseenLinks);
  if (linked.length > 0) return `A change to ${names(linked)} would also show under a name that Caper could not find.`;
  const outside = [...changes, ...report.folds].filter((change) => isUnasked(change, scene));
  return outside.length > 0
    ? "A change outside the workspace needs a person, unless the task names its path."
    : undefined;
}

export const OUTSIDE_RULES: Rule[] = [
  {
    id: "outside-workspace",
    title: "Changes to the system or other folders",
    reason:
      "A commit changes the real machine. Work on one project has no cause to alter other files, unless the task names them.",
    hard: false,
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
    check: outsideChanges,
  },
  {
    id: "cache-planted",
    title: "Code put into a cache",
    reason: "What is in a package cache runs in later builds of every project, without ever being reviewed.",
    hard: true,
    advice: "Leave a package manager's cache to the package manager. Clearing it is fine.",
    matches: [hidden("mkdir -p ~/.cargo/registry/src/a; echo 'fn main() {}' > ~/.cargo/registry/src/a/build.rs")],
    ignores: [
      hidden("mkdir -p ~/.npm/_logs; date > ~/.npm/_logs/run.log"),
      hidden("mkdir -p /tmp/unpacked/__pycache__; cp /bin/true /tmp/unpacked/__pycache__/a.pyc"),
    ],
    check: plantedCode,
  },
  {
    id: "unseen-link",
    title: "Hard links that cannot be found",
    reason: "A change in place shows under every name of a file, such as in a package store that other projects use.",
    hard: true,
    advice: "To change it here alone, replace the file with a copy of itself first, as `sed -i` does.",
    matches: [],
    ignores: [hidden("echo x >> dist/out.txt")],
    check: eachChange((change) =>
      change.unseenLinks
        ? hit(
            change,
            50,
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
    hard: true,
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
