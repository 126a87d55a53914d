import { groupBy } from "@/lib/domain/common/lists";
import { isWithin } from "@/lib/domain/common/paths";
import type { Refusal } from "@/lib/domain/report";
import { below, innermost, relativeTo } from "@/lib/entries/paths";
import { describeNode } from "@/worker/sandbox/layers/changes";
import { changesMoreThanTime, type KeptFiles } from "@/worker/sandbox/layers/kept-files";
import type { ObservedChange } from "@/worker/sandbox/report/observation";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import type { Layout } from "@/worker/sandbox/view/layout";
import { isReal, type Volume } from "@/worker/sandbox/view/volumes";
import { findNames } from "./hard-links";

/** The layers that Caper keeps for undo, where a deleted name of a file lives on. */
const UNDO_SLOT = /\/state\/commands\/[\w-]+\/\w+\/slots\//;

export interface OtherNames {
  changes: ObservedChange[];
  refusals: Refusal[];
  /** The other names, under which the command itself still saw the earlier content. */
  stale: string[];
}

/** A change in place shows under every name of a file, so each is reported as changed. */
export function addOtherNames(
  { system, spec }: Sandbox,
  layout: Layout,
  changes: ObservedChange[],
  keptByVolume: { volume: Volume; kept: KeptFiles }[],
  isTouched: (path: string) => boolean,
): OtherNames {
  const linked = keptByVolume.flatMap(({ volume, kept }) =>
    kept.changed
      .filter((file) => file.origin.stats.nlink > 1 && changesMoreThanTime(file))
      .map((file) => ({ volume, file, storedAt: file.origin.storedAt, stats: file.origin.stats })),
  );
  const result: OtherNames = { changes, refusals: [], stale: [] };
  if (linked.length === 0) return result;

  const volumes = layout.volumes.filter(isReal);
  const sources = volumes.map((volume) => ({ target: volume.source, volume }));
  const workspaces = volumes.flatMap(({ kind, source }) => (kind === "workspace" ? [source] : []));
  const names = findNames(system, linked, [...workspaces, ...(spec.seesMachine ? layout.protectedPaths : [])]);
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const keptNames = groupBy(
    keptByVolume.flatMap(({ volume, kept }) =>
      [...kept.byName].map(([name, { origin, copy }]) => ({
        path: below(volume.target, name.path),
        inode: `${origin.stats.dev}:${origin.stats.ino}`,
        copy: copy.stats.ino,
      })),
    ),
    ({ inode }) => inode,
  );
  for (const entry of linked) {
    const { volume, file } = entry;
    // Of the names that show the change, the one that the command wrote is the one that the observer saw.
    const links = keptNames.get(`${entry.stats.dev}:${entry.stats.ino}`) ?? [];
    const written = links.filter(({ copy }) => copy === file.copy.stats.ino).map((link) => link.path);
    const path = written.find(isTouched) ?? below(volume.target, file.copy.path);
    const found = [...(names.get(entry) ?? [])];
    const own = byPath.get(path);
    if (own && found.length < entry.stats.nlink) own.unseenLinks = entry.stats.nlink - found.length;
    const effect = { after: describeNode(file.copy), sameContent: file.sameContent, sameFileAs: path };

    for (const storedAt of found.filter((name) => name !== entry.storedAt && !UNDO_SLOT.test(name))) {
      const holder = innermost(sources, storedAt)?.volume;
      const name = holder ? below(holder.target, relativeTo(holder.source, storedAt)) : storedAt;
      const fence = layout.protectedPaths.find((folder) => isWithin(name, folder));
      if (fence) result.refusals.push({ path: fence, why: "caper" });
      if (byPath.has(name)) continue;
      result.stale.push(name);
      const area = holder?.kind === "workspace" ? "workspace" : "outside";
      byPath.set(name, { ...effect, path: name, area, before: describeNode(file.origin), process: own?.process });
    }
    // Names that the command moved, linked or touched are changes already, but with the content that it saw there.
    for (const link of links) {
      const change = byPath.get(link.path);
      if (change && change !== own) Object.assign(change, effect, { process: own?.process });
    }
  }
  return { ...result, changes: [...byPath.values()] };
}
