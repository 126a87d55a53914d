import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { listNames, statEntry } from "@/lib/entries/entries";
import { below } from "@/lib/entries/paths";
import { attributesOf, setFolderAttributes } from "./attributes";
import { haveSameAttributes } from "./compare";
import { stampOf } from "./expectation";
import { childNode, isWhiteout, type Node } from "./stack";
import { Rename, type System } from "./system";

/** What took the place of an entry of the session's layer: an inode and its stamp, or nothing. */
type Replacement = [path: string, placed: string | null];

function identify(path: string): string | null {
  const stats = statEntry(path);
  return stats ? `${stats.ino}:${stampOf(stats)}` : null;
}

function readLog(kept: string): Replacement[] {
  const lines = existsSync(`${kept}/log`) ? readFileSync(`${kept}/log`, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

/**
 * Moves a command's changes outside the workspace down into its session's layer, where the last commit wins.
 * `base` is what lies below that layer. Displaced entries go to `kept`. After a crash, a second call finishes the work.
 */
export function mergeIntoSession(system: System, upper: string, layer: string, base: Node, kept: string): void {
  let replaced = readLog(kept).length;

  function replace(path: string, keep: boolean): void {
    mkdirSync(kept, { recursive: true });
    appendFileSync(`${kept}/log`, `${JSON.stringify([path, keep ? identify(below(upper, path)) : null])}\n`);
    if (statEntry(below(layer, path))) system.rename([layer, path], [kept, `${replaced}`], Rename.noReplace);
    replaced++;
    if (keep) system.rename([upper, path], [layer, path], Rename.noReplace);
  }

  function merge(folder: string, baseFolder: Node | undefined): void {
    for (const name of listNames(below(upper, folder))) {
      const path = below(folder, name);
      const incoming = statEntry(below(upper, path));
      const present = statEntry(below(layer, path));
      if (!incoming) continue;
      if (incoming.isDirectory() && present?.isDirectory() && !system.isOpaque(below(upper, path))) {
        if (!haveSameAttributes(incoming, present)) setFolderAttributes(system, [layer, path], attributesOf(incoming));
        merge(path, system.isOpaque(below(layer, path)) ? undefined : childNode(system, baseFolder, name));
        continue;
      }
      if (incoming.isDirectory() && present) system.makeOpaque(below(upper, path));
      // A whiteout with nothing below it would show up in listings.
      replace(path, !isWhiteout(incoming) || childNode(system, baseFolder, name) !== undefined);
    }
  }

  merge("", base);
}

/** Puts back what a merge displaced, wherever no later command has changed it again. */
export function unmergeFromSession(system: System, layer: string, kept: string): void {
  for (const [index, [path, placed]] of [...readLog(kept).entries()].reverse()) {
    if (identify(below(layer, path)) !== placed) continue;
    try {
      if (placed) system.rename([layer, path], [kept, `${index}-undone`], Rename.noReplace);
      if (statEntry(`${kept}/${index}`)) system.rename([kept, `${index}`], [layer, path], Rename.noReplace);
    } catch {
      // A later command has replaced the folder that held it.
    }
  }
}
