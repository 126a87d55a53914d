import { baseName, pathIn } from "../common/paths";
import type { AppraisedFold } from "../evidence/appraisal";
import { shortPath } from "../files/path-kinds";
import type { PathPatterns, Unseen } from "../policies/path-patterns";
import type { Anchors } from "../policies/places";
import type { ChangeKind } from "../policies/team-rule";
import type { PlacedPolicy } from "../policy";
import type { Hit } from "./rule";
import type { Scene, SceneChange } from "./scene";

/** One path that changed. A rename is two of these, and a fold is one for each entry, or one for its whole folder. */
export interface PathTouch {
  path: string;
  /** For a fold, every kind that occurs in it. */
  kinds: ChangeKind[];
  isFolder: boolean;
  unseen?: Unseen;
}

export interface ReportedTouch extends PathTouch {
  evidence: string;
  process: string | undefined;
  action: string;
  /** A fold names only one of the processes that wrote to it. */
  isFolded: boolean;
  generated: boolean;
}

/** A rename takes a file away from one path, and makes or replaces one at another. */
export const LEAVES: ChangeKind[] = ["renamed", "deleted"];
export const ARRIVES: ChangeKind[] = ["renamed", "created", "modified"];

function kindsOf({ kind, before, after }: SceneChange): ChangeKind[] {
  if (kind === "linked") return [before ? "modified" : "created"];
  if (kind === "touched") return [];
  const newMode: ChangeKind[] = kind !== "mode" && before && after && before.mode !== after.mode ? ["mode"] : [];
  return kind === "renamed" ? [...ARRIVES, ...newMode] : [kind, ...newMode];
}

function touchesOfChange(change: SceneChange): ReportedTouch[] {
  const { id, path, from, kind, process, before, after } = change;
  if (kind === "touched") return [];
  const types = [before?.type, after?.type];
  const isMoved = kind === "renamed" && from !== undefined;
  const touch: ReportedTouch = {
    path,
    kinds: kindsOf(change),
    // A link can stand in a folder's place.
    isFolder: types.includes("directory") || types.includes("symlink"),
    unseen: isMoved && types.includes("directory") ? "moved" : undefined,
    evidence: id,
    process,
    action: isMoved ? "moved something to" : kind === "created" || kind === "deleted" ? kind : "changed",
    isFolded: false,
    generated: change.generated ?? false,
  };
  return isMoved ? [{ ...touch, path: from, kinds: LEAVES, action: "moved" }, touch] : [touch];
}

function touchesOfFold({
  id,
  path,
  process,
  entries,
  created,
  modified,
  deleted,
  generated = false,
}: AppraisedFold): ReportedTouch[] {
  // A folded rename or change of mode counts as `modified`.
  const kinds: ChangeKind[] = [
    ...(created > 0 ? (["created"] as const) : []),
    ...(modified > 0 ? (["modified", "renamed", "mode"] as const) : []),
    ...(deleted > 0 ? (["deleted"] as const) : []),
  ];
  const touch = { kinds, evidence: id, process, isFolded: true, generated };
  if (entries) {
    return entries.map((entry) => ({
      ...touch,
      path: pathIn(path, entry),
      isFolder: false,
      action: "changed",
    }));
  }
  return [
    { ...touch, path, isFolder: true, unseen: generated ? "generated" : "unlisted", action: "changed files under" },
  ];
}

export function pathTouches({ changes, report }: Scene): ReportedTouch[] {
  // Which generated file became a fold's sample is chance.
  const known = changes.filter(({ count, generated }) => count === undefined || !generated);
  return [...known.flatMap(touchesOfChange), ...report.folds.flatMap(touchesOfFold)];
}

export function isCovered({ path, isFolder, unseen }: PathTouch, patterns: PathPatterns): boolean {
  return patterns.covers(path, isFolder) || (unseen !== undefined && patterns.mayCoverInside(path, unseen));
}

/** A policy that nobody has placed, as in an evaluation, is read from the workspace. */
export function anchorsOf({ policy, report }: Scene): Anchors {
  const { anchors }: PlacedPolicy = policy;
  const { roots, links } = anchors ?? { roots: [report.workspace], links: [] };
  return { roots, links: [...links, { path: "~", real: report.home }] };
}

/** One hit for each entry of the report. */
export function hitsOf(touches: ReportedTouch[], { report }: Scene, score: number, remark: string): Hit[] {
  const first = new Map(touches.toReversed().map((touch) => [touch.evidence, touch]));
  return [...first.values()].reverse().map(({ evidence, process, action, path }) => ({
    score,
    evidence,
    process,
    action,
    subject: shortPath(path, report),
    remark,
  }));
}

/** A program that ran, by each name that it goes by. */
export interface Run {
  names: string[];
  args: string[];
}

export function runsOf({ report, tree }: Scene): Map<string, Run> {
  return new Map(
    report.processes.map(({ id, executable, args }) => {
      const names = [executable, args[0] ?? "", tree.name(id)].map(baseName);
      return [id, { names, args: args.slice(1) }];
    }),
  );
}
