import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { errorCode } from "@/lib/domain/common/errors";
import { isWithin } from "@/lib/domain/common/paths";
import { listOf } from "@/lib/domain/common/wording";
import { readContent, statEntry } from "@/lib/entries/entries";
import { readMounts } from "@/lib/entries/mount-table";
import type { WorkerConfig } from "./config";
import { hiddenPaths } from "./private-paths";

const SYSTEM_FOLDERS = [
  "/proc",
  "/sys",
  "/dev",
  "/etc",
  "/boot",
  "/bin",
  "/sbin",
  "/lib",
  "/usr/bin",
  "/usr/sbin",
  "/usr/lib",
];
const SHARED_FOLDERS = ["/usr", "/usr/local", "/var", "/var/lib", "/var/tmp", "/run", "/home", "/tmp"];
const MAX_POINTER_BYTES = 64n * 1024n;

const FOLDER_PROBLEMS: Record<string, string> = {
  EACCES: "cannot be read by the worker's user",
  ENAMETOOLONG: "has a path that is too long",
  ELOOP: "leads through a loop of links",
};

/** The folder cannot be served, and nothing has run. */
export class Refusal extends Error {}

export interface Workspace {
  path: string;
  /** Changes when the folder is replaced by another of the same name. */
  identity: string;
  /** For a linked worktree or a submodule. */
  git?: { directory: string; common: string };
  /** Every folder that a commit may change: the workspace, what is mounted inside it, and its git folder. */
  folders: string[];
}

export function identityOf(path: string): string | undefined {
  const stats = statEntry(path);
  return stats?.isDirectory() && realpathSync.native(path) === path ? `${stats.ino}` : undefined;
}

function real(path: string): string | undefined {
  return existsSync(path) ? realpathSync.native(path) : undefined;
}

function readSmall(path: string): string {
  const stats = statEntry(path);
  return stats?.isFile() && stats.size < MAX_POINTER_BYTES ? readContent(path).toString() : "";
}

/**
 * A `.git` file names a git folder elsewhere, and the agent can edit that file. So the folder counts only if it names
 * this workspace in return, as a linked worktree's and a submodule's do.
 */
function findGitFolder(workspace: string): Workspace["git"] {
  const marker = join(workspace, ".git");
  const named = /^gitdir: (.+)$/m.exec(readSmall(marker))?.[1];
  const directory = named && real(resolve(workspace, named));
  if (!directory) return undefined;
  const pointsAt = (pointer: string | undefined): string | undefined =>
    pointer && real(resolve(directory, pointer.trim()));
  if (basename(dirname(directory)) === "worktrees" && pointsAt(readSmall(join(directory, "gitdir"))) === marker) {
    const common = dirname(dirname(directory));
    return existsSync(join(common, "objects")) ? { directory, common } : undefined;
  }
  const worktree = /^\s*worktree = "?(.+?)"?$/m.exec(readSmall(join(directory, "config")))?.[1];
  return pointsAt(worktree) === workspace ? { directory, common: directory } : undefined;
}

function whyForbidden(path: string, config: WorkerConfig, caperHome: string): string | undefined {
  const home = real(homedir()) ?? homedir();
  if (path === "/") return "it is the root of the file system";
  if (isWithin(home, path)) return path === home ? "it is the home folder itself" : "it holds the home folder";
  if (isWithin(path, caperHome)) return "it is Caper's own state (CAPER_HOME)";
  if (isWithin(caperHome, path)) return "it holds Caper's own state (CAPER_HOME)";
  const overlaps = (hidden: string): boolean =>
    [hidden, real(hidden) ?? hidden].some((place) => isWithin(path, place) || isWithin(place, path));
  const isUnder = (root: string): boolean => isWithin(path, real(root) ?? root);
  const { hide = [], roots = [] } = config.floors ?? {};
  if (hide.some(overlaps)) return "it overlaps a path that your team's admins have hidden";
  if (roots.length > 0 && !roots.some(isUnder)) return `your team's admins allow only folders under ${listOf(roots)}`;
  if (config.hide.some(overlaps)) return 'it overlaps "hide" in worker.json';
  if (hiddenPaths(config, home).some((hidden) => isWithin(path, hidden)))
    return 'it is a browser profile, keyring, password store or mail folder, and "show" in worker.json does not name it';
  const isShared = [...SHARED_FOLDERS, real(tmpdir())].includes(path);
  if (isShared || SYSTEM_FOLDERS.some((folder) => isWithin(path, folder))) return "it is a system folder";
  if (config.roots && !config.roots.some(isUnder)) {
    return 'it is not under any of the "roots" in worker.json';
  }
  // Settings and keys in the home folder act outside any sandbox, so they are served only on request.
  if (
    !config.roots &&
    /^\.(ssh|gnupg|aws|kube|docker)(\/|$)/.test(isWithin(path, home) ? path.slice(home.length + 1) : "")
  ) {
    return "it holds credentials";
  }
  const user = process.getuid?.() ?? 0;
  return user !== 0 && statSync(path).uid !== user ? "the worker's user does not own it" : undefined;
}

export function resolveFolder(cwd: string): string {
  try {
    const path = realpathSync.native(cwd);
    if (statSync(path).isDirectory()) return path;
  } catch (error) {
    const problem = FOLDER_PROBLEMS[errorCode(error) ?? ""] ?? "does not exist on the worker's machine";
    throw new Refusal(`The folder ${cwd} ${problem}. Run the command from a project's folder.`);
  }
  throw new Refusal(`${cwd} is not a folder. Run the command from a project's folder.`);
}

/** The git top level, else the folder itself. A repository that cannot be served, such as a home folder's, is passed over. */
export function resolveWorkspace(cwd: string, config: WorkerConfig, caperHome: string): Workspace {
  let top = cwd;
  while (top !== "/" && !statEntry(join(top, ".git"))) top = dirname(top);
  const path = whyForbidden(top, config, caperHome) ? cwd : top;
  const cause = whyForbidden(path, config, caperHome);
  if (cause)
    throw new Refusal(`The folder ${path} cannot be a workspace: ${cause}. Run the command from a project's folder.`);

  const found = findGitFolder(path);
  const isOutside = found !== undefined && !isWithin(found.common, path);
  const git = isOutside && whyForbidden(found.common, config, caperHome) ? undefined : found;
  const mounted = readMounts()
    .map(({ target }) => target)
    .filter((target) => target !== path && isWithin(target, path) && statEntry(target)?.isDirectory());
  return {
    path,
    identity: identityOf(path) ?? "",
    git,
    folders: [path, ...mounted, ...(git && isOutside ? [git.common] : [])],
  };
}
