import { accessSync, constants, realpathSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { caperHome } from "./home";

const MIB = 1024 * 1024;
/** Below this, even a small command's files may not fit. */
const FULL_BYTES = MIB;
/** PostgreSQL stops for want of one 16 MiB log segment, and gives back what it had written of it. */
const LOW_BYTES = 32 * MIB;
const FEW_INODES = 16;

export interface Shortage {
  /** Otherwise it is only low enough to explain a failure. */
  isFull: boolean;
  /** Names the disk and the remedy. */
  message: string;
}

function mountPointOf(path: string): string {
  const parent = dirname(path);
  return parent === path || statSync(parent).dev !== statSync(path).dev ? path : mountPointOf(parent);
}

/** What the disk of CAPER_HOME lacks, if anything. It writes nothing, and costs one system call while all is well. */
export function homeShortage(home: string = caperHome()): Shortage | undefined {
  try {
    const { blocks, bavail, bsize, files, ffree } = statfsSync(home);
    // A file system that keeps no count gives a total of zero.
    const freeBytes = blocks > 0 ? bavail * bsize : Infinity;
    const lacksInodes = files > 0 && ffree < FEW_INODES;
    if (freeBytes >= LOW_BYTES && !lacksInodes) return undefined;
    // A read-only one has no free space either, and needs none.
    accessSync(home, constants.W_OK);
    const isFull = lacksInodes || freeBytes < FULL_BYTES;
    const disk = `The disk at ${mountPointOf(realpathSync(home))}, which holds CAPER_HOME (${home}),`;
    const left = lacksInodes ? "it has no inodes left" : `${Math.floor(freeBytes / MIB)} MiB free`;
    return { isFull, message: `${disk} is ${isFull ? "full" : "nearly full"}: ${left}. Free some space on it.` };
  } catch {
    // A server with an outside database may have no such folder.
    return undefined;
  }
}

/** A failure's message, followed by the disk's trouble if it has any. */
export function withShortage(message: string): string {
  const shortage = homeShortage();
  return shortage ? `${message}${/[.!?]$/.test(message) ? "" : "."} ${shortage.message}` : message;
}
