import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { installRoot } from "@/lib/machine/install-root";

export function inRoot(...parts: string[]): string {
  return join(installRoot(), ...parts);
}

function* filesUnder(path: string): Generator<string> {
  const entry = statSync(inRoot(path), { throwIfNoEntry: false });
  if (entry?.isFile()) yield path;
  if (!entry?.isDirectory() || path === "lib/generated") return;
  for (const name of readdirSync(inRoot(path)).sort()) yield* filesUnder(`${path}/${name}`);
}

/** A hash of the names and contents of the files under these paths, the same in every clone. */
export function hashInputs(paths: readonly string[]): string {
  const hash = createHash("sha256");
  for (const path of paths) {
    for (const file of filesUnder(path)) hash.update(`\0${file}\0`).update(readFileSync(inRoot(file)));
  }
  return hash.digest("hex").slice(0, 24);
}
