import type { Entry } from "@/lib/domain/report";
import { linkTarget } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import { below } from "@/lib/entries/paths";
import type { ObservedChange, ObservedEntry } from "@/worker/sandbox/report/observation";
import { type Comparison, type Difference, haveSameAttributes, haveSameContent, isRenamed } from "./compare";
import { childNode, childNodes, type Node, nameOf } from "./stack";
import type { System } from "./system";

function typeOf(stats: EntryStats): Entry["type"] {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  if (stats.isSymbolicLink()) return "symlink";
  if (stats.isFIFO()) return "fifo";
  return stats.isSocket() ? "socket" : "device";
}

export function describeNode(node: Node | undefined): ObservedEntry | undefined {
  if (!node) return undefined;
  const { stats, storedAt } = node;
  const type = typeOf(stats);
  return {
    type,
    mode: stats.permissions,
    uid: stats.uid,
    gid: stats.gid,
    size: type === "directory" ? 0 : stats.size,
    target: type === "symlink" ? linkTarget(storedAt) : undefined,
    storedAt,
    links: stats.nlink,
    inode: stats.nlink > 1 ? `${stats.dev}:${stats.ino}` : undefined,
  };
}

/** A comparison path by path. A folder that was deleted and made again is compared with the one that it replaced. */
export function listChanges(
  system: System,
  { top, renamedAway }: Comparison,
  target: string,
  area: ObservedChange["area"],
  changerOf: (path: string) => string | undefined,
): ObservedChange[] {
  const changes: ObservedChange[] = [];
  const staying = (node: Node | undefined): Node | undefined => (node && renamedAway.has(node.path) ? undefined : node);

  function add(
    path: string,
    before: Node | undefined,
    after: Node | undefined,
    sameContent: boolean,
    from?: string,
    extended?: Difference["extended"],
  ): void {
    const absolute = below(target, path);
    changes.push({
      path: absolute,
      area,
      before: describeNode(before),
      after: describeNode(after),
      sameContent,
      from,
      extendedAttributes: extended && Object.keys(extended[1]),
      process: changerOf(absolute),
    });
  }

  function addDeleted(path: string, node: Node | undefined): void {
    if (!staying(node)) return;
    add(path, node, undefined, false);
    for (const child of childNodes(system, node)) addDeleted(below(path, nameOf(child)), child);
  }

  function addDeletedChildren({ path, children }: Difference, before: Node): void {
    const names = new Set(children.map(nameOf));
    for (const gone of childNodes(system, before)) {
      if (!names.has(nameOf(gone))) addDeleted(below(path, nameOf(gone)), gone);
    }
  }

  function visit(difference: Difference, replacedParent: Node | undefined): void {
    const { path, after, continues, extended, children } = difference;
    const before = staying(
      difference.before ?? (replacedParent && childNode(system, replacedParent, nameOf(difference))),
    );
    if (continues && after) {
      if (isRenamed(difference)) {
        addDeleted(path, before);
        add(path, continues, after, true, below(target, continues.path));
      } else if (extended || !haveSameAttributes(continues.stats, after.stats)) {
        add(path, continues, after, true, undefined, extended);
      }
      for (const child of children) visit(child, undefined);
      return;
    }
    const sameFolder = before && after?.stats.isDirectory() && haveSameAttributes(before.stats, after.stats);
    if (!sameFolder && (before || after)) {
      const sameContent = before === difference.before ? difference.sameContent : haveSameContent(before, after);
      add(path, before, after, sameContent, undefined, extended);
    }
    if (before?.stats.isDirectory()) addDeletedChildren(difference, before);
    for (const child of children) visit(child, before);
  }

  visit(top, undefined);
  return changes;
}
