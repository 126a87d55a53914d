import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "@/lib/domain/common/errors";
import { onCleanUp } from "../support/cleanup";

export interface SmallDisk {
  /** Takes every free block. */
  fill(): void;
  free(): void;
}

/** Appends until the disk refuses even one byte. */
export function appendUntilFull(path: string): void {
  for (const size of [1024 * 1024, 1]) {
    try {
      for (;;) appendFileSync(path, Buffer.alloc(size, "\n"));
    } catch (error) {
      if (errorCode(error) !== "ENOSPC") throw error;
    }
  }
}

/** Mounts a tmpfs at `folder` until the file's tests end. Only root can. */
export function mountSmallDisk(folder: string, size: string): SmallDisk {
  mkdirSync(folder, { recursive: true });
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${size},mode=700`, "tmpfs", folder]);
  onCleanUp(() => execFileSync("umount", ["--lazy", folder]));
  const filler = join(folder, "filler");
  return { fill: () => appendUntilFull(filler), free: () => rmSync(filler) };
}
