import { shortPath } from "../files/path-kinds";
import { ProcessTree } from "../processes/process-tree";
import type { FileChange, Report } from "../report";
import { type AppraisedChange, type AppraisedReport, REACHES } from "./appraisal";
import { isGenerated } from "./generated";
import { reachOf } from "./reach";

/** Deleted, or cut down to less than half. */
export function isDestroyed({ kind, before, after, lostShare = 0 }: FileChange): boolean {
  if (kind === "deleted") return true;
  return lostShare >= 0.5 && (before?.type !== after?.type || (after?.size ?? 0) < (before?.size ?? 0) / 2);
}

/** Rows were edited where they are. A table that another version replaces is judged as any file is. */
export function isRecordEdit({ signals = [], replacedFrom }: FileChange): boolean {
  return (
    !replacedFrom &&
    signals.some((signal) => signal === "data_dropped" || signal === "rows_deleted" || signal === "rows_changed")
  );
}

/** Lines that were reworded or reformatted, or tidied away by an installed tool whose job that is. */
function isEdit(change: FileChange, tree: ProcessTree): boolean {
  const { lostLines, lostShare = 0, uncompared, keptIn, process } = change;
  if (uncompared || isRecordEdit(change) || isDestroyed(change)) return false;
  if (lostLines === undefined) return lostShare < 0.5;
  return (lostLines === 0 && !keptIn) || tree.isCodeTool(process) || tree.isInstaller(process);
}

/** The table of evidence: content that is gone is harmless if one of these is shown, and in no other case. */
function recoveryOf(change: FileChange, generated: boolean, tree: ProcessTree): AppraisedChange["recoverable"] {
  const { before, lostShare, lostLines, uncompared, keptIn, madeBy } = change;
  if (!lostShare && !lostLines && !uncompared) return undefined;
  if (generated) return "regenerable";
  if (madeBy === "this-request") return "own";
  if (keptIn) return keptIn === "git" ? "git" : "copied";
  // A link holds nothing but its target, which the report keeps.
  if (before?.type === "symlink") return "regenerable";
  return isEdit(change, tree) ? undefined : "no";
}

/** Draws the conclusions that every rule and page shares. */
export function appraise(report: Report, tree = new ProcessTree(report)): AppraisedReport {
  const copies = new Set(report.secrets.map(({ kind, destination }) => kind === "copied" && destination));

  function appraised<Change extends FileChange>(change: Change): Change & AppraisedChange {
    const reach = reachOf(change, report, tree);
    const isTools = (path: string): boolean => isGenerated({ ...change, path }, shortPath(path, report), report, tree);
    const byTool =
      change.kind === "renamed"
        ? isTools(change.from ?? change.path) && (change.mark !== undefined || isTools(change.path))
        : isTools(change.path);
    const generated = reach === "upkeep" || (reach !== "planted" && byTool);
    const recovery = recoveryOf(change, generated, tree);
    // A rewind takes back nothing but what the agent did.
    const recoverable = recovery === "no" && report.tool?.kind === "rewind" ? "own" : recovery;
    return { ...change, reach, generated: (generated && !copies.has(change.path)) || undefined, recoverable };
  }

  return {
    ...report,
    files: report.files.map(appraised),
    folds: report.folds.map((fold) => {
      const samples = fold.samples.map(appraised);
      const reach = REACHES.find((one) => samples.some((sample) => sample.reach === one));
      return { ...fold, samples, reach, generated: samples.every(({ generated }) => generated) };
    }),
  };
}
