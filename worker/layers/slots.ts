import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { errorCode } from "@/lib/domain/common/errors";
import { flushAll } from "@/worker/files/durable";
import { listNames, statEntry } from "@/worker/files/entries";
import { below } from "@/worker/files/paths";
import type { FolderPlan } from "./plan";
import { Rename, type System } from "./system";

/** Past this many files, flushing the whole file system is quicker than flushing each. */
const FLUSH_EACH_LIMIT = 64;

/** Moves a command's new entries from its upper layer into slots. It can be repeated after a crash. */
export function fillSlots(system: System, plan: FolderPlan, upper: string, slots: string, overlayPrefix: string): void {
  mkdirSync(slots, { recursive: true });
  for (const [path, slot] of plan.sources) {
    if (slot === null) system.removeTrees(below(upper, path));
    else if (!statEntry(below(slots, slot))) system.rename([upper, path], [slots, slot], Rename.noReplace);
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

export async function flushFolders(system: System, root: string, folders: Set<string>): Promise<void> {
  if (folders.size > FLUSH_EACH_LIMIT) system.call("syncfs", root);
  else
    await flushAll([...folders].map((folder) => below(root, folder)).filter((path) => statEntry(path)?.isDirectory()));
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
    }
  }
  return exchangesByDevice.get(device) ?? false;
}

/** The places where slots may be put inside a real folder. The first is used if that folder is a repository. */
export function stagingPlaces(id: string): [inRepository: string, elsewhere: string] {
  return [`.git/caper-${id}`, `.caper-${id}`];
}

export function copySlotsIn(system: System, plan: FolderPlan, slots: string, root: string, id: string): string {
  const movesGit = [...plan.removals, ...plan.placements].some(({ path }) => path === ".git");
  const staging = stagingPlaces(id)[!movesGit && statEntry(`${root}/.git`)?.isDirectory() ? 0 : 1];
  mkdirSync(below(root, staging), { mode: 0o700 });
  writeFileSync(below(root, `${staging}/.gitignore`), "*\n");
  system.copyTree(slots, below(root, `${staging}/slots`));
  return staging;
}

/** Brings the displaced entries back for undo. Without room for them, the commit stands but cannot be undone. */
export async function copySlotsOut(system: System, staged: string, slots: string): Promise<void> {
  const partial = `${slots}-partial`;
  system.removeTrees(slots, partial);
  try {
    system.copyTree(staged, partial);
    await flushTrees(system, [partial]);
    renameSync(partial, slots);
  } catch {
    system.removeTrees(partial);
  }
}
