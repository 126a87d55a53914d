import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { errorCode } from "@/lib/domain/common/errors";
import { listNames, statEntry } from "@/lib/entries/entries";
import { below } from "@/lib/entries/paths";
import type { JournalSite } from "./journal";
import type { Participant } from "./obstacles";
import { hasSlots, stepsOf } from "./plan";
import { canExchange, flushTrees, sharesMount } from "./slots";
import type { Direction } from "./steps";
import type { System } from "./system";

/** A rename cannot leave its mount. Where the slots are on another, they are copied into the real folder for a while. */
export class Staging {
  private readonly slots: string;

  constructor(
    private readonly system: System,
    private readonly participant: Participant,
    private readonly id: string,
  ) {
    this.slots = `${participant.folder}/slots`;
  }

  make(direction: Direction): JournalSite {
    const { plan, root } = this.participant;
    this.remove();
    let staging: string | null = null;
    try {
      if (hasSlots(plan) && !sharesMount(this.system, this.slots, root)) staging = this.copyIn();
    } catch (error) {
      const onlyRemoves = direction === "commit" && plan.placements.length === 0;
      if (!onlyRemoves || (errorCode(error) !== "ENOSPC" && errorCode(error) !== "EDQUOT")) throw error;
      // Deleting is how a full disk gets room, and a new name in the real folder itself takes none.
      this.remove();
      return { staging: null, slotPrefix: `.caper-${this.id}-`, exchanges: true, inodes: {} };
    }
    const slots = staging ? below(root, `${staging}/slots`) : this.slots;
    const inodes = stepsOf(plan).flatMap((step) => {
      if (step.kind !== "swap") return [];
      const first = direction === "commit" && step.origin ? below(root, step.origin) : below(slots, step.slot);
      return [[step.slot, `${statEntry(first)?.ino}`]];
    });
    const exchanges = inodes.length === 0 || canExchange(this.system, slots);
    return { staging, exchanges, inodes: Object.fromEntries(inodes) };
  }

  /** Brings the displaced entries back. Without room for them, the commit stands but cannot be undone. */
  async keepForUndo(entry: JournalSite): Promise<void> {
    const { system, slots } = this;
    const { root } = this.participant;
    const partial = `${slots}-partial`;
    system.removeTrees(slots, partial);
    try {
      if (entry.staging) system.copyTree(below(root, `${entry.staging}/slots`), partial);
      else mkdirSync(partial);
      for (const name of this.prefixedNames(entry)) {
        system.copyTree(below(root, name), below(partial, name.slice(entry.slotPrefix?.length)));
      }
      await flushTrees(system, [partial]);
      renameSync(partial, slots);
    } catch {
      system.removeTrees(partial);
    }
  }

  remove(): void {
    const leftovers = this.places.map((place) => below(this.participant.root, place)).filter(existsSync);
    if (leftovers.length > 0) this.system.removeTrees(...leftovers);
  }

  removePrefixed(entry: JournalSite): void {
    for (const name of this.prefixedNames(entry)) this.system.removeTrees(below(this.participant.root, name));
  }

  private get places(): [inRepository: string, elsewhere: string] {
    return [`.git/caper-${this.id}`, `.caper-${this.id}`];
  }

  private prefixedNames({ slotPrefix }: JournalSite): string[] {
    return slotPrefix ? listNames(this.participant.root).filter((name) => name.startsWith(slotPrefix)) : [];
  }

  private copyIn(): string {
    const { plan, root } = this.participant;
    const movesGit = stepsOf(plan).some(({ path }) => path === ".git");
    const staging = this.places[!movesGit && statEntry(below(root, ".git"))?.isDirectory() ? 0 : 1];
    mkdirSync(below(root, staging), { mode: 0o700 });
    writeFileSync(below(root, `${staging}/.gitignore`), "*\n");
    this.system.copyTree(this.slots, below(root, `${staging}/slots`));
    return staging;
  }
}
