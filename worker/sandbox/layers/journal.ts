import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { flushAll } from "@/lib/entries/durable";
import { listNames, statEntry } from "@/lib/entries/entries";
import type { Direction } from "./steps";

/** A phase's number while its steps run; `applied` once all have; `done` once the slots are put away. */
export type Progress = number | "applied" | "done";

export interface JournalSite {
  /** Relative to the real folder, when the slots had to be copied to its file system. */
  staging: string | null;
  /** Instead, on a full disk: the slots are entries of the real folder whose names start with this. */
  slotPrefix?: string;
  exchanges: boolean;
  inodes: Record<string, string>;
}

/** Progress is the file's name, because a rename is atomic and needs no free space. */
export class Journal {
  progress: Progress | undefined;
  /** When an earlier attempt had taken all its steps back. */
  abandonedNs: bigint | undefined;

  constructor(
    private readonly folder: string,
    private readonly direction: Direction,
  ) {
    const names = listNames(folder);
    for (const name of names.filter((entry) => entry.startsWith(`abandoned-${direction}-`))) {
      const time = statEntry(`${folder}/${name}`)?.ctimeNs ?? 0n;
      if (time > (this.abandonedNs ?? 0n)) this.abandonedNs = time;
    }
    const name = names.find((entry) => entry.startsWith(`${direction}.`));
    const suffix = name?.slice(direction.length + 1);
    this.progress = suffix === undefined || suffix === "applied" || suffix === "done" ? suffix : Number(suffix);
  }

  /** Counts for nothing until the first `mark`. Returns its path, for the caller to flush. */
  draft(sites: JournalSite[]): string {
    writeFileSync(this.path(), JSON.stringify(sites));
    return this.path();
  }

  read(): JournalSite[] {
    return JSON.parse(readFileSync(this.path(), "utf8"));
  }

  async mark(progress: Progress, { flush }: { flush: boolean }): Promise<void> {
    const from = this.path();
    renameSync(from, this.path(progress));
    this.progress = progress;
    if (flush) await flushAll([this.folder]);
  }

  /** When the progress last changed. */
  markedNs(): bigint | undefined {
    return statEntry(this.path())?.ctimeNs;
  }

  /** The rename's own change time records the moment. */
  async abandon(): Promise<void> {
    renameSync(this.path(), `${this.folder}/abandoned-${this.direction}-${Date.now()}`);
    this.progress = undefined;
    await flushAll([this.folder]);
  }

  async discard(): Promise<void> {
    rmSync(this.path(), { force: true });
    this.progress = undefined;
    await flushAll([this.folder]);
  }

  private path(progress: Progress | undefined = this.progress): string {
    return `${this.folder}/${progress === undefined ? `draft-${this.direction}` : `${this.direction}.${progress}`}`;
  }
}
