import { changedSince } from "@/lib/entries/entry-stats";
import { attributesOf } from "./attributes";
import { bytesIn, differingRanges, within } from "./byte-ranges";
import { type Comparison, type Difference, haveSameAttributes, isRenamed } from "./compare";
import { digestOf, type Expected, stagedDigest, stampOf, type Tree } from "./expectation";
import type { KeptFile, KeptFiles } from "./kept-files";
import type { FileState, FolderPlan } from "./plan";
import { childNodes, type Node } from "./stack";
import type { System } from "./system";

/** Content is hashed, for undo's conflict check, until this much has been read. Past it, size and time must do. */
const DIGEST_BUDGET_BYTES = 4 * 1024 * 1024;
const DIGEST_COST_BYTES = 16 * 1024;
/** A larger layer keeps its listing, which is quicker than a stamp for each new file. */
const STAMPED_LAYER_ENTRIES = 1000;

export interface PlanningContext {
  system: System;
  startedNs: bigint;
  /** Whether the command found the path there when it first touched it; undefined if it never did. */
  existed(path: string): boolean | undefined;
}

/** The steps that turn the real folder into what the command saw at its end, and the edits that already forbid them. */
export function planCommit(
  { system, startedNs, existed }: PlanningContext,
  { top, renamedAway, missing, size }: Comparison,
  kept: KeptFiles,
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
  };
  const conflicts = [...missing];
  const keptFiles = [...new Set(kept.byName.values())];
  const movedAway = new Set([...renamedAway, ...keptFiles.flatMap((file) => (file.isMoved ? [file.origin.path] : []))]);
  const written = new Set(kept.changed.map(({ origin }) => origin.stats.ino));
  const links: FolderPlan["removals"] = [];
  const packed = { before: 0, after: 0 };
  let slots = 0;
  let digestBudget = DIGEST_BUDGET_BYTES;

  function displacedTree(node: Node, tree: Tree = { path: node.path, entries: [] }): Tree {
    const suffix = node.path.slice(tree.path.length);
    if (movedAway.has(node.path)) {
      tree.entries.push([suffix]);
      return tree;
    }
    const digest = stagedDigest(node.storedAt, node.stats);
    tree.entries.push(digest ? [suffix, stampOf(node.stats), digest] : [suffix, stampOf(node.stats)]);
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

  function placedTree(difference: Difference, tree: Tree, moved: Difference[]): Tree {
    if (difference.continues || kept.byName.has(difference)) {
      tree.entries.push([difference.path.slice(tree.path.length)]);
      moved.push(difference);
    } else if (difference.after) {
      expectPlaced(difference.after, tree);
      for (const child of difference.children) placedTree(child, tree, moved);
    }
    return tree;
  }

  /** Bytes are written by position, so two git indexes that stage the same do not count as the same here. */
  function expectKept({ copy }: KeptFile): Expected {
    const digest = copy.path.endsWith("index") ? undefined : placedDigest(copy);
    return digest ? ["", stampOf(copy.stats), digest] : ["", stampOf(copy.stats)];
  }

  function write(file: KeptFile, index: number): void {
    const { origin, copy, sameContent, extended } = file;
    const sideOf = ({ storedAt, stats }: Node): { path: string; size: number } => ({
      path: storedAt,
      size: stats.size,
    });
    const ranges = sameContent ? [] : differingRanges(sideOf(origin), sideOf(copy));
    function stateOf({ path, stats }: Node, pack: FileState["pack"], expected: Expected): FileState {
      const offset = packed[pack];
      packed[pack] += bytesIn(within(ranges, stats.size));
      const facts = { size: stats.size, mtimeNs: `${stats.mtimeNs}`, attributes: attributesOf(stats) };
      return { path, entries: [expected], ...facts, extended: extended?.[pack === "before" ? 0 : 1], pack, offset };
    }
    const before = stateOf(origin, "before", ["", stampOf(origin.stats)]);
    const after = stateOf(copy, "after", expectKept(file));
    plan.attributes.push({ kind: "write", path: copy.path, index, ranges, before, after });
  }

  /** Gives a real file a new name, in place of its own or beside it. */
  function addName(difference: Difference, file: KeptFile, slot: string, before: Tree | undefined): void {
    const { path } = difference;
    const origin = file.origin.path;
    const stamp = stampOf(file.origin.stats);
    // The steps that move a file see it as it is before its write, in both directions.
    const after: Tree = written.has(file.origin.stats.ino)
      ? { path, entries: [["", stamp]], passing: true }
      : { path, entries: [expectKept(file)] };
    if (difference === file.names[0]) {
      plan.removals.push({ kind: "out", path: origin, slot, before: { path: origin, entries: [["", stamp]] } });
    } else {
      links.push({ kind: "link", path: origin, slot });
      plan.guards.commit.push([origin, "unwritten"]);
    }
    plan.placements.push({ kind: before ? "swap" : "in", path, slot, before, after, origin });
    plan.renamesFolders = true;
  }

  function keepFolder(difference: Difference, continues: Node, after: Node): void {
    const { path, extended } = difference;
    const [was, is] = [attributesOf(continues.stats), attributesOf(after.stats)];
    const same = haveSameAttributes(continues.stats, after.stats);
    plan.guards.commit.push([continues.path, same ? "folder" : was]);
    plan.guards.undo.push([path, same ? "folder" : is]);
    if (!same || extended) plan.attributes.push({ kind: "attributes", path, before: was, after: is, extended });
    if (!same && changedSince(continues.stats, startedNs)) conflicts.push(continues.path);
    for (const child of difference.children) visit(child, continues);
    if (isRenamed(difference)) plan.sources.push([path, null]);
  }

  /** A new entry that the command had found in place, or a folder that it only wrote into, was deleted under it. */
  function wasDeletedMeanwhile({ path, after, continues }: Difference, parent: Node | undefined): boolean {
    if (!parent || continues || renamedAway.size > 0 || !changedSince(parent.stats, startedNs)) return false;
    return existed(path) ?? after?.stats.isDirectory() ?? false;
  }

  function visit(difference: Difference, parent: Node | undefined): void {
    const { path, lowerPath, after, continues } = difference;
    if (continues && after && !isRenamed(difference)) {
      keepFolder(difference, continues, after);
      return;
    }
    const file = kept.byName.get(difference);
    if (file && !file.isMoved && difference === file.names[0]) return;
    const displaced = difference.before && !movedAway.has(difference.before.path);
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
    } else if (file) {
      addName(difference, file, slot, before);
      if (!parent) plan.sources.push([path, null]);
    } else {
      const moved: Difference[] = [];
      const placed = placedTree(difference, { path, entries: [] }, moved);
      plan.placements.push({ kind: before ? "swap" : "in", path, slot, before, after: placed });
      for (const inner of moved) visit(inner, undefined);
      plan.sources.push([path, slot]);
    }
  }

  visit(top, undefined);
  kept.changed.forEach(write);
  for (const { origin } of keptFiles) if (changedSince(origin.stats, startedNs)) conflicts.push(origin.path);
  plan.removals = [...links, ...plan.removals.sort((left, right) => right.path.length - left.path.length)];
  return { plan, conflicts };
}
