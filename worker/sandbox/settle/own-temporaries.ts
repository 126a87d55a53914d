import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { parseJson } from "@/lib/domain/common/json";
import { parentOf } from "@/lib/domain/common/paths";
import type { EntryStats } from "@/lib/entries/entry-stats";

const MAX_REMEMBERED = 2000;

type Period = [fromNs: string, toNs: string];

/** The temporary files that a session's own commands have made, which its later ones may overwrite or delete. */
export class OwnTemporaries {
  private readonly file: string;
  private readonly periods: Map<string, Period>;

  constructor(state: string) {
    this.file = `${state}/temporaries.json`;
    const stored = existsSync(this.file) ? parseJson(readFileSync(this.file, "utf8")) : undefined;
    this.periods = new Map(Array.isArray(stored) ? stored : []);
  }

  /** Each path stands for all that is in it and was last changed in this period. */
  add(paths: string[], fromNs: string): void {
    if (paths.length === 0) return;
    const toNs = `${BigInt(Date.now() + 1) * 1_000_000n}`;
    for (const path of paths) {
      this.periods.delete(path);
      this.periods.set(path, [fromNs, toNs]);
    }
    for (const path of [...this.periods.keys()].slice(0, -MAX_REMEMBERED)) this.periods.delete(path);
    try {
      writeFileSync(this.file, JSON.stringify([...this.periods]), { mode: 0o600 });
    } catch {
      // They then count as someone else's after a restart, which errs towards holding.
    }
  }

  /** A folder's own time changes with each entry, so it is judged by what is in it. */
  has(path: string, stats: EntryStats): boolean {
    for (let place = path; place !== "/" && this.periods.size > 0; place = parentOf(place)) {
      const [fromNs, toNs = "0"] = this.periods.get(place) ?? [];
      if (fromNs && (stats.isDirectory() || (stats.ctimeNs >= BigInt(fromNs) && stats.ctimeNs <= BigInt(toNs))))
        return true;
    }
    return false;
  }
}
