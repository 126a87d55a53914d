import { statEntry } from "@/lib/entries/entries";
import { below, relativeParent, relativeTo } from "@/lib/entries/paths";
import { type FolderPlan, type Guard, isMove, stepsOf } from "./plan";

/** What git changes only while it holds a lock file of the same name. */
const LOCKED = /^(?:index|[A-Z_]*HEAD|config(?:\.worktree)?|packed-refs|shallow|reftable\/tables\.list|refs\/.+)$/;
const OBJECT = /^objects\/(?:[0-9a-f]{2}(?:\/|$)|pack\/)/;
/** Where git looks to see whether an object is still needed. */
const REFERRERS = ["refs", "reftable", "packed-refs", "HEAD", "logs", "worktrees"];

/** Gives the git folder that a path is in, bare or not, and its name there. */
function gitFolderFinder(root: string): (path: string) => [folder: string, name: string] | undefined {
  const found = new Map<string, string | undefined>();
  const has = (folder: string, name: string): boolean => statEntry(below(root, below(folder, name))) !== undefined;
  function holding(folder: string): string | undefined {
    if (!found.has(folder)) {
      const isGit = has(folder, "HEAD") && (has(folder, "objects") || has(folder, "commondir"));
      found.set(folder, isGit ? folder : folder === "" ? undefined : holding(relativeParent(folder)));
    }
    return found.get(folder);
  }
  return (path) => {
    const folder = holding(relativeParent(path));
    return folder === undefined ? undefined : [folder, folder === "" ? path : relativeTo(folder, path)];
  };
}

/**
 * git's files depend on each other, so a commit can break a repository without touching a file that someone else has
 * changed. `read` gives the paths that the command read, relative to the root.
 */
export function addGitGuards(plan: FolderPlan, root: string, read: () => string[]): void {
  const find = gitFolderFinder(root);
  const steps = stepsOf(plan);
  const paths = new Set(steps.map(({ path }) => path));
  const locks = new Set<string>();
  const [losesObjects, gainsObjects, movesRefs] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const step of steps) {
    const [folder, name = ""] = (step.kind !== "attributes" && find(step.path)) || [];
    if (folder === undefined || name.endsWith(".lock")) continue;
    if (LOCKED.test(name) && !paths.has(`${step.path}.lock`)) locks.add(`${step.path}.lock`);
    if (/^ref(?:s|table)\//.test(name)) movesRefs.add(folder);
    if (OBJECT.test(name) && isMove(step) && step.kind !== "swap") {
      (step.kind === "out" ? losesObjects : gainsObjects).add(folder);
    }
  }

  const unwritten = (folders: Set<string>, names: string[]): Guard[] =>
    [...folders].flatMap((folder) => names.map((name): Guard => [below(folder, name), "unwritten"]));
  plan.guards.commit.push(
    ...unwritten(losesObjects, [...REFERRERS, "index"]),
    ...unwritten(movesRefs, ["packed-refs"]),
  );
  plan.guards.undo.push(...unwritten(gainsObjects, REFERRERS));
  // A ref must not come to name an object that has been pruned since the command read it.
  for (const path of movesRefs.size > 0 ? read() : []) {
    const [folder, name = ""] = (path.includes("objects/") && find(path)) || [];
    if (folder !== undefined && movesRefs.has(folder) && OBJECT.test(name) && statEntry(below(root, path))) {
      plan.guards.commit.push([path, "present"]);
    }
  }
  if (locks.size > 0) plan.gitLocks = [...locks];
}
