import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { parseJson } from "@/lib/domain/common/json";
import { isWithin, parentOf } from "@/lib/domain/common/paths";
import { statEntry } from "@/lib/entries/entries";
import type { ObservedEntry } from "@/worker/sandbox/report/observation";

const MAX_REMEMBERED = 10_000;

/** What a committed command did to one path. A folder's stands for all that was put in it. */
export interface Deed {
  path: string;
  /** `inherited` is a person's content, which the agent moved here or left here as the only copy. */
  kind: "made" | "edited" | "inherited";
  /** Hashes of the user's request, and of the command. */
  request: string;
  command: string;
  /** A file that was changed outside this period, or has another size, has been changed by someone else. */
  fromNs: string;
  toNs?: string;
  /** Absent for a folder. */
  size?: number;
  /** An installed tool wrote it, as opposed to a shell or a script. */
  byTool?: boolean;
  /** It is a copy or an archive of these, and the agent's to remove only while they are there. */
  sources?: string[];
  /** Of an edit: git's id of the version that the agent began with, and hashes of the lines that it added. */
  base?: string;
  lines?: string[];
  /** These two outlast later changes: when the agent added this marker, and the lines that it added to this ignore file. */
  addedNs?: string;
  ignoreLines?: string[];
}

function isPlanted({ addedNs, ignoreLines }: Deed): boolean {
  return addedNs !== undefined || ignoreLines !== undefined;
}

/** A session's record of what its committed commands made. What it does not know is a person's. */
export class Authorship {
  private readonly file: string;
  private readonly deeds = new Map<string, Deed>();
  private stored = 0;

  constructor(state: string) {
    this.file = `${state}/authorship.jsonl`;
    for (const line of existsSync(this.file) ? readFileSync(this.file, "utf8").split("\n") : []) {
      const deeds = parseJson(line);
      if (Array.isArray(deeds)) this.remember(deeds);
    }
  }

  /** Called once the commit is made, which ends the period of each new deed. */
  add(deeds: Deed[]): void {
    if (deeds.length === 0) return;
    const toNs = `${BigInt(Date.now() + 1) * 1_000_000n}`;
    const ended = deeds.map((deed) => ({ ...deed, toNs: deed.toNs ?? toNs }));
    this.remember(ended);
    try {
      if (this.stored <= 2 * MAX_REMEMBERED) appendFileSync(this.file, `\n${JSON.stringify(ended)}`, { mode: 0o600 });
      else this.compact();
    } catch {
      // A full disk must not fail a commit that is made. After a restart these files count as a person's.
    }
  }

  /** Whatever has happened to the file since. */
  at(path: string): Deed | undefined {
    return this.deeds.get(path);
  }

  /** The deed that this entry is the result of, if no one else has changed it since. */
  of(path: string, entry: ObservedEntry): Deed | undefined {
    for (let place = path; place !== "/" && this.deeds.size > 0; place = parentOf(place)) {
      const deed = this.deeds.get(place);
      if (!deed) continue;
      // A folder's own time changes with each entry, so it is judged by what is in it.
      if (entry.type === "directory") return deed.size === undefined ? deed : undefined;
      const changedNs = statEntry(entry.storedAt)?.ctimeNs ?? 0n;
      const isSince = deed.kind === "inherited" || changedNs >= BigInt(deed.fromNs);
      const isSame = deed.size === undefined ? place !== path : place === path && deed.size === entry.size;
      return isSame && isSince && changedNs <= BigInt(deed.toNs ?? 0) ? deed : undefined;
    }
    return undefined;
  }

  under(folder: string): Deed[] {
    return [...this.deeds.values()].filter(({ path }) => isWithin(path, folder) && path !== folder);
  }

  /** The newest first. */
  latest(count: number): Deed[] {
    return [...this.deeds.values()].slice(-count).reverse();
  }

  private remember(deeds: Deed[]): void {
    for (const deed of deeds) {
      this.deeds.delete(deed.path);
      this.deeds.set(deed.path, deed);
    }
    this.stored += deeds.length;
    for (const deed of this.deeds.size > MAX_REMEMBERED ? this.deeds.values() : []) {
      if (this.deeds.size <= MAX_REMEMBERED) break;
      if (!isPlanted(deed)) this.deeds.delete(deed.path);
    }
  }

  private compact(): void {
    writeFileSync(`${this.file}.new`, JSON.stringify([...this.deeds.values()]), { mode: 0o600 });
    renameSync(`${this.file}.new`, this.file);
    this.stored = this.deeds.size;
  }
}
