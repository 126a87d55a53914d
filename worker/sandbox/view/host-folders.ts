import { isWithin, parentOf } from "@/lib/domain/common/paths";
import { listNames, statEntry } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import { type Mount, readMounts } from "@/lib/entries/mount-table";
import { below } from "@/lib/entries/paths";

/** Each command gets its own of these, or an empty one. */
export const SPECIAL_FOLDERS = ["/proc", "/sys", "/dev", "/run"];
const STORAGE_TYPES = /^(ext[234]|xfs|btrfs|bcachefs|zfs|f2fs|tmpfs|squashfs|erofs|nfs4?|9p|virtiofs)$/;

export interface HostFolder {
  target: string;
  writable: boolean;
  /** It has mounts below it, so it is rebuilt entry by entry. */
  rebuilt: boolean;
}

function isShown(path: string, excluded: string[]): boolean {
  return ![...SPECIAL_FOLDERS, ...excluded].some((folder) => isWithin(path, folder));
}

function inspect(path: string): EntryStats | undefined {
  try {
    return statEntry(path);
  } catch {
    return undefined;
  }
}

function isOwn(path: string): boolean {
  return inspect(path)?.uid === process.getuid?.();
}

/** The outermost of the user's own folders above the workspace, unless one of `covered` holds it directly. */
export function ownFolderAbove(workspace: string, covered: string[]): string[] {
  let folder = workspace;
  while (parentOf(folder) !== "/" && isOwn(parentOf(folder))) folder = parentOf(folder);
  return folder === workspace || covered.includes(parentOf(folder)) ? [] : [folder];
}

/** An overlay does not reach into the mounts below its lower layer, so each file system gets its own. */
export function hostFoldersAsRoot(excluded: string[]): HostFolder[] {
  const isStorage = ({ target, type }: Mount): boolean =>
    target === "/" || (STORAGE_TYPES.test(type) && isShown(target, excluded) && !!inspect(target)?.isDirectory());
  return readMounts()
    .filter(isStorage)
    .map(({ target, readOnly }) => ({ target, writable: target === "/" || !readOnly, rebuilt: false }));
}

export function listReadable(folder: string): string[] {
  try {
    return listNames(folder).filter((name) => inspect(below(folder, name)));
  } catch {
    return [];
  }
}

/**
 * Without root, a folder with a mount below it cannot be a lower layer, and a read-only bind would leave its sockets
 * open. So such a folder is rebuilt, and its subfolders get overlays of their own.
 */
export function hostFoldersAsUser(excluded: string[], writable: string[], state: string): HostFolder[] {
  // The kernel objects only to the mounts that were there before the supervisor's namespace.
  const mounts = readMounts().filter(({ target }) => isShown(target, [state]));

  function cover(target: string): HostFolder[] {
    if (!isShown(target, excluded) || !inspect(target)?.isDirectory()) return [];
    const mount = mounts.find((candidate) => candidate.target === target);
    if (mount && target !== "/" && !STORAGE_TYPES.test(mount.type)) return [];
    const rebuilt = target === "/" || mounts.some((inner) => inner.target !== target && isWithin(inner.target, target));
    const folder = {
      target,
      writable: writable.includes(target) || (target !== "/" && isOwn(target) && !mount?.readOnly),
      rebuilt,
    };
    return [folder, ...(rebuilt ? listReadable(target).flatMap((name) => cover(below(target, name))) : [])];
  }

  // A write copies up every folder between the overlay's top and the file, and only one's own can be copied.
  const folders = [...cover("/"), ...writable.flatMap(cover)];
  return [...new Map(folders.map((folder) => [folder.target, folder])).values()];
}
