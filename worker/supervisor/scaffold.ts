import {
  chmodSync,
  constants,
  copyFileSync,
  lchownSync,
  mkdirSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { errorCode } from "@/lib/domain/common/errors";
import { linkTarget, statEntry } from "@/worker/files/entries";
import type { EntryStats } from "@/worker/files/entry-stats";
import { below, relativeParent } from "@/worker/files/paths";
import { toBytes } from "@/worker/files/raw-path";
import type { System } from "@/worker/layers/system";
import { listReadable, SPECIAL_FOLDERS } from "./host-folders";

const ENTER = 0o011;
const MAX_COPIED_BYTES = 1024 * 1024;

export interface Owner {
  uid: number;
  gid: number;
}

function setOwnerAndMode(path: string, { uid, gid }: Owner, mode: number): void {
  try {
    lchownSync(toBytes(path), uid, gid);
  } catch (error) {
    // Without root, other users have no id here.
    if (errorCode(error) !== "EINVAL" && errorCode(error) !== "EPERM") throw error;
  }
  chmodSync(toBytes(path), mode);
}

export function ownerOf(stats: EntryStats | undefined): Owner {
  return { uid: stats?.uid ?? 0, gid: stats?.gid ?? 0 };
}

export function makeFolderLike(path: string, model: EntryStats | undefined, extraMode = 0): void {
  mkdirSync(toBytes(path));
  setOwnerAndMode(path, ownerOf(model), (model?.permissions ?? 0o755) | extraMode);
}

/** A small layer in memory, just above a folder of the host or image: mount points, Caper's own files, and what is hidden. */
export class Scaffold {
  constructor(
    private readonly system: System,
    readonly top: string,
    private readonly source: string,
  ) {
    makeFolderLike(top, statEntry(`${source}/`));
  }

  /** With `enterable`, anyone may pass through the folders on the way. */
  addFolder(path: string, enterable = false): void {
    if (path === "") return;
    this.addFolder(relativeParent(path), enterable);
    const present = statEntry(below(this.top, path));
    const original = statEntry(below(this.source, path));
    if (!present)
      makeFolderLike(below(this.top, path), original?.isDirectory() ? original : undefined, enterable ? ENTER : 0);
    else if (enterable) chmodSync(toBytes(below(this.top, path)), present.permissions | ENTER);
  }

  addOwnedFolder(path: string, owner: Owner): void {
    const isNew = !statEntry(below(this.top, path));
    this.addFolder(path);
    if (isNew) setOwnerAndMode(below(this.top, path), owner, 0o755);
  }

  addFile(path: string, content: Buffer | string, mode: number, owner: Owner): void {
    this.addFolder(relativeParent(path));
    this.clear(path);
    writeFileSync(below(this.top, path), content);
    setOwnerAndMode(below(this.top, path), owner, mode);
  }

  hide(path: string): void {
    if (!statEntry(below(this.source, path))) return;
    this.addFolder(relativeParent(path));
    this.clear(path);
    this.system.call("mknod", below(this.top, path), constants.S_IFCHR);
  }

  addEmptyFolder(path: string): void {
    this.addFolder(path);
    this.system.makeOpaque(below(this.top, path));
  }

  /** Stands in for the source's own entries: its links, its small files, and a mount point for each folder. */
  rebuild(): void {
    for (const name of new Set([
      ...listReadable(this.source),
      ...(this.source === "/" ? SPECIAL_FOLDERS.map((path) => path.slice(1)) : []),
    ])) {
      const [original, copy] = [below(this.source, name), toBytes(below(this.top, name))];
      const stats = statEntry(original);
      if (!stats || stats.isDirectory()) this.addFolder(name);
      else if (stats.isSymbolicLink()) symlinkSync(toBytes(linkTarget(original)), copy);
      else if (stats.isFile() && stats.size <= MAX_COPIED_BYTES) {
        try {
          copyFileSync(toBytes(original), copy);
          const modified = new Date(Number(stats.mtimeNs / 1_000_000n));
          utimesSync(copy, modified, modified);
        } catch (error) {
          if (errorCode(error) !== "EACCES" && errorCode(error) !== "ENOENT") throw error;
        }
      }
    }
  }

  private clear(path: string): void {
    if (statEntry(below(this.top, path))) this.system.removeTrees(below(this.top, path));
  }
}
