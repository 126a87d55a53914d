import { sha256 } from "@/lib/domain/common/sha256";
import { listNames, readContent, statEntry } from "@/lib/entries/entries";
import { changedSince, type EntryStats } from "@/lib/entries/entry-stats";
import { below } from "@/lib/entries/paths";
import { readGitIndex } from "./git-index";

const MAX_INDEX_BYTES = 512 * 1024 * 1024;

/**
 * What an entry must still be. With a digest, a file whose content is the same passes whatever its times. Without a
 * stamp, the entry is another step's business.
 */
export type Expected = [suffix: string, stamp?: string, digest?: string];

/** A file or folder, with an entry for everything in it: `""`, `/name`, `/name/name`. */
export interface Tree {
  path: string;
  entries: Expected[];
  /** It holds only between two steps, so it is not looked for before the first. */
  passing?: boolean;
}

export function stampOf(stats: EntryStats): string {
  // A template would keep its parts, at four times the memory.
  return stats.isDirectory() ? `${stats.mode}` : [stats.mode, stats.size, stats.mtimeNs].join(":");
}

/** Editors and shell prompts refresh git's index all the time, which changes no one's work. */
export function stagedDigest(path: string, stats: EntryStats): string | undefined {
  if (!path.endsWith("/index") || !stats.isFile() || stats.size > MAX_INDEX_BYTES) return undefined;
  return readGitIndex(readContent(path))?.stagedDigest();
}

export function digestOf(path: string, stats: EntryStats, name: string = path): string {
  const content = readContent(path);
  const index = name.endsWith("/index") && stats.size <= MAX_INDEX_BYTES ? readGitIndex(content) : undefined;
  return index?.stagedDigest() ?? sha256(content);
}

function isAsExpected(
  path: string,
  name: string,
  stats: EntryStats,
  stamp: string,
  digest: string | undefined,
  sinceNs?: bigint,
): boolean {
  const untouched = sinceNs !== undefined && !changedSince(stats, sinceNs);
  if (stampOf(stats) === stamp && (untouched || stats.isDirectory())) return true;
  if (digest === undefined) return sinceNs === undefined && stampOf(stats) === stamp;
  const [mode, size] = stamp.split(":");
  const comparable = `${stats.mode}` === mode && (`${stats.size}` === size || name.endsWith("/index"));
  return comparable && stats.isFile() && digestOf(path, stats, name) === digest;
}

/**
 * The paths of `tree` that are not as expected, looking at it where it is stored now. With `sinceNs`, any write after
 * that moment counts, even one that put the size and modification time back.
 */
export function findEdits(tree: Tree, storedAt: string, sinceNs?: bigint): string[] {
  const edits: string[] = [];
  const known = new Set(tree.entries.map(([suffix]) => suffix));
  for (const [suffix, stamp, digest] of tree.entries) {
    if (stamp === undefined) continue;
    const path = storedAt + suffix;
    const stats = statEntry(path);
    if (!stats || !isAsExpected(path, `/${tree.path}${suffix}`, stats, stamp, digest, sinceNs)) {
      edits.push(tree.path + suffix);
    } else if (stats.isDirectory()) {
      const added = listNames(path).filter((name) => !known.has(`${suffix}/${name}`));
      for (const name of added) edits.push(`${tree.path}${suffix}/${name}`);
    }
  }
  return edits;
}

/** The regular files at or below a path that pass the test. */
export function findFiles(root: string, path: string, test: (stats: EntryStats) => boolean): string[] {
  const stats = statEntry(below(root, path));
  if (!stats?.isDirectory()) return stats?.isFile() && test(stats) ? [path] : [];
  return listNames(below(root, path)).flatMap((name) => findFiles(root, below(path, name), test));
}
