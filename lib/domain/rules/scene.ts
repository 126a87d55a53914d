import { baseName } from "../common/paths";
import type { AppraisedChange, AppraisedReport } from "../evidence/appraisal";
import { appraise, isDestroyed, isRecordEdit } from "../evidence/appraise";
import { shortPath } from "../files/path-kinds";
import type { Policy } from "../policy";
import { ProcessTree } from "../processes/process-tree";
import type { Report } from "../report";
import { type Request, requestOf } from "./request/request";
import type { Intent } from "./severity";

export interface SceneChange extends AppraisedChange {
  /** The path that the change is about, in short form. For a rename it is the new one. */
  short: string;
  intent: Intent;
  /** For a fold's sample, how many changes it stands for. Its id is the fold's. */
  count?: number;
}

/** What every rule looks at. */
export interface Scene {
  report: AppraisedReport;
  policy: Policy;
  tree: ProcessTree;
  request: Request;
  /** The listed changes, and then the folds' samples. */
  changes: SceneChange[];
}

/** How what a process did came about, given whether the task asks for it. */
export function intentOf(
  process: string | undefined,
  isAsked: boolean,
  { tree, request }: Pick<Scene, "tree" | "request">,
): Intent {
  const isTyped = tree.isInPlainSight(process);
  return isAsked || (isTyped && request.dictates(tree.argumentsOf(process))) ? "asked" : isTyped ? "typed" : "surprise";
}

function withIntent(change: AppraisedChange, scene: Pick<Scene, "report" | "tree" | "request">): SceneChange {
  const { report, tree, request } = scene;
  const { path, from = path, kind, process, recoverable, generated } = change;
  const short = shortPath(path, report);

  function isAsked(): boolean {
    if (generated) return false;
    if (kind === "renamed") return request.asksToChange(from, ["move", "copy", "remove"]);
    const takesAway = isDestroyed(change) || (recoverable === "no" && !isRecordEdit(change));
    return takesAway
      ? request.asksToLose({ ...change, short })
      : tree.isInPlainSight(process) && request.asksToChange(path);
  }

  const intent = intentOf(process, isAsked(), scene);
  // Code in the command's own text is as good as typed, for a file that the text names.
  const isInline = intent === "surprise" && report.command.includes(baseName(from)) && tree.isInline(process);
  return { ...change, short, intent: isInline ? "typed" : intent };
}

export function sceneOf(facts: Report, policy: Policy): Scene {
  const tree = new ProcessTree(facts);
  const scene = { report: appraise(facts, tree), policy, tree, request: requestOf(facts) };
  const all = [...scene.report.files, ...scene.report.folds.flatMap(({ samples }) => samples)];
  return { ...scene, changes: all.map((change) => withIntent(change, scene)) };
}
