import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The checkout or installed package, found from this module whether it runs as source or inside a bundle. */
export function installRoot(): string {
  const start = dirname(fileURLToPath(import.meta.url));
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, "bin", "caper"))) return folder;
  }
  throw new Error(`Caper's installation is incomplete: no bin/caper above ${start}. Install it again.`);
}
