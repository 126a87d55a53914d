import { haveSameBytes, linkTarget } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import { below } from "@/lib/entries/paths";
import { changedAttributes, type ExtendedAttributes } from "./attributes";
import { stagedDigest } from "./expectation";
import { type ListedNode, parseListing } from "./listing";
import { childNode, findNode, isWhiteout, type Node, nameOf } from "./stack";
import type { System } from "./system";

/** One entry of an upper layer, beside what the lower layers hold. */
export interface Difference {
  path: string;
  /** Where this place is in the lower layers, if its folder is there at all. */
  lowerPath: string | undefined;
  /** What stood in this place. */
  before: Node | undefined;
  /** Undefined for a deletion. */
  after: Node | undefined;
  /** The lower folder whose entries this folder keeps: `before`, unless it was renamed from elsewhere. */
  continues: Node | undefined;
  sameContent: boolean;
  /** The extended attributes that differ, on each side. */
  extended?: [before: ExtendedAttributes, after: ExtendedAttributes];
  children: readonly Difference[];
}

export interface Comparison {
  top: Difference;
  /** The lower paths of renamed folders. */
  renamedAway: Set<string>;
  /** Renamed folders whose source has since gone. */
  missing: string[];
  /** How many entries the layer holds. */
  size: number;
  /** Those entries, for `parseListing`. */
  listing: Buffer;
}

export interface LayerTraits {
  redirects: boolean;
  /** Entries that are known to be no change, by where they are stored. */
  ignored: ReadonlySet<string>;
}

const NO_CHILDREN: readonly Difference[] = [];

export function isRenamed({ continues, before }: Difference): boolean {
  return continues !== undefined && continues !== before;
}

export function haveSameAttributes(left: EntryStats, right: EntryStats): boolean {
  return left.mode === right.mode && left.uid === right.uid && left.gid === right.gid;
}

export function haveSameContent(before: Node | undefined, after: Node | undefined): boolean {
  if (!before || !after || before.stats.format !== after.stats.format) return false;
  if (before.stats.isSymbolicLink()) return linkTarget(before.storedAt) === linkTarget(after.storedAt);
  if (!before.stats.isFile()) return true;
  return before.stats.size === after.stats.size && haveSameBytes(before.storedAt, after.storedAt);
}

/** Opening a file for writing copies it up, and `git status` rewrites the index. Neither is a change. */
function changesNothing({ before, after, continues, sameContent, extended, children }: Difference): boolean {
  if (!before || !after || extended || !haveSameAttributes(before.stats, after.stats)) return false;
  if (after.stats.isDirectory()) return continues === before && children.length === 0;
  if (after.stats.nlink > 1) return false;
  if (sameContent && before.stats.mtimeNs === after.stats.mtimeNs) return true;
  const staged = stagedDigest(after.storedAt, after.stats);
  return staged !== undefined && staged === stagedDigest(before.storedAt, before.stats);
}

/** The lower folder whose entries show through a folder of the upper layer, and the path that a rename left on it. */
export function continuedFolder(
  system: System,
  storedAt: string,
  { top, parent, before, redirects }: { top: Node; parent?: Node; before?: Node; redirects: boolean },
): { folder?: Node; redirect?: string } {
  const mark = redirects ? system.call("get-mark", storedAt, `${system.overlayPrefix}redirect`) : "";
  if (!mark) return before?.stats.isDirectory() && !system.isOpaque(storedAt) ? { folder: before } : {};
  const redirect = mark.startsWith("/") ? mark.slice(1) : below(parent?.path ?? "", mark);
  const source = redirect === before?.path ? before : findNode(system, top, redirect);
  return { folder: source?.stats.isDirectory() ? source : undefined, redirect };
}

/** Reads an upper layer. Its cost follows the size of that layer, never of the layers below. */
export function compareLayer(
  system: System,
  upper: Node,
  lower: Node,
  { redirects, ignored }: LayerTraits,
): Comparison {
  const renamedAway = new Set<string>();
  const missing: string[] = [];
  let size = 0;

  function follow(storedAt: string, parent: Node | undefined, before: Node | undefined): Node | undefined {
    const { folder, redirect } = continuedFolder(system, storedAt, { top: lower, parent, before, redirects });
    if (redirect !== undefined && !folder) missing.push(redirect);
    if (folder && folder !== before) renamedAway.add(folder.path);
    return folder;
  }

  function readChildren(listed: ListedNode[], continued: Node | undefined): Difference[] {
    const children: Difference[] = [];
    size += listed.length;
    for (const node of listed) {
      const { path, storedAt, stats, mayBeMarked, entries } = node;
      if (ignored.size > 0 && ignored.has(storedAt)) continue;
      const before = continued && childNode(system, continued, nameOf(node));
      const after = isWhiteout(stats) ? undefined : node;
      if (!before && !after) continue;
      const merged = entries && before?.stats.isDirectory() ? before : undefined;
      const continues = mayBeMarked ? follow(storedAt, continued, before) : merged;
      const earlier = entries ? continues : before?.stats.isFile() && stats.isFile() ? before : undefined;
      const difference: Difference = {
        path,
        lowerPath: continued && below(continued.path, nameOf(node)),
        before,
        after,
        continues,
        sameContent: haveSameContent(before, after),
        extended: earlier && changedAttributes(system, earlier.storedAt, storedAt),
        children: entries ? readChildren(entries, continues) : NO_CHILDREN,
      };
      if (!changesNothing(difference)) children.push(difference);
    }
    return children;
  }

  const listing = system.callForBytes("list", upper.storedAt);
  const children = readChildren(parseListing(listing, upper.storedAt).get("") ?? [], lower);
  const top = { path: "", lowerPath: "", before: lower, after: upper, continues: lower, sameContent: true, children };
  return { top, renamedAway, missing, size, listing };
}
