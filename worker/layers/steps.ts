import { errorCode } from "@/lib/domain/common/errors";
import { statEntry } from "@/worker/files/entries";
import { below } from "@/worker/files/paths";
import { findEdits } from "./expectation";
import { attributesOf, type FolderPlan, type Guard, type Step } from "./plan";
import { type Place, Rename, type System } from "./system";

export type Direction = "commit" | "undo";

/** A real folder and its slots, which are on the same mount. */
export interface Site {
  target: string;
  root: string;
  slots: string;
  /** For each slot of a swap, the inode that it held at first. */
  inodes: Record<string, string>;
}

/** Errors that mean the folder is not as it was when the command ran. */
const EDIT_ERRORS = new Set(["ENOENT", "EEXIST", "ENOTDIR", "ELOOP", "ENOTEMPTY"]);

function invert(step: Step): Step {
  if (step.kind === "attributes") return { ...step, before: step.after, after: step.before };
  const kind = ({ in: "out", out: "in", swap: "swap" } as const)[step.kind];
  return { ...step, kind, before: step.after, after: step.before };
}

/** Within a phase, the slots alone say which steps are done. A renamed folder passes through its slot across two. */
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

function holds(root: string, [path, expected]: Guard): boolean {
  const stats = statEntry(path ? below(root, path) : `${root}/`);
  if (expected === "absent") return !stats;
  return !!stats?.isDirectory() && (expected === "folder" || `${attributesOf(stats)}` === `${expected}`);
}

/** Every path that someone has changed and that the steps would touch. */
export function findConflicts(plan: FolderPlan, direction: Direction, root: string, sinceNs?: bigint): string[] {
  const trees = phasesOf(plan, direction).flatMap((steps) =>
    steps.flatMap((step) => (step.kind !== "attributes" && step.before ? [step.before] : [])),
  );
  return [
    ...plan.guards[direction].filter((guard) => !holds(root, guard)).map(([path]) => path),
    ...trees.flatMap((tree) => findEdits(tree, below(root, tree.path), sinceNs)),
  ];
}

function isDone(site: Site, step: Step, reversing: boolean): boolean {
  if (step.kind === "attributes") return false;
  const held = statEntry(below(site.slots, step.slot));
  if (step.kind === "swap") return (`${held?.ino}` === site.inodes[step.slot]) === reversing;
  return (held !== undefined) === (step.kind === "out");
}

function perform(system: System, site: Site, step: Step): void {
  if (step.kind === "attributes") {
    system.call("attributes", site.root, step.path, ...step.after);
    return;
  }
  const real: Place = [site.root, step.path];
  const slot: Place = [site.slots, step.slot];
  if (step.kind === "in") system.rename(slot, real, Rename.noReplace);
  else system.rename(real, slot, step.kind === "out" ? Rename.noReplace : Rename.exchange);
}

/** Looks at what a step took away, now that no one else can reach it. */
function editsInSlot(site: Site, step: Step): string[] {
  return step.kind !== "attributes" && step.before ? findEdits(step.before, below(site.slots, step.slot)) : [];
}

/** Does the step unless it is done already. Returns the paths at which it met someone's edit. */
export function advance(system: System, site: Site, step: Step): string[] {
  try {
    if (!isDone(site, step, false)) perform(system, site, step);
  } catch (error) {
    if (EDIT_ERRORS.has(errorCode(error) ?? "")) return [step.path];
    throw error;
  }
  return editsInSlot(site, step);
}

/** Takes the step back if it was done. An edit made since then wins. */
export function retreat(system: System, site: Site, step: Step, rescueName: string): void {
  const inverse = invert(step);
  if (isDone(site, inverse, true)) return;
  try {
    perform(system, site, inverse);
    if (editsInSlot(site, inverse).length > 0) perform(system, site, step);
  } catch (error) {
    if (!EDIT_ERRORS.has(errorCode(error) ?? "")) throw error;
    // Its place has been taken, and a slot is not kept for ever.
    if (inverse.kind === "in") perform(system, site, { ...inverse, path: `${rescueName}-${inverse.slot}` });
  }
}
