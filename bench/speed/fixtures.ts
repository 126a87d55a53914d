import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Runtime, TestCaper } from "@/tests/support/caper";
import { makeWorkspace } from "@/tests/support/workspace";

const FILES_PER_FOLDER = 100;

export interface Subject {
  runtime: Runtime;
  caper: TestCaper;
  /** Runs a command through the API, and throws unless it ends in this state. */
  submit(command: string, cwd: string, options?: { session?: string; state?: string }): Promise<void>;
}

export function writeSourceFiles(folder: string, count: number): void {
  for (let index = 0; index < count; index++) {
    const parent = join(folder, `module${Math.floor(index / FILES_PER_FOLDER)}`);
    if (index % FILES_PER_FOLDER === 0) mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `file${index}.ts`), `export const value${index} = ${index};\n`.repeat(10));
  }
}

const repositories = new Map<number, string>();

/** A git repository that tracks this many source files, and a file `a`. */
export function repositoryOf(count: number): string {
  const known = repositories.get(count);
  if (known) return known;
  const { path, git } = makeWorkspace({ files: { a: "start\n" } });
  writeSourceFiles(join(path, "src"), count);
  // One pack instead of a file for each object.
  git("-c", "core.bigFileThreshold=1", "add", "-A");
  git("-c", "gc.auto=0", "commit", "-qm", "Add the sources");
  repositories.set(count, path);
  return path;
}
