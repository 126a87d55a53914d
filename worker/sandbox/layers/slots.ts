import { mkdirSync, unlinkSync, writeFileSync } from "node:fs";
import { errorCode } from "@/lib/domain/common/errors";
import { flushAll } from "@/lib/entries/durable";
import { listNames, statEntry } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import { below } from "@/lib/entries/paths";
import { type FolderPlan, hasSlots } from "./plan";
import { Rename, type System } from "./system";

/** Past this many files, flushing the whole file system is quicker than flushing each. */
const FLUSH_EACH_LIMIT = 64;

/** Moves a command's new entries from its upper layer into slots. It can be repeated after a crash. */
export function fillSlots(system: System, plan: FolderPlan, upper: string, slots: string, overlayPrefix: string): void {
  if (!hasSlots(plan)) return;
  mkdirSync(slots, { recursive: true });
  for (const [path, slot] of plan.sources) {
    const source = statEntry(below(upper, path));
    if (!source) continue;
    if (slot !== null) system.rename([upper, path], [slots, slot], Rename.noReplace);
    else if (source.isDirectory()) system.removeTrees(below(upper, path));
    else system.call("unlink", upper, path);
  }
  system.call("scrub", slots, overlayPrefix);
}

function listFlushable(folder: string, found: string[]): boolean {
  found.push(folder);
  return listNames(folder).every((name) => {
    const path = below(folder, name);
    const stats = statEntry(path);
    if (stats?.isFile()) found.push(path);
    return found.length <= FLUSH_EACH_LIMIT && (!stats?.isDirectory() || listFlushable(path, found));
  });
}

export async function flushTrees(system: System, trees: string[], alongside: string[] = []): Promise<void> {
  const paths = [...alongside];
  for (const tree of trees) {
    const found: string[] = [];
    if (listFlushable(tree, found)) paths.push(...found);
    else system.call("syncfs", tree);
  }
  await flushAll(paths);
}

export async function flushEntries(system: System, root: string, paths: Set<string>): Promise<void> {
  const isFlushable = (stats: EntryStats | undefined): boolean => !!stats && (stats.isDirectory() || stats.isFile());
  if (paths.size > FLUSH_EACH_LIMIT) system.call("syncfs", root);
  else await flushAll([...paths].map((path) => below(root, path)).filter((path) => isFlushable(statEntry(path))));
}

/** The kernel compares the two mounts before it looks for the name, so the probe touches nothing. */
export function sharesMount(system: System, slots: string, root: string): boolean {
  try {
    system.rename([slots, "probe"], [root, "probe"], Rename.noReplace);
  } catch (error) {
    if (errorCode(error) !== "EXDEV" && errorCode(error) !== "ENOENT") throw error;
    return errorCode(error) === "ENOENT";
  }
  return true;
}

const exchangesByDevice = new Map<bigint | undefined, boolean>();

export function canExchange(system: System, slots: string): boolean {
  const device = statEntry(slots)?.dev;
  if (!exchangesByDevice.has(device)) {
    const names = ["probe-left", "probe-right"] as const;
    for (const name of names) writeFileSync(below(slots, name), "");
    try {
      system.rename([slots, names[0]], [slots, names[1]], Rename.exchange);
      exchangesByDevice.set(device, true);
    } catch (error) {
      if (errorCode(error) !== "EINVAL" && errorCode(error) !== "ENOSYS") throw error;
      exchangesByDevice.set(device, false);
    } finally {
      for (const name of names) unlinkSync(below(slots, name));
    }
  }
  return exchangesByDevice.get(device) ?? false;
}
