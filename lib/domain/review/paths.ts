import type { Report } from "../report";

/** A path as people say it: relative inside the workspace, and from `~` inside the home folder. */
export function shortPath(path: string, { workspace, home }: Pick<Report, "workspace" | "home">): string {
  if (path === workspace) return ".";
  if (path.startsWith(`${workspace}/`)) return path.slice(workspace.length + 1);
  return fromHome(path, home);
}

export function fromHome(path: string, home: string): string {
  return path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}

export function excerpt(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…` : text;
}
