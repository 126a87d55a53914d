import { baseName } from "@/lib/domain/common/paths";
import { listNames, statEntry } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import { below } from "@/lib/entries/paths";
import type { System } from "./system";

/** An entry as an overlay of some layers would show it. */
export interface Node {
  /** Relative to the layers' top. */
  path: string;
  storedAt: string;
  stats: EntryStats;
  /** For a folder, the layers' folders that make up its entries, topmost first. */
  folders: readonly string[];
}

export function isWhiteout(stats: EntryStats): boolean {
  return stats.isCharacterDevice() && stats.rdev === 0n;
}

export function topNode(layers: readonly string[]): Node {
  const [storedAt = ""] = layers;
  const stats = statEntry(`${storedAt}/`);
  if (!stats) throw new Error(`${storedAt} no longer exists`);
  return { path: "", storedAt, stats, folders: [...layers] };
}

export function childNode(system: System, parent: Node | undefined, name: string): Node | undefined {
  if (!parent) return undefined;
  let node: (Node & { folders: string[] }) | undefined;
  for (const folder of parent.folders) {
    const storedAt = below(folder, name);
    const stats = statEntry(storedAt);
    if (!stats) continue;
    if (isWhiteout(stats)) break;
    node ??= { path: below(parent.path, name), storedAt, stats, folders: [] };
    if (!stats.isDirectory()) break;
    node.folders.push(storedAt);
    if (folder !== parent.folders.at(-1) && system.isOpaque(storedAt)) break;
  }
  return node;
}

export function childNodes(system: System, parent: Node | undefined): Node[] {
  if (!parent) return [];
  const names = new Set(parent.folders.flatMap(listNames));
  return [...names].flatMap((name) => childNode(system, parent, name) ?? []);
}

export function findNode(system: System, top: Node, path: string): Node | undefined {
  return path
    .split("/")
    .filter(Boolean)
    .reduce<Node | undefined>((parent, name) => (name === ".." ? undefined : childNode(system, parent, name)), top);
}

export function nameOf({ path }: { path: string }): string {
  return baseName(path);
}
