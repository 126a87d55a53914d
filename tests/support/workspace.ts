import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempFolder } from "./cleanup";

export type Files = Record<string, string | Buffer>;

export interface Workspace {
  path: string;
  read(name: string): string;
  exists(name: string): boolean;
  write(files: Files): void;
  git(...args: string[]): string;
}

/** A file that starts with `#!` is made executable. */
export function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: content.indexOf("#!") === 0 ? 0o755 : 0o644 });
  }
}

/** A git repository in a temporary folder, with `files` committed and `untracked` not. */
export function makeWorkspace({
  files = { "README.md": "# Fixture\n" },
  untracked = {},
}: {
  files?: Files;
  untracked?: Files;
} = {}): Workspace {
  const path = join(tempFolder("workspace"), "project");
  mkdirSync(path);
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]): string => execFileSync("git", args, { cwd: path, env, encoding: "utf8" });
  git("init", "-q", "-b", "main");
  git("config", "user.name", "Developer");
  git("config", "user.email", "developer@example.test");
  writeFiles(path, files);
  git("add", "-A");
  git("commit", "-q", "--allow-empty", "-m", "Start");
  writeFiles(path, untracked);
  return {
    path,
    git,
    read: (name) => readFileSync(join(path, name), "utf8"),
    exists: (name) => existsSync(join(path, name)),
    write: (more) => writeFiles(path, more),
  };
}
