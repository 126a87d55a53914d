import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { groupBy } from "@/lib/domain/common/lists";
import { statEntry } from "@/lib/entries/entries";
import { below, relativeParent } from "@/lib/entries/paths";
import { findEdits, type Tree } from "./expectation";
import { type FolderPlan, type Guard, invert, isMove, type MoveStep, type Step, stepsOf } from "./plan";
import { type Direction, expectedBy } from "./steps";

export interface Sharing {
  root: string;
  direction: Direction;
  sinceNs: bigint | undefined;
  /** Whether a path, relative to the root, is a tool's own cache, state or log. */
  isShared(path: string): boolean;
  /** Paths that another process has locked or mapped. */
  inUse: Set<string>;
}

function isWholeFolder(tree: Tree | undefined): boolean {
  if (!tree) return true;
  const mode = Number.parseInt(tree.entries[0]?.[1] ?? "", 10);
  return (mode & constants.S_IFMT) === constants.S_IFDIR && tree.entries.every(([, stamp]) => stamp !== undefined);
}

function subtrees(tree: Tree | undefined): Map<string, Tree> {
  const groups = groupBy(tree?.entries.slice(1) ?? [], ([suffix]) => suffix.split("/", 2)[1] ?? "");
  return new Map(
    [...groups].map(([name, entries]): [string, Tree] => [
      name,
      {
        path: `${tree?.path}/${name}`,
        entries: entries.map(([suffix, ...expected]) => [suffix.slice(name.length + 1), ...expected]),
      },
    ]),
  );
}

/** The same change, as one step for each entry of the folder, which itself stays. */
function split({ path, slot, before, after }: MoveStep): MoveStep[] {
  const [earlier, later] = [subtrees(before), subtrees(after)];
  return [...new Set([...earlier.keys(), ...later.keys()])].map((name) => ({
    kind: !later.has(name) ? "out" : earlier.has(name) ? "swap" : "in",
    path: `${path}/${name}`,
    slot: after ? `${slot}/${name}` : randomUUID(),
    before: earlier.get(name),
    after: later.get(name),
  }));
}

/**
 * Fits a plan around what others have done outside the workspace meanwhile. A folder that both have made gets both
 * sides' entries. In a tool's own folders the other side's version of a file stays, as if it had come second.
 */
export function shareWithOthers(plan: FolderPlan, { root, direction, sinceNs, isShared, inUse }: Sharing): FolderPlan {
  const facing = (step: Step): Step => (direction === "commit" ? step : invert(step));
  const slotUses = groupBy(stepsOf(plan), (step) => ("slot" in step ? step.slot : undefined));
  const merged = new Set<string>();
  const guards: Guard[] = [];

  function editsAt(step: Step): string[] {
    const expected = expectedBy(step);
    const place = below(root, step.path);
    if (inUse.has(step.path) || !statEntry(`${below(root, relativeParent(step.path))}/`)) return [step.path];
    if (expected) return findEdits(expected, place, sinceNs);
    return (statEntry(place) === undefined) === (step.kind === "in") ? [] : [step.path];
  }

  function fit(step: Step): Step[] {
    // A rename is two steps around one slot, and neither can go alone.
    const isPaired = "slot" in step && (slotUses.get(step.slot)?.length ?? 0) > 1;
    const edits = isPaired || (plan.renamesFolders && !isShared(step.path)) ? [] : editsAt(step);
    if (edits.length === 0) return [step];
    const isDivisible = isMove(step) && isWholeFolder(step.before) && isWholeFolder(step.after);
    if (isDivisible && statEntry(below(root, step.path))?.isDirectory() && (!step.before || edits.every(isShared))) {
      merged.add(step.path);
      return split(step).flatMap(fit);
    }
    if (isShared(step.path)) return [];
    if (step.kind === "in") guards.push([step.path, "absent"]);
    return [step];
  }

  const fitAll = (steps: Step[]): Step[] => steps.map(facing).flatMap(fit).map(facing);
  const fitted = {
    ...plan,
    removals: fitAll(plan.removals),
    placements: fitAll(plan.placements),
    attributes: fitAll(plan.attributes),
    databases: plan.databases?.filter((path) => !isShared(path)),
  };
  const standing = (all: Guard[]): Guard[] => all.filter(([path]) => !isShared(path) && !merged.has(path));
  fitted.guards = { commit: standing(plan.guards.commit), undo: standing(plan.guards.undo) };
  fitted.guards[direction].push(...guards);
  return fitted;
}
