import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { chownSync, closeSync, existsSync, mkdirSync, openSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { openLog } from "../files";
import { findProgram, isRoot, tiedToThisProcess } from "../processes";
import type { SystemPackage } from "../system-packages";

const NOBODY = 65_534;

/** Where Debian, Red Hat and Homebrew keep each major version, as [parent folder, name prefix]. */
const VERSIONED_FOLDERS = [
  ["/usr/lib/postgresql", ""],
  ["/usr", "pgsql-"],
  ["/opt/homebrew/opt", "postgresql@"],
  ["/usr/local/opt", "postgresql@"],
] as const;

/** The folder of PostgreSQL's server programs: of this major version if it is installed, else of the newest. */
function postgresPrograms(major?: string): string | undefined {
  const versions = VERSIONED_FOLDERS.flatMap(([parent, prefix]) =>
    (existsSync(parent) ? readdirSync(parent) : [])
      .filter((name) => name.startsWith(prefix) && existsSync(join(parent, name, "bin/initdb")))
      .map((name) => ({ major: name.slice(prefix.length), folder: join(parent, name, "bin") })),
  ).sort((a, b) => Number(b.major) - Number(a.major));
  const folder = (versions.find((version) => version.major === major) ?? versions[0])?.folder;
  const onPath = findProgram("initdb");
  return folder ?? (onPath && dirname(realpathSync(onPath)));
}

export const POSTGRESQL: SystemPackage = {
  name: "PostgreSQL",
  apt: ["postgresql"],
  elsewhere: "Install its server with your package manager (`brew install postgresql@17`), or set DATABASE_URL.",
  isPresent: () => postgresPrograms() !== undefined,
};

/** PostgreSQL refuses to run as root, so root runs it as another user. */
function account(): { uid: number; gid: number } | undefined {
  if (!isRoot()) return undefined;
  const id = (flag: string): number => Number(spawnSync("id", [flag, "postgres"]).stdout) || NOBODY;
  return { uid: id("-u"), gid: id("-g") };
}

export function giveToPostgres(path: string): void {
  const owner = account();
  if (owner) chownSync(path, owner.uid, owner.gid);
}

export interface Launch {
  folder: string;
  program: string;
  major?: string;
  /** Given the path by which the program can reach `folder`. */
  args(folder: string): string[];
  log: string;
}

export function launch({ folder, program, major, args, log }: Launch): ChildProcess {
  const programs = postgresPrograms(major);
  if (!programs) throw new Error(`PostgreSQL is not installed. ${POSTGRESQL.elsewhere}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  giveToPostgres(folder);
  const owner = account();
  // The other user may not pass through a parent such as /root, but an inherited descriptor leads straight in.
  const reachable = owner && process.platform === "linux" ? "/proc/self/fd/3" : folder;
  const [output, handle] = [openLog(log), openSync(folder, "r")];
  try {
    return spawn(...tiedToThisProcess(join(programs, program), args(reachable), "INT"), {
      ...owner,
      cwd: "/",
      env: { PATH: process.env.PATH, LC_ALL: "C", NODE_ENV: "production" },
      stdio: ["ignore", output, output, handle],
      // Out of the terminal's process group, so that Ctrl-C stops the database last.
      detached: true,
    });
  } finally {
    closeSync(output);
    closeSync(handle);
  }
}
