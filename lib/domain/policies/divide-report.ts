import { isWithin, parentOf, pathIn } from "../common/paths";
import type { Reach } from "../evidence/appraisal";
import { appraise } from "../evidence/appraise";
import type { PlacedPolicy } from "../policy";
import type { Report } from "../report";
import { type ActivePolicies, Coverage, hidesClones, type ScopedPolicy } from "./coverage";
import type { Places } from "./places";

/** A policy, and the report cut down to what that policy has to judge. */
export interface Part extends ScopedPolicy {
  policy: PlacedPolicy;
  report: Report;
  /** A repository's policy may cover it too, and the worker has not said. */
  isUnplaced?: boolean;
}

function foldersAbove(folder: string, home: string): string[] {
  const up = parentOf(folder);
  const isNoProject = up.length <= 1 || isWithin(home, up) || up === "/tmp" || up === "/var/tmp";
  return isNoProject ? [] : [up, ...foldersAbove(up, home)];
}

/**
 * Every folder that may be "the project" of a relative pattern. Without git nothing marks its top, so each folder above
 * the workspace may be, short of the home folder and of the policy's own.
 */
function rootsOf(folders: string[], { workspace, home }: Report, places: Places | undefined): string[] {
  const repositories = (places?.repositories ?? [workspace]).filter((top) => !isWithin(home, top));
  const guessed = repositories.some((top) => isWithin(workspace, top)) ? [] : foldersAbove(workspace, home);
  const isOwn = (root: string): boolean => folders.length === 0 || folders.some((folder) => isWithin(root, folder));
  const isAround = (root: string): boolean => folders.some((folder) => isWithin(folder, root));
  const known = repositories.filter((top) => isOwn(top) || isAround(top));
  return [...new Set([...folders, ...known, ...[workspace, ...guessed].filter(isOwn)])];
}

/**
 * Gives each changed path to the policy that covers it. The first part is that of the folder where the command started.
 * It also gets what has no path, such as connections and gaps, and all that happened outside the workspace.
 */
export function divideReport(report: Report, places: Places | undefined, active: ActivePolicies): [Part, ...Part[]] {
  const coverage = new Coverage(active, places);
  const starting = coverage.at(places?.start ?? report.workspace);
  const isUnplaced = hidesClones(places, active);
  const toPart = (scoped: ScopedPolicy, own: Report): Part => {
    const anchors = { roots: rootsOf(coverage.foldersOf(scoped), report, places), links: places?.links ?? [] };
    return {
      version: scoped.version,
      workspace: scoped.workspace,
      policy: { ...scoped.policy, anchors },
      report: own,
      isUnplaced,
    };
  };
  if (active.length === 1) return [toPart(active[0], report)];

  const judgesOf = (path: string, reach?: Reach): readonly ScopedPolicy[] => {
    const covering = coverage.at(path);
    if (isWithin(path, report.workspace)) return covering;
    // A tool's cache or a temporary file is part of the run, and no business of the default policy.
    const isOfNote = reach === "machine" || reach === "planted";
    return [...starting, ...covering.filter(({ workspace }) => workspace !== "" || isOfNote)];
  };
  const appraised = appraise(report);
  const files = appraised.files.map((file) => {
    const paths = [file.path, ...(file.kind === "renamed" && file.from ? [file.from] : [])];
    const carries = file.kind === "renamed" || file.kind === "deleted" || file.kind === "mode";
    const judges = paths.flatMap((path) => [...judgesOf(path, file.reach), ...(carries ? coverage.inside(path) : [])]);
    return { file, judges };
  });
  // A fold's samples stand for files on either side of a border, so each of its policies gets them all.
  const folds = appraised.folds.map((fold) => {
    const entries = fold.entries?.map((entry) => ({ entry, judges: judgesOf(pathIn(fold.path, entry), fold.reach) }));
    const judges = entries?.flatMap((entry) => entry.judges) ?? [
      ...judgesOf(fold.path, fold.reach),
      ...coverage.inside(fold.path),
    ];
    return { fold, entries, judges };
  });
  const secrets = report.secrets.map((secret) => {
    const paths = [secret.source, secret.destination ?? ""].filter((path) => path.startsWith("/"));
    return { secret, judges: [...starting, ...paths.flatMap((path) => judgesOf(path))] };
  });

  const partOf = (scoped: ScopedPolicy): Part => {
    const isFor = ({ judges }: { judges: readonly ScopedPolicy[] }): boolean => judges.includes(scoped);
    const own = {
      files: files.filter(isFor).map(({ file }) => file),
      folds: folds
        .filter(isFor)
        .map(({ fold, entries }) => ({ ...fold, entries: entries?.filter(isFor).map(({ entry }) => entry) })),
      secrets: secrets.filter(isFor).map(({ secret }) => secret),
    };
    const hasRepository =
      coverage.at(report.workspace).includes(scoped) ||
      [...own.files, ...own.folds].some(({ path }) => /\.git(?:\/|$)/.test(path));
    const pathless = starting.includes(scoped) ? {} : { network: [], environment: [], functions: [] };
    return toPart(scoped, { ...report, ...own, ...pathless, git: hasRepository ? report.git : [] });
  };
  const involved = new Set([
    ...starting,
    ...[...files, ...folds, ...secrets].flatMap(({ judges }) => judges),
    ...(report.git.length > 0 ? coverage.at(report.workspace) : []),
  ]);
  return [partOf(starting[0]), ...[...involved].slice(1).map(partOf)];
}
