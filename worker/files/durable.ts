import { open } from "node:fs/promises";
import { errorCode } from "./entries";
import { toBytes } from "./raw-path";

/** Flushes files and folders together, so that the file system can serve them with one journal write. */
export async function flushAll(paths: Iterable<string>): Promise<void> {
  await Promise.all(
    [...new Set(paths)].map(async (path) => {
      const handle = await open(toBytes(path), "r").catch((error: unknown) => {
        // A folder that has since been moved was flushed along with its new parent.
        if (errorCode(error) !== "ENOENT" && errorCode(error) !== "ENOTDIR") throw error;
      });
      await handle?.sync().finally(() => handle.close());
    }),
  );
}
