/** True for the folder itself too. */
export function isWithin(path: string, folder: string): boolean {
  return (
    (path.length === folder.length || path[folder.length] === "/" || folder.endsWith("/")) && path.startsWith(folder)
  );
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Of an absolute path. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 1));
}

export function pathIn(folder: string, relative: string): string {
  return `${folder.replace(/\/$/, "")}/${relative}`;
}
