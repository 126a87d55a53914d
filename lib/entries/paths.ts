import { isWithin } from "@/lib/domain/common/paths";

/** Joins without normalising. An empty part is the folder itself. */
export function below(folder: string, path: string): string {
  if (folder === "" || path === "") return folder || path;
  return folder === "/" ? `/${path}` : `${folder}/${path}`;
}

/** The inverse of `below`. */
export function relativeTo(folder: string, path: string): string {
  return path.slice(folder === "/" ? 1 : folder.length + 1);
}

export function relativeParent(relativePath: string): string {
  return relativePath.slice(0, Math.max(0, relativePath.lastIndexOf("/")));
}

/** Of folders that may be nested, the one that holds the path most closely. */
export function innermost<Item extends { target: string }>(items: readonly Item[], path: string): Item | undefined {
  let found: Item | undefined;
  for (const item of items) {
    if (isWithin(path, item.target) && item.target.length > (found?.target.length ?? -1)) found = item;
  }
  return found;
}
