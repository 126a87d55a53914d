import { closeSync, constants, fsync, openSync } from "node:fs";
import { promisify } from "node:util";
import { isAbsence } from "./entries";
import { toBytes } from "./raw-path";

const flushDescriptor = promisify(fsync);

async function flush(path: string): Promise<void> {
  let descriptor: number;
  try {
    descriptor = openSync(toBytes(path), constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    // A folder that has since been moved was flushed along with its new parent.
    if (isAbsence(error)) return;
    throw error;
  }
  await flushDescriptor(descriptor).finally(() => closeSync(descriptor));
}

/** Flushes files and folders together, so that the file system can serve them with one journal write. */
export async function flushAll(paths: Iterable<string>): Promise<void> {
  await Promise.all([...new Set(paths)].map(flush));
}
