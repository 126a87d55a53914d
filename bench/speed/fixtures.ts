import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { RuntimeName, TestCaper } from "@/tests/support/caper";
import { makeWorkspace } from "@/tests/support/workspace";

const FILES_PER_FOLDER = 100;

export interface Subject {
  runtime: RuntimeName;
  caper: TestCaper;
  /** Runs a command through the API, and throws unless it ends in this state. */
  submit(command: string, cwd: string, options?: { session?: string; state?: string }): Promise<void>;
}

function sourceFile(index: number): [path: string, content: string] {
  const path = `module${Math.floor(index / FILES_PER_FOLDER)}/file${index}.ts`;
  return [path, `export const value${index} = ${index};\n`.repeat(10)];
}

export function writeSourceFiles(folder: string, count: number): void {
  for (let index = 0; index < count; index++) {
    const [path, content] = sourceFile(index);
    if (index % FILES_PER_FOLDER === 0) mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

const repositories = new Map<number, string>();

/** A git repository that tracks this many source files, and a file `a`. */
export function repositoryOf(count: number): string {
  const known = repositories.get(count);
  if (known) return known;
  const { path, git } = makeWorkspace({ files: { a: "start\n" } });
  const files = Array.from({ length: count }, (_, index) => {
    const [name, content] = sourceFile(index);
    return `M 644 inline src/${name}\ndata ${content.length}\n${content}`;
  });
  const commit = "commit refs/heads/main\ncommitter Developer <developer@example.test> 0 +0000\ndata 8\nSources\n";
  // `git add` would take a quarter of an hour for the largest.
  const input = `${commit}from refs/heads/main^0\n${files.join("")}`;
  execFileSync("git", ["fast-import", "--quiet", "--depth=0"], { cwd: path, input });
  git("reset", "-q", "--hard");
  repositories.set(count, path);
  return path;
}
