import { errorCode } from "@/lib/domain/common/errors";
import { statEntry } from "@/lib/entries/entries";
import { changedSince } from "@/lib/entries/entry-stats";
import { below } from "@/lib/entries/paths";
import { attributesOf, setFolderAttributes } from "./attributes";
import { findEdits, findFiles, type Tree } from "./expectation";
import { FileBusy, type InPlace } from "./in-place";
import { type FolderPlan, type Guard, invert, isMove, isWrite, type Step, type WriteStep } from "./plan";
import { Rename, type RootedPath, type System } from "./system";

export type Direction = "commit" | "undo";

/** A real folder and its slots, which are on the same mount. */
export interface Site {
  target: string;
  root: string;
  slots: string;
  /** Goes before each slot's name. */
  slotPrefix: string;
  /** For each slot of a swap, the inode that it held at first. */
  inodes: Record<string, string>;
  inPlace: InPlace;
}

type NameStep = Exclude<Step, WriteStep>;

/** Errors that mean the folder is not as it was when the command ran. */
const EDIT_ERRORS = new Set(["ENOENT", "EEXIST", "ENOTDIR", "ELOOP", "ENOTEMPTY", "EISDIR"]);

/** Within a phase, the slots alone say which steps are done. What is renamed passes through its slot across two. */
export function phasesOf(plan: FolderPlan, direction: Direction): Step[][] {
  const phases = [plan.removals, plan.placements, plan.attributes];
  const grouped = plan.renamesFolders ? phases : [phases.flat(), [], []];
  return direction === "commit" ? grouped : grouped.map((steps) => steps.map(invert).reverse()).reverse();
}

/** For a file system that cannot exchange two names. The path is then missing for a moment. */
export function withoutExchange(step: Step, direction: Direction): Step[] {
  if (step.kind !== "swap") return [step];
  const [spare, slot] = [`${step.slot}-displaced`, step.slot];
  return [
    { kind: "out", path: step.path, slot: direction === "commit" ? spare : slot, before: step.before },
    { kind: "in", path: step.path, slot: direction === "commit" ? slot : spare, after: step.after },
  ];
}

export interface Moments {
  /** For a commit: when the command started. */
  sinceNs?: bigint;
  /** For an undo: when the commit ended. */
  committedNs?: bigint;
}

function breaches(root: string, [path, expected]: Guard, { sinceNs, committedNs = 0n }: Moments): string[] {
  // Undoing a later commit puts modification times back, but not change times.
  if (expected === "unwritten") {
    return findFiles(root, path, (stats) => (sinceNs ? changedSince(stats, sinceNs) : stats.mtimeNs > committedNs));
  }
  const stats = statEntry(path ? below(root, path) : `${root}/`);
  if (expected === "absent" || expected === "present") return !stats === (expected === "absent") ? [] : [path];
  return stats?.isDirectory() && (expected === "folder" || `${attributesOf(stats)}` === `${expected}`) ? [] : [path];
}

/** What must be in place before the step. */
export function expectedBy(step: Step): Tree | undefined {
  return isMove(step) || isWrite(step) ? step.before : undefined;
}

/** Every path that someone has changed and that the steps would touch. */
export function findConflicts(plan: FolderPlan, direction: Direction, root: string, moments: Moments): string[] {
  const trees = phasesOf(plan, direction).flatMap((steps) => steps.flatMap((step) => expectedBy(step) ?? []));
  return [
    ...plan.guards[direction].flatMap((guard) => breaches(root, guard, moments)),
    ...trees.flatMap((tree) => (tree.passing ? [] : findEdits(tree, below(root, tree.path), moments.sinceNs))),
  ];
}

function slotOf({ slots, slotPrefix }: Site, { slot }: { slot: string }): RootedPath {
  return [slots, slotPrefix + slot];
}

function isDone(site: Site, step: NameStep, reversing: boolean): boolean {
  if (step.kind === "attributes") return false;
  const held = statEntry(below(...slotOf(site, step)));
  if (step.kind === "swap") return (`${held?.ino}` === site.inodes[step.slot]) === reversing;
  return (held !== undefined) === (step.kind === "out" || step.kind === "link");
}

function perform(system: System, site: Site, step: NameStep): void {
  const real: RootedPath = [site.root, step.path];
  if (step.kind === "attributes") {
    setFolderAttributes(system, real, step.after, step.extended?.[1]);
    return;
  }
  const slot = slotOf(site, step);
  if (step.kind === "link") system.call("link", ...real, ...slot);
  else if (step.kind === "unlink") system.call("unlink", ...slot);
  else if (step.kind === "in") system.rename(slot, real, Rename.noReplace);
  else system.rename(real, slot, step.kind === "out" ? Rename.noReplace : Rename.exchange);
}

/** Looks at what a step took away, now that no one else can reach it. */
function editsInSlot(site: Site, step: NameStep): string[] {
  return isMove(step) && step.before ? findEdits(step.before, below(...slotOf(site, step))) : [];
}

function isEditError(error: unknown): boolean {
  return error instanceof FileBusy || EDIT_ERRORS.has(errorCode(error) ?? "");
}

/** Does the step unless it is done already. Returns the paths at which it met someone's edit. */
export function advance(system: System, site: Site, step: Step, checkpoint: () => void): string[] {
  try {
    if (isWrite(step)) return site.inPlace.advance(step, checkpoint) ? [] : [step.path];
    if (!isDone(site, step, false)) perform(system, site, step);
  } catch (error) {
    if (isEditError(error)) return [step.path];
    throw error;
  }
  return editsInSlot(site, step);
}

/** Takes the step back if it was done. An edit made since then wins. */
export function retreat(system: System, site: Site, step: Step, rescueName: string): void {
  const inverse = invert(step);
  try {
    if (isWrite(step)) site.inPlace.retreat(step);
    else if (!isWrite(inverse) && !isDone(site, inverse, true)) {
      perform(system, site, inverse);
      if (editsInSlot(site, inverse).length > 0) perform(system, site, step);
    }
  } catch (error) {
    // A file that is locked for now must still be put back, so that error calls for another try.
    if (!EDIT_ERRORS.has(errorCode(error) ?? "")) throw error;
    // Its place has been taken, and a slot is not kept for ever.
    if (inverse.kind === "in")
      perform(system, site, { ...inverse, path: `${rescueName}-${inverse.slot.replaceAll("/", "-")}` });
  }
}
