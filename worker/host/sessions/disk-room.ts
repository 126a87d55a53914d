import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const MIB = 1024 * 1024;
/** Enough to run a command that deletes something, and to record it. */
const RESERVE_BYTES = 8 * MIB;
const ROOMY_BYTES = 64 * MIB;

/** A command needs room for its layer even to delete a file, so some is kept for when the disk has filled up. */
export class DiskRoom {
  private readonly reserve: string;

  constructor(private readonly home: string) {
    this.reserve = join(home, "worker", "reserve");
  }

  keepReserve(): void {
    if (!existsSync(this.reserve) && this.freeBytes() >= ROOMY_BYTES)
      writeFileSync(this.reserve, Buffer.alloc(RESERVE_BYTES));
  }

  releaseReserveIfFull(): void {
    if (this.freeBytes() < MIB) rmSync(this.reserve, { force: true });
  }

  /** What undo keeps of a deleted file still takes its room, which on a full disk was the point of deleting it. */
  hasRoomToKeep(bytes: number): boolean {
    const free = this.freeBytes();
    return bytes < MIB || (bytes < free && free >= ROOMY_BYTES);
  }

  private freeBytes(): number {
    const { blocks, bavail, bsize } = statfsSync(this.home);
    // A file system that keeps no count gives a total of zero.
    return blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY;
  }
}
