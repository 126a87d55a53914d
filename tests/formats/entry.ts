import { lstatSync } from "node:fs";
import type { ObservedEntry } from "@/worker/sandbox/report/observation";

/** A fixture file, as the report's readers are given it. */
export function entryAt(path: string): ObservedEntry | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isFile() ? { type: "file", size: stats.size, mode: stats.mode, storedAt: path, links: 1 } : undefined;
}
