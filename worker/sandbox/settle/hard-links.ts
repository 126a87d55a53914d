import { groupBy } from "@/lib/domain/common/lists";
import { parentOf } from "@/lib/domain/common/paths";
import { statEntry } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import type { System } from "@/worker/sandbox/layers/system";

/** Bounds each folder's search, at about a second. */
const MAX_SEARCHED_ENTRIES = 2_000_000;
const MAX_SEARCHED_NEIGHBOURHOODS = 20;

export interface LinkedFile {
  /** Where the supervisor finds it. */
  storedAt: string;
  stats: EntryStats;
}

/**
 * Finds the names of each file. No file system keeps a list of them, so this searches the given folders in turn, and
 * then those that the files are in, until it has as many as the file has links.
 */
export function findNames(system: System, files: LinkedFile[], folders: string[]): Map<LinkedFile, Set<string>> {
  const found = new Map(files.map((file) => [file, new Set([file.storedAt])]));
  const neighbourhoods = [...new Set(files.map(({ storedAt }) => parentOf(storedAt)))];
  for (const folder of new Set([...folders, ...neighbourhoods.slice(0, MAX_SEARCHED_NEIGHBOURHOODS)])) {
    const device = statEntry(folder)?.dev;
    const wanted = groupBy(
      files.filter((file) => file.stats.dev === device && (found.get(file)?.size ?? 0) < file.stats.nlink),
      ({ stats }) => stats.ino,
    );
    if (device === undefined || wanted.size === 0) continue;
    for (const path of system.callForList(["names", folder, MAX_SEARCHED_ENTRIES, device, ...wanted.keys()])) {
      for (const file of wanted.get(statEntry(path)?.ino ?? 0n) ?? []) found.get(file)?.add(path);
    }
  }
  return found;
}
