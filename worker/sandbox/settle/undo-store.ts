import { existsSync } from "node:fs";
import { listNames, statEntry } from "@/lib/entries/entries";
import { parseListing } from "@/worker/sandbox/layers/listing";
import type { System } from "@/worker/sandbox/layers/system";
import { volumeName } from "@/worker/sandbox/view/volumes";
import { readStaged } from "./staged";

const RECORD = /^(?:staged\.json|commit\.\w+|undo\.\w+|\w+\.listing)$/;
const UNDO_PARTS = ["slots", "before.pack", "kept"];
/** An inode has a cost even where it has no block. */
const INODE_BYTES = 256;

function bytesBelow(system: System, folder: string): number {
  const entries = [...parseListing(system.callForBytes("list", folder), folder).values()].flat();
  const own = (statEntry(folder)?.blocks ?? 0) * 512;
  return entries.reduce((sum, { stats }) => sum + stats.blocks * 512 + INODE_BYTES, own);
}

/** Deletes all of a committed command's folder that undo does not need. Returns the size of the rest. */
export function trimForUndo(system: System, folder: string): number {
  const staged = readStaged(folder);
  const targets = [...(staged?.plans.map(({ target }) => target) ?? []), ...(staged?.sessionTargets ?? [])];
  if (targets.length === 0) {
    system.removeTrees(folder);
    return 0;
  }
  const volumes = new Set(targets.map(volumeName));
  const names = listNames(folder);
  // An undo that a crash cut short needs all that it has made.
  const isUndoing = names.some((name) => name.startsWith("undo."));
  const unneeded = names.flatMap((name) => {
    if (!volumes.has(name)) return RECORD.test(name) ? [] : [name];
    return listNames(`${folder}/${name}`).flatMap((part) => (UNDO_PARTS.includes(part) ? [] : [`${name}/${part}`]));
  });
  if (!isUndoing && unneeded.length > 0) system.removeTrees(...unneeded.map((path) => `${folder}/${path}`));
  return existsSync(folder) ? bytesBelow(system, folder) : 0;
}
