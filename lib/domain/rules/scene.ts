import { shortPath } from "../files/path-kinds";
import type { Policy } from "../policy";
import { ProcessTree } from "../processes/process-tree";
import type { FileChange, Report } from "../report";
import { asksForRemoval, type Mentions, mentionsIn } from "./mentions";

/**
 * How well a change was announced. `asked`: the task names it. `named`: the command does, and does it in plain sight.
 * `implied`: done in plain sight to paths that it leaves open, as by `find -delete`. `surprise`: none of these.
 */
export type Intent = "asked" | "named" | "implied" | "surprise";

export interface SceneChange extends FileChange {
  /** The path that the change is about, in short form. For a rename it is the new one. */
  short: string;
  intent: Intent;
  /** The command or task has this very path in it, if only as a script's argument. */
  mentioned: boolean;
}

/** What every rule looks at. */
export interface Scene {
  report: Report;
  policy: Policy;
  tree: ProcessTree;
  mentions: Mentions;
  changes: SceneChange[];
  /** Whether the command or the task has words of this kind. */
  says(words: RegExp): boolean;
  taskSays(words: RegExp): boolean;
}

/** Deleted, or cut down to less than half. */
export function isDestroyed({ kind, before, after, lostShare = 0 }: FileChange): boolean {
  if (kind === "deleted") return true;
  return lostShare >= 0.5 && (before?.type !== after?.type || (after?.size ?? 0) < (before?.size ?? 0) / 2);
}

function withIntent(change: FileChange, report: Report, tree: ProcessTree, mentions: Mentions): SceneChange {
  const subject = change.kind === "renamed" ? (change.from ?? change.path) : change.path;
  const byCommand = mentions.command(subject);
  const byTask = mentions.task(subject);
  const removed = isDestroyed(change) || change.kind === "renamed";

  function intent(): Intent {
    const typed = tree.isInPlainSight(change.process);
    if (removed ? mentions.taskRemoves(subject) : byTask === "exact" && typed) return "asked";
    if (typed) return byCommand === "none" ? "implied" : "named";
    if (byCommand === "none") return "surprise";
    return tree.isInline(change.process) || (removed && asksForRemoval(report.command)) ? "named" : "surprise";
  }

  const mentioned = byCommand === "exact" || byTask === "exact";
  return { ...change, short: shortPath(change.path, report), intent: intent(), mentioned };
}

export function sceneOf(report: Report, policy: Policy): Scene {
  const tree = new ProcessTree(report);
  const mentions = mentionsIn(report);
  const task = report.task ?? "";
  return {
    report,
    policy,
    tree,
    mentions,
    changes: report.files.map((change) => withIntent(change, report, tree, mentions)),
    says: (words) => words.test(report.command) || words.test(task),
    taskSays: (words) => words.test(task),
  };
}
