import { mkdirSync, renameSync } from "node:fs";
import { listNames, statEntry } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import { below, innermost, relativeTo } from "@/lib/entries/paths";
import { describeNode, listChanges } from "@/worker/sandbox/layers/changes";
import { type Comparison, compareLayer, continuedFolder, haveSameAttributes } from "@/worker/sandbox/layers/compare";
import { childNode, childNodes, findNode, isWhiteout, type Node, nameOf, topNode } from "@/worker/sandbox/layers/stack";
import type { System } from "@/worker/sandbox/layers/system";
import type { ObservedChange, SnapshotView } from "@/worker/sandbox/report/observation";
import { hasRedirects } from "./mount-plan";
import { makeFolderLike } from "./scaffold";
import type { Volume } from "./volumes";

export type VolumeComparison = { volume: Volume; comparison: Comparison };

/** A command's own layers, one for each volume that can be written, and both sides of them. */
export class Snapshot {
  private readonly initialTops = new Map<Volume, EntryStats | undefined>();
  private readonly lowerTops = new Map<Volume, EntryStats>();

  constructor(
    private readonly system: System,
    private readonly volumes: Volume[],
    private folder: string,
  ) {
    mkdirSync(`${folder}/scratch`, { recursive: true });
    for (const volume of volumes.filter(({ kind }) => kind !== "read-only")) {
      mkdirSync(`${folder}/${volume.name}/work`, { recursive: true });
      const { stats } = topNode(volume.lowers);
      makeFolderLike(this.upper(volume), stats);
      this.lowerTops.set(volume, stats);
      this.initialTops.set(volume, statEntry(this.upper(volume)));
    }
  }

  /** A layer's top copies its folder's mode and owner, so it is out of date once those change. */
  isCurrent(): boolean {
    return [...this.lowerTops].every(([{ lowers }, stats]) => haveSameAttributes(stats, topNode(lowers).stats));
  }

  /** Fails if the folder has anything in it, which is the last guard against running a command twice. */
  moveTo(folder: string): void {
    renameSync(this.folder, folder);
    this.folder = folder;
  }

  /** The volumes in which something changed. */
  compare(ignored: ReadonlySet<string>): VolumeComparison[] {
    return [...this.initialTops].flatMap(([volume, initial]) => {
      const upper = topNode([this.upper(volume)]);
      const lower = topNode(volume.lowers);
      // Without root, the layer's top may not have the owner of the folder that it stands for.
      const keptAttributes = initial && haveSameAttributes(initial, upper.stats);
      if (keptAttributes) upper.stats = lower.stats;
      const redirects = hasRedirects(volume, this.system.privileged);
      const comparison = compareLayer(this.system, upper, lower, { redirects, ignored });
      return keptAttributes && comparison.top.children.length === 0 ? [] : [{ volume, comparison }];
    });
  }

  changes(comparisons: VolumeComparison[], changerOf: (path: string) => string | undefined): ObservedChange[] {
    const lists = comparisons.map(({ volume, comparison }) =>
      listChanges(
        this.system,
        comparison,
        volume.target,
        volume.kind === "workspace" ? "workspace" : "outside",
        changerOf,
      ),
    );
    // `flatMap` copies one element at a time.
    return ([] as ObservedChange[]).concat(...lists);
  }

  view(): SnapshotView {
    return {
      before: (path) => describeNode(this.before(path)),
      after: (path) => describeNode(this.after(path)?.node),
      listBefore: (path) => childNodes(this.system, this.before(path)).map(nameOf),
      listAfter: (path) => {
        const { upper, lower } = this.after(path) ?? {};
        const names = new Set([...(upper ? listNames(upper) : []), ...childNodes(this.system, lower).map(nameOf)]);
        return [...names].filter((name) => this.after(below(path, name)));
      },
    };
  }

  upper({ name }: Volume): string {
    return `${this.folder}/${name}/upper`;
  }

  private before(path: string): Node | undefined {
    const volume = innermost(this.volumes, path);
    return volume && findNode(this.system, topNode(volume.lowers), relativeTo(volume.target, path));
  }

  /** The entry, and for a folder, the upper and lower folders that make it up. */
  private after(path: string): { node: Node; upper?: string; lower?: Node } | undefined {
    const volume = innermost(this.volumes, path);
    if (!volume) return undefined;
    const top = topNode(volume.lowers);
    let found: ReturnType<Snapshot["after"]> = { node: top, upper: this.upper(volume), lower: top };
    for (const name of relativeTo(volume.target, path).split("/").filter(Boolean)) {
      if (!found || name === "..") return undefined;
      const storedAt: string | undefined = found.upper && below(found.upper, name);
      const stats = storedAt ? statEntry(storedAt) : undefined;
      const lower: Node | undefined = childNode(this.system, found.lower, name);
      if (!storedAt || !stats) found = lower && { node: lower, lower };
      else if (isWhiteout(stats)) found = undefined;
      else {
        const node: Node = { path: below(found.node.path, name), storedAt, stats, folders: [] };
        const redirects = hasRedirects(volume, this.system.privileged);
        found = stats.isDirectory()
          ? {
              node,
              upper: storedAt,
              lower: continuedFolder(this.system, storedAt, { top, parent: found.lower, before: lower, redirects })
                .folder,
            }
          : { node };
      }
    }
    return found;
  }
}
