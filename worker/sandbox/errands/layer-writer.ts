import {
  closeSync,
  constants,
  lchownSync,
  lstatSync,
  mkdirSync,
  openSync,
  type Stats,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { getSystemErrorMap } from "node:util";
import { baseName, parentOf } from "@/lib/domain/common/paths";
import { isAbsence } from "@/lib/entries/entries";
import type { Handle } from "@/worker/sandbox/layers/system";
import type { Sandbox } from "@/worker/sandbox/sandbox";

const { O_RDONLY, O_DIRECTORY, O_WRONLY, O_CREAT, O_TRUNC, O_NOFOLLOW, O_NONBLOCK } = constants;
const [WRITABLE, SET_GROUP, STICKY] = [0o2, 0o2000, 0o1000];

function write(place: string, content: Buffer): void {
  const file = openSync(place, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK);
  try {
    writeFileSync(file, content);
  } finally {
    closeSync(file);
  }
}

function causeOf(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}

/**
 * Changes files in a cell's view, which is quicker than starting a program to. The supervisor may have more rights than
 * the workspace's owner, and a link would lead it out of the view. So it follows none, and does only what the owner may.
 */
export class LayerWriter {
  constructor(
    private readonly sandbox: Sandbox,
    private readonly root: string,
  ) {}

  /** No content deletes the file. */
  change(path: string, content: Buffer | undefined): void {
    try {
      this.inFolderOf(path, content !== undefined, (place, folder) => {
        const found = lstatSync(place, { throwIfNoEntry: false });
        this.requireWritable(content && found ? found : folder);
        if (content) {
          write(place, content);
          if (!found) this.handOver(place, folder);
        } else if (found && folder.mode & STICKY && !this.isOwners(found) && !this.isOwners(folder)) {
          throw new Error("operation not permitted");
        } else unlinkSync(place);
      });
    } catch (error) {
      throw new Error(`${path}: ${causeOf(error)}`);
    }
  }

  private inFolderOf(path: string, makesFolders: boolean, use: (place: string, folder: Stats) => void): void {
    const handle = this.openFolder(parentOf(path), makesFolders);
    try {
      this.sandbox.system.withDescriptor(handle, O_RDONLY | O_DIRECTORY, (folder) =>
        use(`/proc/self/fd/${folder}/${baseName(path)}`, statSync(`/proc/self/fd/${folder}`)),
      );
    } finally {
      handle.close();
    }
  }

  private openFolder(path: string, makesFolders: boolean): Handle {
    try {
      return this.sandbox.system.open([this.root, path.slice(1)], O_RDONLY | O_DIRECTORY);
    } catch (error) {
      if (!isAbsence(error)) throw error;
      if (!makesFolders || path === "/") throw new Error("no such file or directory");
    }
    this.inFolderOf(path, true, (place, folder) => {
      this.requireWritable(folder);
      mkdirSync(place);
      this.handOver(place, folder);
    });
    return this.openFolder(path, false);
  }

  private isOwners({ uid }: Stats): boolean {
    return [0, uid].includes(this.sandbox.owner.uid);
  }

  private requireWritable(stats: Stats): void {
    const { owner, spec } = this.sandbox;
    const shift = stats.uid === owner.uid ? 6 : [owner.gid, ...spec.user.groups].includes(stats.gid) ? 3 : 0;
    if (owner.uid !== 0 && !((stats.mode >> shift) & WRITABLE)) throw new Error("permission denied");
  }

  private handOver(place: string, folder: Stats): void {
    const { uid, gid } = this.sandbox.owner;
    if (uid !== process.getuid?.()) lchownSync(place, uid, folder.mode & SET_GROUP ? -1 : gid);
  }
}
