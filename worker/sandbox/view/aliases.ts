import { existsSync, realpathSync } from "node:fs";
import { isWithin } from "@/lib/domain/common/paths";
import type { Mount } from "@/lib/entries/mount-table";
import { below, innermost, relativeTo } from "@/lib/entries/paths";

function throughOtherMounts(path: string, mounts: Mount[]): string[] {
  const own = innermost(mounts, path);
  if (!own) return [];
  const onDevice = below(own.root, relativeTo(own.target, path));
  return mounts.flatMap(({ device, root, target }) => {
    if (device !== own.device || target === own.target) return [];
    if (isWithin(onDevice, root)) return [below(target, relativeTo(root, onDevice))];
    return isWithin(root, onDevice) ? [target] : [];
  });
}

/** Every place where these paths show on the machine: with links resolved, and through bind mounts. */
export function allNamesOf(paths: string[], mounts: Mount[]): string[] {
  const real = paths.filter(existsSync).map((path) => realpathSync.native(path));
  return [...new Set([...real, ...real.flatMap((path) => throughOtherMounts(path, mounts)).filter(existsSync)])];
}
