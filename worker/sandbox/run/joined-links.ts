import { randomUUID } from "node:crypto";
import { isWithin, parentOf } from "@/lib/domain/common/paths";
import { statEntry } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import { below, innermost, relativeTo } from "@/lib/entries/paths";
import { haveSameAttributes } from "@/worker/sandbox/layers/compare";
import { Rename, type System } from "@/worker/sandbox/layers/system";
import { findNames } from "@/worker/sandbox/settle/hard-links";
import type { Snapshot } from "@/worker/sandbox/view/snapshot";
import type { Volume } from "@/worker/sandbox/view/volumes";
import { awaitLaterTick } from "./file-clock";

/** Each file costs a search of the workspace. */
const MAX_JOINED_FILES = 20;

/**
 * An overlay copies a hard-linked file under the one name that is written. This links its other names in the workspace
 * to that copy, so that the command sees one file, as it would on the machine.
 */
export class JoinedLinks {
  private readonly copies: { storedAt: string[]; stats: EntryStats }[] = [];
  private searches = 0;

  constructor(
    private readonly system: System,
    private readonly snapshot: Snapshot,
    private readonly volumes: Volume[],
  ) {}

  /** The command waits meanwhile. `commandRoot` is where the supervisor finds the command's own view. */
  async noteOpening(path: string, commandRoot: string): Promise<void> {
    const volume = innermost(this.volumes, path);
    if (volume?.kind !== "workspace" || this.searches === MAX_JOINED_FILES) return;
    const view = this.snapshot.view();
    const stored = (name: string): string => below(volume.source, relativeTo(volume.target, name));
    const isTheMachines = (name: string): boolean => view.after(name)?.storedAt === stored(name);
    const stats = isTheMachines(path) ? statEntry(stored(path)) : undefined;
    if (!stats) return;
    this.searches++;
    const file = { storedAt: stored(path), stats };
    const others = [...(findNames(this.system, [file], [volume.source]).get(file) ?? [])]
      .filter((name) => name !== file.storedAt && isWithin(name, volume.source))
      .map((name) => below(volume.target, relativeTo(volume.source, name)))
      .filter(isTheMachines);
    const joined = others.filter((name) => this.join(commandRoot, path, name));
    const storedAt = [path, ...joined].map((name) =>
      below(this.snapshot.upper(volume), relativeTo(volume.target, name)),
    );
    const copy = joined.length > 0 && statEntry(storedAt[0] ?? "");
    if (!copy) return;
    this.copies.push({ storedAt, stats: copy });
    await awaitLaterTick(copy.ctimeNs);
  }

  /** Where the layer holds the files that were opened for writing, and then left as they were. */
  unwritten(): string[] {
    return this.copies.flatMap(({ storedAt, stats }) => {
      const isAsLeft = (now: EntryStats | undefined): boolean =>
        now?.ino === stats.ino &&
        now.nlink === stats.nlink &&
        now.ctimeNs === stats.ctimeNs &&
        now.mtimeNs === stats.mtimeNs &&
        haveSameAttributes(now, stats);
      return storedAt.every((path) => isAsLeft(statEntry(path))) ? storedAt : [];
    });
  }

  private join(commandRoot: string, path: string, other: string): boolean {
    const aside = `${parentOf(other)}/.caper-${randomUUID()}`.slice(1);
    try {
      this.system.call("link", commandRoot, path.slice(1), commandRoot, aside);
      this.system.rename([commandRoot, aside], [commandRoot, other.slice(1)], Rename.replace);
      return true;
    } catch {
      if (statEntry(below(commandRoot, aside))) this.system.call("unlink", commandRoot, aside);
      return false;
    }
  }
}
