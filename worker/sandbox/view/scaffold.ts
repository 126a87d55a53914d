import { chmodSync, constants, copyFileSync, lchownSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { errorCode } from "@/lib/domain/common/errors";
import { linkTarget, statEntry } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import { below, relativeParent } from "@/lib/entries/paths";
import { toBytes } from "@/lib/entries/raw-path";
import type { System } from "@/worker/sandbox/layers/system";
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

/** A folder's entries show through, so only its own attributes count. */
function versionOf(path: string): string {
  const stats = statEntry(path);
  return stats ? `${stats.mode}:${stats.uid}:${stats.gid}:${stats.isDirectory() ? "" : stats.ctimeNs}` : "";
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
  readonly providedFiles: string[] = [];
  readonly providedFolders: string[] = [];
  /** How to tell that what was copied from the source is still so. */
  private readonly checks: (() => boolean)[] = [];

  constructor(
    private readonly system: System,
    readonly top: string,
    private readonly source: string,
  ) {
    makeFolderLike(top, statEntry(`${source}/`));
    this.watch(() => versionOf(`${source}/`));
  }

  isCurrent(): boolean {
    return this.checks.every((check) => check());
  }

  /** Notes that the scaffold depends on this entry of the source. */
  dependOn(path: string): void {
    this.watch(() => versionOf(below(this.source, path)));
  }

  /** With `enterable`, anyone may pass through the folders on the way. */
  addFolder(path: string, enterable = false): void {
    if (path === "") return;
    this.addFolder(relativeParent(path), enterable);
    const present = statEntry(below(this.top, path));
    if (present) {
      if (enterable) chmodSync(toBytes(below(this.top, path)), present.permissions | ENTER);
      return;
    }
    this.dependOn(path);
    const original = statEntry(below(this.source, path));
    if (!original?.isDirectory()) this.providedFolders.push(path);
    makeFolderLike(below(this.top, path), original?.isDirectory() ? original : undefined, enterable ? ENTER : 0);
  }

  addOwnedFolder(path: string, owner: Owner): void {
    const isNew = !statEntry(below(this.top, path));
    this.addFolder(path);
    if (isNew) setOwnerAndMode(below(this.top, path), owner, 0o755);
  }

  addFile(path: string, content: Buffer | string, mode: number, owner: Owner): void {
    this.addFolder(relativeParent(path));
    this.clear(path);
    this.providedFiles.push(path);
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
    this.providedFolders.push(path);
    this.system.makeOpaque(below(this.top, path));
  }

  /**
   * Stands in for the source's own entries: its links, its small files, and a mount point for each folder and each
   * large file. Returns the large files' names.
   */
  rebuild(isHidden: (name: string) => boolean): string[] {
    this.watch(() => listReadable(this.source).join("/"));
    const special = this.source === "/" ? SPECIAL_FOLDERS.map((path) => path.slice(1)) : [];
    const large: string[] = [];
    for (const name of new Set([...listReadable(this.source), ...special])) {
      const [original, copy] = [below(this.source, name), toBytes(below(this.top, name))];
      const stats = isHidden(name) ? undefined : statEntry(original);
      if (stats?.isDirectory() || special.includes(name)) this.addFolder(name);
      if (!stats || stats.isDirectory()) continue;
      this.dependOn(name);
      if (stats.isSymbolicLink()) symlinkSync(toBytes(linkTarget(original)), copy);
      else if (stats.isFile() && stats.size <= MAX_COPIED_BYTES) this.copyFile(name, stats);
      else if (stats.isFile()) {
        writeFileSync(copy, "");
        large.push(name);
      }
    }
    return large;
  }

  private copyFile(name: string, { mtimeNs }: EntryStats): void {
    try {
      copyFileSync(toBytes(below(this.source, name)), toBytes(below(this.top, name)));
    } catch (error) {
      if (errorCode(error) === "EACCES" || errorCode(error) === "ENOENT") return;
      throw error;
    }
    const copy = this.system.open([this.top, name], constants.O_RDONLY);
    this.system.call("set-time", copy.descriptor, mtimeNs);
    copy.close();
  }

  private watch(read: () => string): void {
    const first = read();
    this.checks.push(() => read() === first);
  }

  private clear(path: string): void {
    if (statEntry(below(this.top, path))) this.system.removeTrees(below(this.top, path));
  }
}
