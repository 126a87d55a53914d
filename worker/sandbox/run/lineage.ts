interface Name {
  /** Where the entry with this name came from; null if the name's first entry is gone. */
  origin?: string | null;
  below?: Map<string, Name>;
  /** What had this name until a rename took it away. */
  former?: Name;
}

/** Follows files through a command's renames, links and removals. Paths are absolute. */
export class Lineage {
  private readonly top: Name = {};

  /**
   * Undefined for a path that none of those has touched. A call is observed before it runs, so `ifRenameFailed` answers
   * for the case that the last rename away from here did not happen.
   */
  originOf(path: string, ifRenameFailed = false): string | null | undefined {
    if (!this.top.below) return undefined;
    let name: Name | undefined = this.top;
    let origin: string | null | undefined;
    for (const part of path.slice(1).split("/")) {
      name = name?.below?.get(part);
      if (ifRenameFailed) name = name?.former ?? name;
      origin = name?.origin === undefined ? origin && `${origin}/${part}` : name.origin;
    }
    return origin;
  }

  remove(path: string): void {
    this.replace(path, { origin: null });
  }

  link(from: string, to: string): void {
    this.replace(to, { origin: this.firstPathOf(from) });
  }

  rename(from: string, to: string): void {
    this.replace(to, this.take(from));
  }

  exchange(one: string, other: string): void {
    const [left, right] = [this.take(one), this.take(other)];
    this.replace(one, right);
    this.replace(other, left);
  }

  private firstPathOf(path: string): string | null {
    const origin = this.originOf(path);
    return origin === undefined ? path : origin;
  }

  private take(path: string): Name {
    const origin = this.firstPathOf(path);
    const vacant: Name = { origin: null };
    const { below, former } = this.replace(path, vacant) ?? {};
    vacant.former = former ?? { origin, below };
    return { origin, below, former };
  }

  private replace(path: string, replacement: Name): Name | undefined {
    const parts = path.slice(1).split("/");
    const last = parts.pop() ?? "";
    let folder = this.top;
    for (const part of parts) {
      folder.below ??= new Map();
      const next = folder.below.get(part) ?? {};
      folder.below.set(part, next);
      folder = next;
    }
    folder.below ??= new Map();
    const replaced = folder.below.get(last);
    folder.below.set(last, replacement);
    return replaced;
  }
}
