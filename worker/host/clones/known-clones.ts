import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { errorCode } from "@/lib/domain/common/errors";
import { isWithin } from "@/lib/domain/common/paths";
import { type Clone, cloneSchema } from "@/lib/domain/policies/places";
import { readJson, writeJson } from "@/lib/machine/files";
import { type Remotes, remotesOf } from "./remotes";

const KEEP_GONE_MS = 30 * 24 * 3600_000;
const NONE: Remotes = { current: [], clonedFrom: [], sources: [] };

const recordSchema = cloneSchema.extend({
  /** Stays when the folder is moved. Empty until the folder has been seen. */
  identity: z.string(),
  changedAt: z.number(),
});
type CloneRecord = z.infer<typeof recordSchema>;

function placeholderFor(top: string): CloneRecord {
  return { top, identity: "", first: [], others: [], changedAt: Date.now() };
}

function identityOf(folder: string): string | undefined {
  try {
    const stats = statSync(folder, { bigint: true });
    return stats.isDirectory() ? `${stats.ino}-${stats.birthtimeNs}` : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Every remote that each folder has had. The worker looks before a command's changes reach the machine, and no command
 * sees this file, so editing a remote adds to a folder's policies and takes none away.
 */
export class KnownClones {
  private readonly byTop: Map<string, CloneRecord>;
  private isSaved = true;

  constructor(private readonly file: string) {
    const stored = z.array(recordSchema).safeParse(readJson(file)?.clones ?? []);
    if (!stored.success) throw new Error(`${file} is damaged. Restore it, or delete it.`);
    const kept = stored.data.filter(({ top, changedAt }) => Date.now() - changedAt < KEEP_GONE_MS || existsSync(top));
    this.byTop = new Map(kept.map((record) => [record.top, record]));
  }

  get tops(): string[] {
    return [...this.byTop.keys()];
  }

  has(folder: string): boolean {
    return this.byTop.has(folder);
  }

  /** Notes what these folders are now, git repositories or not, and gives those that have ever had a remote. */
  look(folders: string[]): Clone[] {
    const records = folders.flatMap((top) => this.recordOf(top) ?? []);
    this.save(records);
    return records.flatMap(({ top, first, others }) =>
      first.length + others.length > 0 ? { top, first, others } : [],
    );
  }

  /** For folders that a command is about to make, so that the remotes it gives them are not their first. */
  expectNew(folders: string[]): void {
    this.save(folders.map((top) => this.byTop.get(top) ?? placeholderFor(top)));
  }

  /** For a command that moves a folder, which its commit may do by copying. */
  expectMove(from: string, to: string): void {
    const moved = [...this.byTop.values()].filter(({ top }) => isWithin(top, from));
    this.save(
      moved.map(({ top: old, first, others }) => {
        const top = to + old.slice(from.length);
        const there = this.byTop.get(top) ?? placeholderFor(top);
        const past = [...new Set([...there.first, ...there.others, ...first, ...others])];
        // The move may yet be rolled back, so a folder that is there now gains no trust from it.
        return { ...there, first: there.identity ? there.first : first, others: past, changedAt: Date.now() };
      }),
    );
  }

  private recordOf(top: string): CloneRecord | undefined {
    const identity = identityOf(top);
    if (identity === undefined) return undefined;
    const { current, clonedFrom, sources } = existsSync(join(top, ".git")) ? remotesOf(top) : NONE;
    const here = this.byTop.get(top);
    const same =
      here?.identity === identity ? here : [...this.byTop.values()].findLast((one) => one.identity === identity);
    // A new clone or worktree of a known one inherits its past, and trusts no remote more than that one does.
    const parents = same ? [] : sources.flatMap((source) => this.byTop.get(source) ?? []);
    // A command may have made a new folder in a known place, so only a remote that was trusted before is trusted there.
    const isTrusted = (name: string): boolean =>
      !parents.some(({ others }) => others.includes(name)) &&
      (!here || [here, ...parents].some((one) => one.first.includes(name)));
    const first = same?.first ?? current.filter(isTrusted);
    const past = [here, same, ...parents].flatMap((one) => (one ? [...one.first, ...one.others] : []));
    const all = [...past, ...current, ...clonedFrom];
    const others = [...new Set(all)].filter((name) => !first.includes(name));
    const record = { top, identity, first, others, changedAt: here?.changedAt ?? 0 };
    return isDeepStrictEqual(record, here) ? here : { ...record, changedAt: Date.now() };
  }

  private save(records: CloneRecord[]): void {
    for (const record of records) {
      this.isSaved &&= record === this.byTop.get(record.top);
      this.byTop.set(record.top, record);
    }
    if (this.isSaved) return;
    try {
      writeJson(this.file, { clones: [...this.byTop.values()] });
      this.isSaved = true;
    } catch (error) {
      // On a full disk, the command that frees it must still run. The next one saves again.
      if (errorCode(error) !== "ENOSPC" && errorCode(error) !== "EDQUOT") throw error;
    }
  }
}
