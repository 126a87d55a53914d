import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { parseJson } from "@/lib/domain/common/json";
import { once } from "@/lib/domain/common/once";
import type { Clone, Places } from "@/lib/domain/policies/places";
import { caperHome } from "@/lib/machine/home";
import { KnownClones } from "./clones/known-clones";

const changedSchema = z.object({
  files: z.array(
    z.object({ path: z.string(), from: z.string().optional(), before: z.object({ type: z.string() }).optional() }),
  ),
  folds: z.array(
    z.object({
      path: z.string(),
      entries: z.array(z.string()).default([]),
      samples: z.array(z.object({ path: z.string() })).default([]),
    }),
  ),
});

const knownClones = once(() => new KnownClones(join(caperHome(), "worker", "clones.json")));

/** Also of a path that does not exist yet. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

function withAllAbove(folders: string[]): string[] {
  const seen = new Set<string>();
  for (const start of folders) for (let folder = start; !seen.has(folder); folder = dirname(folder)) seen.add(folder);
  return [...seen];
}

const hasGit = (folder: string): boolean => existsSync(join(folder, ".git"));

/** A folder that is about to get a `.git` counts too, so that the remotes it gets are never its first. */
function clonesAround(folders: string[]): Clone[] {
  const known = knownClones();
  const around = new Set(withAllAbove(folders));
  const tops = [...around].filter((top) => known.has(top) || around.has(join(top, ".git")) || hasGit(top));
  const clones = known.look(tops);
  known.expectNew(tops.filter((top) => !known.has(top)));
  return clones;
}

/** The app cannot see this machine, so it asks where the paths that its policies name lead. */
export function placesAtStart(start: string, named: string[]): Places {
  const links = named.flatMap((path) => {
    const absolute = path.startsWith("~") ? realPath(homedir()) + path.slice(1) : path;
    const real = realPath(absolute);
    return real === absolute ? [] : { path, real };
  });
  const real = realPath(start);
  return { start: real, links, repositories: withAllAbove([real]).filter(hasGit), clones: clonesAround([real]) };
}

/** Adds the repositories that a report's changes lie in, such as a submodule. Call it before they are committed. */
export function placesOfReport(places: Places, report: string): Places {
  const { files = [], folds = [] } = changedSchema.safeParse(parseJson(report)).data ?? {};
  const paths = [...files.flatMap(({ path, from }) => [path, from ?? path]), ...folds.map(({ path }) => path)];
  const folders = [places.start, ...paths.map((path) => dirname(path))];
  const folded = folds.flatMap(({ path, entries, samples }) => [
    ...entries.map((entry) => join(path, entry)),
    ...samples.map((sample) => sample.path),
  ]);
  const wholes = new Set([
    ...files.flatMap(({ path, from, before }) => (before?.type === "directory" ? (from ?? path) : [])),
    ...folds.map(({ path }) => path),
  ]);
  const known = knownClones();
  const clones = clonesAround([
    ...folders,
    ...wholes,
    ...[...paths, ...folded].map((path) => (basename(path) === ".git" ? path : dirname(path))),
    ...(wholes.size > 0 ? known.tops.filter((top) => withAllAbove([top]).some((folder) => wholes.has(folder))) : []),
  ]);
  for (const { path, from } of files) if (from !== undefined && wholes.has(from)) known.expectMove(from, path);
  return { ...places, repositories: withAllAbove(folders).filter(hasGit), clones };
}
