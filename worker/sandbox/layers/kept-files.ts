import { groupBy } from "@/lib/domain/common/lists";
import { statEntry } from "@/lib/entries/entries";
import { below, relativeParent } from "@/lib/entries/paths";
import { changedAttributes, readExtendedAttributes } from "./attributes";
import { type Comparison, type Difference, haveSameAttributes, haveSameContent } from "./compare";
import { findNode, type Node } from "./stack";
import type { System } from "./system";

/** A real file that is still there after the command, under one or more names. */
export interface KeptFile {
  origin: Node;
  /** The first has the real file's own name, or takes it over. The others are new links. */
  names: Difference[];
  /** The upper layer's copy. */
  copy: Node;
  isMoved: boolean;
  sameContent: boolean;
  extended: Difference["extended"];
}

export interface KeptFiles {
  byName: Map<Difference, KeptFile>;
  /** One for each real file that has to change. Hard links make several kept files one. */
  changed: KeptFile[];
  /** The names of files that the command changed through one hard link, and differently through another. */
  divergent: string[][];
}

export interface KeptFilesContext {
  system: System;
  /** The real folder. */
  root: string;
  /** Where the file came from if the command moved or linked it here; null if the command removed what was here. */
  originOf(path: string, ifRenameFailed?: boolean): string | null | undefined;
}

function inodeOf({ stats }: Node): string {
  return `${stats.dev}:${stats.ino}`;
}

export function changesMoreThanTime({ origin, copy, sameContent, extended }: KeptFile): boolean {
  return !sameContent || extended !== undefined || !haveSameAttributes(origin.stats, copy.stats);
}

function haveSameResult(one: KeptFile, other: KeptFile): boolean {
  return haveSameAttributes(one.copy.stats, other.copy.stats) && haveSameContent(one.copy, other.copy);
}

/**
 * An overlay copies a file that is written, renamed or linked. This finds the real file behind each such copy, so that
 * a commit can change that one, as the command would have.
 */
export function findKeptFiles(
  { system, root, originOf }: KeptFilesContext,
  { top, renamedAway }: Comparison,
): KeptFiles {
  const files: Difference[] = [];
  const displaced = new Set<string>();
  const collect = (difference: Difference): void => {
    const { before, after, continues, children } = difference;
    if (before && before !== continues) displaced.add(before.path);
    if (after?.stats.isFile()) files.push(difference);
    for (const child of children) collect(child);
  };
  collect(top);

  function isDisplaced(path: string): boolean {
    for (let place = path; place !== "" && !renamedAway.has(place); place = relativeParent(place)) {
      if (displaced.has(place)) return true;
    }
    return false;
  }

  function realFile(path: string | undefined, { before }: Difference): Node | undefined {
    if (path === undefined || !top.before) return undefined;
    const node = path === before?.path ? before : findNode(system, top.before, path);
    if (!node?.stats.isFile()) return undefined;
    // A rebuilt folder's files are copies too.
    const storedAt = below(root, path);
    const stats = storedAt === node.storedAt ? node.stats : statEntry(storedAt);
    return stats?.isFile() ? { ...node, storedAt, stats } : undefined;
  }

  /** The overlay marks each copy, except that of a file with several names. */
  function candidatesFor(file: Difference): Node[] {
    const origin = displaced.size > 0 ? originOf(file.path) : undefined;
    const inPlace = realFile(file.before?.path, file);
    const traced = origin === undefined ? inPlace : realFile(origin ?? undefined, file);
    // A copy can be where the observer expects nothing, if the rename that should have taken it away failed.
    const stayed = (origin === null && realFile(originOf(file.path, true) ?? undefined, file)) || inPlace;
    if (!file.after || !(traced ?? stayed)) return [];
    const isCopy = readExtendedAttributes(system, file.after.storedAt).has(`${system.overlayPrefix}origin`);
    return [traced, stayed].filter(
      (node, index): node is Node => node !== undefined && (node.stats.nlink > 1 ? index === 0 : isCopy),
    );
  }

  const claims = new Map<string, { origin: Node; names: Difference[] }>();
  const isInPlace = (file: Difference, origin: Node): boolean => file.before?.path === origin.path;
  function claim(file: Difference, origin: Node): boolean {
    const earlier = claims.get(origin.path);
    if (!earlier) return isDisplaced(origin.path) && !!claims.set(origin.path, { origin, names: [file] });
    return earlier.names[0]?.after?.stats.ino === file.after?.stats.ino && !!earlier.names.push(file);
  }
  // A file that stays where it is has the first claim.
  const candidates = files.map((file) => ({ file, origins: candidatesFor(file) }));
  const staying = groupBy(candidates, ({ file, origins: [first] }) => first && isInPlace(file, first));
  for (const { file, origins } of [...(staying.get(true) ?? []), ...(staying.get(false) ?? [])]) {
    origins.some((origin) => claim(file, origin));
  }

  const kept = [...claims.values()].map(({ origin, names }): KeptFile => {
    const first = names[0] as Difference & { after: Node };
    const isMoved = !isInPlace(first, origin);
    return {
      origin,
      names,
      copy: first.after,
      isMoved,
      sameContent: isMoved ? haveSameContent(origin, first.after) : first.sameContent,
      extended: isMoved ? changedAttributes(system, origin.storedAt, first.after.storedAt) : first.extended,
    };
  });

  const result: KeptFiles = {
    byName: new Map(kept.flatMap((file) => file.names.map((name) => [name, file] as const))),
    changed: [],
    divergent: [],
  };
  for (const links of groupBy(kept, ({ origin }) => inodeOf(origin)).values()) {
    const edited = links.filter(changesMoreThanTime);
    const touched = links.filter(({ origin, copy }) => origin.stats.mtimeNs !== copy.stats.mtimeNs);
    const chosen = edited[0] ?? touched[0];
    if (chosen) result.changed.push(chosen);
    if (chosen && edited.some((other) => other !== chosen && !haveSameResult(chosen, other))) {
      result.divergent.push(edited.map(({ copy }) => copy.path));
    }
  }
  return result;
}
