import { isWithin } from "@/lib/domain/common/paths";
import type { Refusal } from "@/lib/domain/report";
import { readMounts } from "@/lib/entries/mount-table";
import { below } from "@/lib/entries/paths";
import type { SandboxSpec } from "@/worker/channel/messages";
import { type Difference, isRenamed } from "@/worker/sandbox/layers/compare";
import type { Layout } from "@/worker/sandbox/view/layout";
import type { VolumeComparison } from "@/worker/sandbox/view/snapshot";

/** A path at which the command's view is not the machine's, or which no command may change. */
interface Fence {
  path: string;
  why: Refusal["why"];
  /** A change inside is left out of the commit, where otherwise it would stop the commit. */
  isDisposable?: boolean;
}

export interface Reach {
  /** What is left to commit. */
  compared: VolumeComparison;
  refusals: Refusal[];
  /** Changes that stay behind. */
  discarded: string[];
}

function fencesOf(layout: Layout, { seesMachine }: SandboxSpec): Fence[] {
  const fences = (why: Fence["why"], paths: string[], isDisposable = false): Fence[] =>
    paths.map((path) => ({ path, why, isDisposable }));
  const mounts = seesMachine ? readMounts().map(({ target }) => target) : [];
  return [
    ...fences("caper", layout.protectedPaths),
    ...fences("hidden", [...layout.hidden, ...layout.providedFolders()], true),
    ...fences("provided", layout.providedFiles()),
    ...fences("mount", [...layout.volumes.map(({ target }) => target), ...mounts]),
  ];
}

/** Sorts out the changes to a real folder that cannot or must not be made on the machine. */
export function limitReach(layout: Layout, spec: SandboxSpec, { volume, comparison }: VolumeComparison): Reach {
  const refusals: Refusal[] = [];
  const discarded: string[] = [];
  const fences = fencesOf(layout, spec).filter(({ path, why }) =>
    isWithin(volume.target, path) ? why === "caper" : isWithin(path, volume.target),
  );

  function keep(difference: Difference, near: Fence[]): Difference[] {
    const { before, continues, children } = difference;
    const path = below(volume.target, difference.path);
    const around = near.find((fence) => isWithin(path, fence.path));
    const inside = near.filter((fence) => isWithin(fence.path, path));
    if (!around && inside.length === 0) return [difference];
    // A folder that is moved or deleted takes along what the command could not see in it.
    const obstacle = around ?? (before && before !== continues ? inside[0] : undefined);
    if (!obstacle) return [{ ...difference, children: children.flatMap((child) => keep(child, inside)) }];
    if (around?.isDisposable && !isRenamed(difference)) discarded.push(path);
    else refusals.push({ path: obstacle.path, why: obstacle.why });
    return [];
  }

  const { top } = comparison;
  const whole = fences.find(({ path }) => isWithin(volume.target, path));
  if (whole) refusals.push({ path: whole.path, why: whole.why });
  const children = whole ? [] : top.children.flatMap((child) => keep(child, fences));
  return { compared: { volume, comparison: { ...comparison, top: { ...top, children } } }, refusals, discarded };
}
