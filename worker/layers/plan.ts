import type { EntryStats } from "@/worker/files/entry-stats";
import { type Comparison, type Difference, haveSameAttributes, isRenamed } from "./compare";
import { changedSince, digestOf, stagedDigest, stampOf, type Tree } from "./expectation";
import { parseListing } from "./listing";
import { childNodes, type Node } from "./stack";
import type { System } from "./system";

/** Content is hashed, for undo's conflict check, until this much has been read. Past it, size and time must do. */
const DIGEST_BUDGET_BYTES = 4 * 1024 * 1024;
const DIGEST_COST_BYTES = 16 * 1024;
/** A larger layer keeps its listing, which is quicker than a stamp for each new file. */
const STAMPED_LAYER_ENTRIES = 1000;

export type Attributes = [mode: number, uid: number, gid: number];

/**
 * A commit is a list of renames between a real folder and private slots, so each step is atomic and has an inverse.
 * `out` moves an entry into its slot, `in` moves the slot's entry into place, and `swap` does both at once.
 */
export type Step =
  | { kind: "out" | "in" | "swap"; path: string; slot: string; before?: Tree; after?: Tree }
  | { kind: "attributes"; path: string; before: Attributes; after: Attributes };

/** What must hold around the steps: a free name, a folder that is no link, or a folder with these attributes. */
export type Guard = [path: string, expected: "absent" | "folder" | Attributes];

export interface FolderPlan {
  target: string;
  /** Entries of the upper layer, innermost first, each with its slot, or null for one that is only in the way. */
  sources: [path: string, slot: string | null][];
  removals: Step[];
  placements: Step[];
  attributes: Step[];
  guards: { commit: Guard[]; undo: Guard[] };
  renamesFolders: boolean;
  /** The placed trees leave out files, which `completePlan` takes from the layer's listing. */
  needsListing?: boolean;
  /** What undo will have to keep. */
  displacedBytes: number;
}

export interface PlanningContext {
  system: System;
  startedNs: bigint;
  /** Whether the command found the path there when it first touched it; undefined if it never did. */
  existed(path: string): boolean | undefined;
}

export function attributesOf(stats: EntryStats): Attributes {
  return [stats.permissions, stats.uid, stats.gid];
}

/** The steps that turn the real folder into what the command saw at its end, and the edits that already forbid them. */
export function planCommit(
  { system, startedNs, existed }: PlanningContext,
  { top, renamedAway, missing, size }: Comparison,
  target: string,
): { plan: FolderPlan; conflicts: string[] } {
  const plan: FolderPlan = {
    target,
    sources: [],
    removals: [],
    placements: [],
    attributes: [],
    guards: { commit: [], undo: [] },
    renamesFolders: renamedAway.size > 0,
    displacedBytes: 0,
  };
  const conflicts = [...missing];
  let slots = 0;
  let digestBudget = DIGEST_BUDGET_BYTES;

  function displacedTree(node: Node, tree: Tree = { path: node.path, entries: [] }): Tree {
    const suffix = node.path.slice(tree.path.length);
    if (renamedAway.has(node.path)) {
      tree.entries.push([suffix]);
      return tree;
    }
    const digest = stagedDigest(node.storedAt, node.stats);
    tree.entries.push(digest ? [suffix, stampOf(node.stats), digest] : [suffix, stampOf(node.stats)]);
    plan.displacedBytes += node.stats.blocks * 512;
    if (changedSince(node.stats, startedNs)) conflicts.push(node.path);
    for (const child of childNodes(system, node)) displacedTree(child, tree);
    return tree;
  }

  function placedDigest({ path, storedAt, stats }: Node): string | undefined {
    if (!stats.isFile()) return undefined;
    if (digestBudget > 0) digestBudget -= stats.size + DIGEST_COST_BYTES;
    if (digestBudget > 0) return digestOf(storedAt, stats);
    return path.endsWith("index") ? stagedDigest(storedAt, stats) : undefined;
  }

  function expectPlaced(node: Node, tree: Tree): void {
    const digest = placedDigest(node);
    if (size > STAMPED_LAYER_ENTRIES && !digest && tree.entries.length > 0 && node.stats.isFile()) {
      plan.needsListing = true;
      return;
    }
    const [suffix, stamp] = [node.path.slice(tree.path.length), stampOf(node.stats)];
    tree.entries.push(digest ? [suffix, stamp, digest] : [suffix, stamp]);
  }

  function placedTree(difference: Difference, tree: Tree, renamed: Difference[]): Tree {
    if (difference.continues) {
      tree.entries.push([difference.path.slice(tree.path.length)]);
      renamed.push(difference);
    } else if (difference.after) {
      expectPlaced(difference.after, tree);
      for (const child of difference.children) placedTree(child, tree, renamed);
    }
    return tree;
  }

  function keepFolder(difference: Difference, continues: Node, after: Node): void {
    const { path } = difference;
    const [was, is] = [attributesOf(continues.stats), attributesOf(after.stats)];
    const same = haveSameAttributes(continues.stats, after.stats);
    plan.guards.commit.push([continues.path, same ? "folder" : was]);
    plan.guards.undo.push([path, same ? "folder" : is]);
    if (!same) plan.attributes.push({ kind: "attributes", path, before: was, after: is });
    if (!same && changedSince(continues.stats, startedNs)) conflicts.push(continues.path);
    for (const child of difference.children) visit(child, continues);
    if (isRenamed(difference)) plan.sources.push([path, null]);
  }

  /** A new entry that the command had found in place, or a folder that it only wrote into, was deleted under it. */
  function wasDeletedMeanwhile({ path, after, continues }: Difference, parent: Node | undefined): boolean {
    if (!parent || continues || plan.renamesFolders || !changedSince(parent.stats, startedNs)) return false;
    return existed(path) ?? after?.stats.isDirectory() ?? false;
  }

  function visit(difference: Difference, parent: Node | undefined): void {
    const { path, lowerPath, after, continues } = difference;
    if (continues && after && !isRenamed(difference)) {
      keepFolder(difference, continues, after);
      return;
    }
    const displaced = difference.before && !renamedAway.has(difference.before.path);
    const before = displaced && difference.before ? displacedTree(difference.before) : undefined;
    const slot = `${slots++}`;
    if (!difference.before && lowerPath !== undefined) plan.guards.commit.push([lowerPath, "absent"]);
    if (!difference.before && wasDeletedMeanwhile(difference, parent)) conflicts.push(path);
    if (before && (!after || continues)) plan.removals.push({ kind: "out", path: before.path, slot, before });
    if (!after) {
      plan.guards.undo.push([path, "absent"]);
    } else if (continues) {
      plan.removals.push({ kind: "out", path: continues.path, slot: `${slot}-folder` });
      plan.placements.push({ kind: "in", path, slot: `${slot}-folder` });
      keepFolder(difference, continues, after);
    } else {
      const renamed: Difference[] = [];
      const placed = placedTree(difference, { path, entries: [] }, renamed);
      plan.placements.push({ kind: before ? "swap" : "in", path, slot, before, after: placed });
      for (const inner of renamed) visit(inner, undefined);
      plan.sources.push([path, slot]);
    }
  }

  visit(top, undefined);
  plan.removals.sort((left, right) => right.path.length - left.path.length);
  return { plan, conflicts };
}

/** Adds the files that the plan left out. Only taking a step back needs them. */
export function completePlan(plan: FolderPlan, listing: Buffer): void {
  const folders = parseListing(listing, plan.target);
  for (const step of plan.placements) {
    if (step.kind === "attributes" || !step.after) continue;
    const { path, entries } = step.after;
    const known = new Set(entries.map(([suffix]) => suffix));
    const inside = entries.flatMap(([suffix, stamp]) => (stamp && folders.get(path + suffix)) || []);
    for (const node of inside) {
      const suffix = node.path.slice(path.length);
      if (node.stats.isFile() && !known.has(suffix)) entries.push([suffix, stampOf(node.stats)]);
    }
  }
}
