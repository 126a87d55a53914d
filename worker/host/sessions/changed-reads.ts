import { setImmediate as nextTurn } from "node:timers/promises";
import { statEntry } from "@/lib/entries/entries";
import { changedSince } from "@/lib/entries/entry-stats";
import { toDisplay } from "@/lib/entries/raw-path";
import type { ReadFiles } from "@/worker/channel/messages";

const MAX_NAMED = 200;
/** A search can read a million files, and other commands go on meanwhile. */
const FILES_AT_A_TIME = 2000;

function hasChanged(path: string, sinceNs: bigint): boolean {
  try {
    const stats = statEntry(path);
    return !stats || (stats.isFile() && changedSince(stats, sinceNs));
  } catch {
    // The worker's user may not look there.
    return false;
  }
}

/** Those of a command's files that someone has changed or removed since it started. */
export async function findChangedReads(reads: ReadFiles | undefined): Promise<string[]> {
  const changed: string[] = [];
  for (const [index, path] of reads?.paths.entries() ?? []) {
    if (changed.length === MAX_NAMED) break;
    if (index % FILES_AT_A_TIME === FILES_AT_A_TIME - 1) await nextTurn();
    if (hasChanged(path, BigInt(reads?.startedNs ?? 0))) changed.push(toDisplay(path));
  }
  return changed;
}
