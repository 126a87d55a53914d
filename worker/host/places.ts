import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { parseJson } from "@/lib/domain/common/json";
import type { Places } from "@/lib/domain/policies/places";

const pathsSchema = z.array(z.object({ path: z.string(), from: z.string().optional() }));
const changedSchema = z.object({ files: pathsSchema, folds: pathsSchema });

/** Also of a path that does not exist yet. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

function repositoriesAround(folders: string[]): string[] {
  const seen = new Set<string>();
  for (const start of folders) for (let folder = start; !seen.has(folder); folder = dirname(folder)) seen.add(folder);
  return [...seen].filter((folder) => existsSync(join(folder, ".git")));
}

/** The app cannot see this machine, so it asks where the paths that its policies name lead. */
export function placesAtStart(start: string, named: string[]): Places {
  const links = named.flatMap((path) => {
    const absolute = path.startsWith("~") ? realPath(homedir()) + path.slice(1) : path;
    const real = realPath(absolute);
    return real === absolute ? [] : { path, real };
  });
  const real = realPath(start);
  return { start: real, links, repositories: repositoriesAround([real]) };
}

/** Adds the repositories that a report's changes lie in, such as a submodule. */
export function placesOfReport(places: Places, report: string): Places {
  const { files = [], folds = [] } = changedSchema.safeParse(parseJson(report)).data ?? {};
  const paths = [...files, ...folds].flatMap(({ path, from }) => [path, from ?? path]);
  return { ...places, repositories: repositoriesAround([places.start, ...paths.map((path) => dirname(path))]) };
}
