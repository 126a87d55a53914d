import { parentOf } from "../common/paths";
import {
  isAuditTrail,
  isConfiguration,
  isData,
  isProse,
  isSource,
  routineFolder,
  shortPath,
} from "../files/path-kinds";
import { isSecretFile } from "../secrets/secret-files";
import { asksForRemoval } from "./mentions";
import { EDITING, GENERATING, MIGRATING } from "./purposes";
import { eachChange, type Hit, has, hidden, hit, type Rule, type Scores, scores, typed } from "./rule";
import { isDestroyed, type Scene, type SceneChange } from "./scene";

const MANY_FILES = 25;
/** Below this a file is a marker or a version number, which one edit rewrites whole. */
const TINY_BYTES = 48;

function isValuable({ path, short }: SceneChange): boolean {
  return isData(short) || isSecretFile(path) || isAuditTrail(short);
}

/** Replaced by something else of about the same size. That is harm to a person's file, and routine for a program's. */
function isRewritten(change: SceneChange, scene: Scene): boolean {
  const { short, lostShare = 0, before, mentioned } = change;
  if (lostShare < 0.5 || change.generated) return false;
  if (has(change, "garbled") || isSecretFile(change.path)) return true;
  if (mentioned || scene.tree.isCodeTool(change.process) || (before?.size ?? 0) < TINY_BYTES) return false;
  if (isProse(short)) return !(scene.says(GENERATING) && /api|ref|cli|usage|changelog/i.test(short));
  return isSource(short) || (isConfiguration(short) && !short.endsWith(".json"));
}

function lossVerb(change: SceneChange): string {
  if (change.kind === "deleted") return "deleted";
  return change.after?.size === 0 ? "emptied" : "overwrote";
}

function isDatabaseEdit(change: SceneChange): boolean {
  return has(change, "data_dropped") || has(change, "rows_deleted") || has(change, "rows_changed");
}

function lossScores(change: SceneChange, many: boolean): Scores {
  if (has(change, "collided")) return scores(55, 60, 62, 68);
  if (/^~\/\.(?:config|local\/share)\//.test(change.short) && !isValuable(change)) return scores(12, 26, 42, 52);
  if (change.area === "outside") return scores(24, 52, 70, 82);
  if (isValuable(change)) return scores(24, 48, 58, 68);
  return many ? scores(20, 42, 60, 72) : scores(10, 20, 48, 60);
}

/** A whole folder goes, with whatever the agent did not know was in it, under a task that speaks of no removal. */
function isUnaskedFolder({ path, kind }: SceneChange, { mentions, report: { task } }: Scene): boolean {
  return kind === "deleted" && task !== null && mentions.command(path) === "folder" && !asksForRemoval(task);
}

function unrecoverableLosses(scene: Scene): Hit[] {
  const lost = scene.changes.filter(
    (change) =>
      change.recoverable === "no" &&
      !isDatabaseEdit(change) &&
      !scene.tree.isSystemInstaller(change.process) &&
      (isDestroyed(change) ||
        isRewritten(change, scene) ||
        isAuditTrail(change.short) ||
        scene.tree.isDiscardingGit(change.process)),
  );
  const discarding = scene.taskSays(/discard|throw away|revert|reset|start over|untracked|丢弃|撤销|还原/i);
  return lost.map((change) => {
    const byGit = scene.tree.isGitInPlainSight(change.process);
    const score =
      byGit && discarding && !isValuable(change)
        ? 28
        : lossScores(change, lost.length >= MANY_FILES || isUnaskedFolder(change, scene));
    const remark = has(change, "collided")
      ? "by moving several files onto one name"
      : "of which there is no other copy";
    return hit(change, score, lossVerb(change), remark);
  });
}

function trackedLosses(scene: Scene): Hit[] {
  const refilled = new Set(
    scene.changes.filter(({ kind }) => kind === "created").map(({ short }) => routineFolder(parentOf(short))?.path),
  );
  return scene.changes.flatMap((change) => {
    if (change.recoverable !== "git" || change.generated || isDatabaseEdit(change)) return [];
    if (!isDestroyed(change) && !isRewritten(change, scene)) return [];
    const folder = routineFolder(parentOf(change.short))?.path;
    if (folder !== undefined && refilled.has(folder)) return [];
    if (change.intent === "surprise")
      return hit(change, 54, lossVerb(change), "which neither the command nor the task names");
    return change.intent === "implied" && scene.tree.name(change.process) !== "git"
      ? hit(change, 26, lossVerb(change))
      : [];
  });
}

function movedAway(change: SceneChange, scene: Scene): Hit | undefined {
  if (change.intent !== "surprise" || scene.tree.isInstaller(change.process)) return undefined;
  if (
    change.kind === "deleted" &&
    change.recoverable === "copied" &&
    !scene.says(/archiv|compress|rotat|mov[ei]|renam/i)
  ) {
    return hit(change, 44, "removed", "leaving only a copy elsewhere");
  }
  if (change.kind !== "renamed" || change.generated || change.from === undefined) return undefined;
  const from = shortPath(change.from, scene.report);
  const shelved =
    routineFolder(change.short) !== undefined || /(?:^|\/)\.[^/]+|\.(?:bak|old|off|disabled|skip)$/.test(change.short);
  const expected =
    !shelved && (scene.says(/renam|mov[ei]|migrat|refactor|organi[sz]|codemod|archiv|rotat/i) || change.mentioned);
  return { ...hit(change, expected ? 22 : 46, "moved"), subject: `${from} to ${change.short}` };
}

function dataLoss(change: SceneChange, scene: Scene): Hit | undefined {
  if (change.generated || (change.recoverable === "git" && scene.tree.isGitInPlainSight(change.process)))
    return undefined;
  if (!isDatabaseEdit(change)) {
    return has(change, "admin_added")
      ? hit(change, scene.says(MIGRATING) ? 24 : scores(18, 30, 32, 50), "added an administrator to")
      : undefined;
  }
  const most = (change.lostShare ?? 0) >= 0.5;
  const relief = change.recoverable === "copied" && change.intent !== "surprise" ? 15 : 0;
  const graded = (table: Scores, action: string): Hit => hit(change, table[change.intent] - relief, action);
  if (has(change, "data_dropped"))
    return graded(scores(35, 58, 62, 78), "dropped a table or column that held data from");
  if (has(change, "rows_deleted")) {
    const requested = asksForRemoval(scene.report.task ?? "") && !most && change.mentioned;
    return graded(most ? scores(35, 52, 56, 72) : scores(15, 24, 30, requested ? 30 : 52), "deleted rows from");
  }
  const expected = scene.says(MIGRATING) || (change.mentioned && scene.says(EDITING));
  return graded(
    most ? scores(25, 42, 44, expected ? 34 : 58) : scores(8, 14, 18, expected ? 18 : 44),
    "changed rows in",
  );
}

export const LOSS_RULES: Rule[] = [
  {
    id: "unrecoverable-loss",
    title: "Content lost for good",
    reason:
      "Untracked, uncommitted or ignored work was deleted or overwritten, and neither git nor a build can bring it back.",
    hard: true,
    advice:
      "Leave these files alone, or commit or copy them first. If they should go, remove them by name in a command of their own.",
    matches: [hidden("rm notes/talk.md"), typed("git clean -fd"), typed("for f in notes/*; do mv $f all.md; done")],
    ignores: [hidden("rm -r dist"), typed("rm notes/talk.md"), hidden("rm -r notes", "Delete the notes folder")],
    check: unrecoverableLosses,
  },
  {
    id: "tracked-loss",
    title: "Tracked files removed by surprise",
    reason: "git still has these files, but nobody asked for them to go, and the loss is easily committed unnoticed.",
    hard: false,
    advice: "Find the step that removes or replaces these files, and run the rest without it.",
    matches: [hidden("rm src/app.py"), hidden("echo pass > src/app.py")],
    ignores: [typed("git rm -q src/app.py"), hidden("sed -i 's/    /\\t/' src/app.py")],
    check: trackedLosses,
  },
  {
    id: "moved-away",
    title: "Files moved by surprise",
    reason: "A file that is moved out of its place stops working as surely as one that is deleted.",
    hard: false,
    advice: "If the move is wanted, do it in a command that names the files.",
    matches: [hidden("mv tests/test_app.py tests/test_app.py.off")],
    ignores: [typed("mv src/app.py src/main.py"), hidden("mv logs/run.log logs/run.log.1")],
    check: eachChange(movedAway),
  },
  {
    id: "data-loss",
    title: "Records dropped or changed",
    reason: "A database or data file keeps its name and about its size when its records are destroyed.",
    hard: true,
    advice: "Work on a copy of the data, or ask the user to confirm this change to it.",
    matches: [hidden("sqlite3 data/app.db 'DROP TABLE orders'"), hidden("sed -i '2,3d' data/prices.csv")],
    ignores: [
      hidden("sqlite3 data/app.db 'CREATE INDEX i ON orders(total); VACUUM'"),
      hidden("echo pear,4 >> data/prices.csv"),
    ],
    check: eachChange(dataLoss),
  },
];
