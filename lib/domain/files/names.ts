/** File names of one kind. A `*` stands for any part of a name. */
export interface Names {
  extensions?: string;
  names?: string;
  /** Everything under a folder of this name, at any depth. */
  folders?: string;
}

export function words(list: string): string[] {
  return list.split(/\s+/).filter(Boolean);
}

function alternatives(list: string): string {
  const escaped = words(list).map((word) => word.replace(/[.+^$()|[\]{}?\\]/g, "\\$&").replaceAll("*", "[^/]*"));
  return `(?:${escaped.join("|")})`;
}

/** Whether one name is in the list. */
export function oneOf(list: string): (name: string) => boolean {
  const pattern = new RegExp(`^${alternatives(list)}$`);
  return (name) => pattern.test(name);
}

/** Whether a path is of the kind. */
export function named({ extensions, names, folders }: Names): (path: string) => boolean {
  const endings = [extensions && `\\.${alternatives(extensions)}$`, names && `^${alternatives(names)}$`];
  const byName = new RegExp(endings.filter(Boolean).join("|") || "^\\0");
  const byFolder = folders === undefined ? undefined : new RegExp(`(?:^|/)${alternatives(folders)}/`);
  return (path) => byName.test(path.slice(path.lastIndexOf("/") + 1)) || (byFolder?.test(path) ?? false);
}
