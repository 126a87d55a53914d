import { basename } from "node:path";
import { statEntry } from "@/worker/files/entries";
import { below, relativeParent } from "@/worker/files/paths";
import { Journal, type JournalSite } from "./journal";
import type { FolderPlan, Step } from "./plan";
import { canExchange, copySlotsIn, copySlotsOut, flushFolders, flushTrees, sharesMount, stagingPlaces } from "./slots";
import { advance, type Direction, findConflicts, phasesOf, retreat, type Site, withoutExchange } from "./steps";
import type { System } from "./system";

export interface Participant {
  plan: FolderPlan;
  root: string;
  slots: string;
}

export interface TransactionOptions {
  system: System;
  direction: Direction;
  /** The command's own folder, which is named after its id. */
  folder: string;
  participants: Participant[];
  /** Writes after this moment are conflicts, whatever they left. */
  sinceNs?: bigint;
  /** Fills the slots, once it is known that there is no conflict. */
  prepare(): void;
  /** Called before any step of the commit is taken back. */
  completePlans(): void;
  /** Files that recovery will need. */
  records: string[];
  /** Called before each thing that can fail or be cut short. Tests inject faults here. */
  checkpoint(): void;
}

export type TransactionResult =
  { kind: "applied" } | { kind: "conflict"; paths: string[] } | { kind: "failed"; message: string };

type Move = [Site, Step];

/**
 * Applies plans to real folders wholly or not at all. Nothing real changes before the journal is on disk, and from then
 * on `run` can be called again after any crash: it carries on, or goes back if it meets an edit or an error.
 * It throws only when it could do neither, and must then be called again.
 */
export class Transaction {
  private readonly journal: Journal;
  private readonly id: string;

  constructor(private readonly options: TransactionOptions) {
    this.journal = new Journal(options.folder, options.direction);
    this.id = basename(options.folder);
  }

  get begun(): boolean {
    return this.journal.progress !== undefined;
  }

  async run(): Promise<TransactionResult> {
    if (this.options.direction === "undo") this.options.completePlans();
    const releases = this.options.participants
      .map(({ root }) => root)
      .sort()
      .map((root) => this.options.system.lock(root));
    try {
      const result = (this.begun ? undefined : await this.begin()) ?? (await this.drive());
      this.removeStaging();
      return result;
    } finally {
      for (const release of releases) release();
    }
  }

  removeStaging(): void {
    const leftovers = this.options.participants.flatMap(({ root }) =>
      stagingPlaces(this.id).flatMap((place) => (statEntry(below(root, place)) ? [below(root, place)] : [])),
    );
    if (leftovers.length > 0) this.options.system.removeTrees(...leftovers);
  }

  private async begin(): Promise<TransactionResult | undefined> {
    const { system, direction, participants, sinceNs, checkpoint } = this.options;
    try {
      const paths = participants.flatMap(({ plan, root }) =>
        findConflicts(plan, direction, root, sinceNs).map((path) => below(plan.target, path)),
      );
      if (paths.length > 0) return { kind: "conflict", paths };
      checkpoint();
      this.options.prepare();
      this.removeStaging();
      const sites = participants.map((participant) => this.stage(participant));
      checkpoint();
      const records = [...this.options.records, this.journal.draft(sites)];
      await flushTrees(
        system,
        this.sitesFrom(sites).map(({ slots }) => slots),
        records,
      );
      checkpoint();
      await this.journal.mark(0, { flush: true });
      return undefined;
    } catch (error) {
      await this.journal.discard();
      return { kind: "failed", message: (error as Error).message };
    }
  }

  private stage({ plan, root, slots }: Participant): JournalSite {
    const { system, checkpoint } = this.options;
    checkpoint();
    const staging = sharesMount(system, slots, root) ? null : copySlotsIn(system, plan, slots, root, this.id);
    const staged = staging ? below(root, `${staging}/slots`) : slots;
    const swaps = plan.placements.flatMap((step) => (step.kind === "swap" ? [step.slot] : []));
    const inodes = Object.fromEntries(swaps.map((slot) => [slot, `${statEntry(below(staged, slot))?.ino}`]));
    return { staging, exchanges: swaps.length === 0 || canExchange(system, staged), inodes };
  }

  private sitesFrom(entries: JournalSite[]): (Site & { phases: Step[][]; ownSlots: string })[] {
    const { direction, participants } = this.options;
    return participants.map(({ plan, root, slots }, index) => {
      const { staging, exchanges, inodes } = entries[index] as JournalSite;
      const phases = phasesOf(plan, direction).map((steps) =>
        exchanges ? steps : steps.flatMap((step) => withoutExchange(step, direction)),
      );
      return {
        target: plan.target,
        root,
        slots: staging ? below(root, `${staging}/slots`) : slots,
        ownSlots: slots,
        inodes,
        phases,
      };
    });
  }

  private async drive(): Promise<TransactionResult> {
    const { system, direction, checkpoint } = this.options;
    const sites = this.sitesFrom(this.journal.read());
    const phases = [0, 1, 2]
      .map((phase) => sites.flatMap((site) => (site.phases[phase] ?? []).map((step): Move => [site, step])))
      .filter((moves) => moves.length > 0);

    while (typeof this.journal.progress === "number") {
      const phase = this.journal.progress;
      const failure = await this.advancePhase(phases[phase] ?? []);
      if (failure) return this.goBack(phases, phase, failure);
      const last = phase + 1 >= phases.length;
      // The last mark needs no flush: without it, recovery finds every step done.
      await this.journal.mark(last ? "applied" : phase + 1, { flush: !last });
    }
    checkpoint();
    const copied = sites.filter(({ slots, ownSlots }) => slots !== ownSlots);
    if (this.journal.progress === "applied") {
      for (const { slots, ownSlots } of direction === "commit" ? copied : [])
        await copySlotsOut(system, slots, ownSlots);
      await this.journal.mark("done", { flush: copied.length > 0 });
    }
    checkpoint();
    return { kind: "applied" };
  }

  private async advancePhase(moves: Move[]): Promise<TransactionResult | undefined> {
    try {
      for (const [site, step] of moves) {
        this.options.checkpoint();
        const edits = advance(this.options.system, site, step);
        if (edits.length > 0) return { kind: "conflict", paths: edits.map((path) => below(site.target, path)) };
      }
      this.options.checkpoint();
      await this.flush(moves);
      return undefined;
    } catch (error) {
      return { kind: "failed", message: (error as Error).message };
    }
  }

  private async goBack(phases: Move[][], from: number, failure: TransactionResult): Promise<TransactionResult> {
    if (this.options.direction === "commit") this.options.completePlans();
    for (let phase = from; phase >= 0; phase--) {
      const moves = [...(phases[phase] ?? [])].reverse();
      for (const [site, step] of moves) retreat(this.options.system, site, step, `caper-rescued-${this.id}`);
      await this.flush(moves);
      await (phase > 0 ? this.journal.mark(phase - 1, { flush: true }) : this.journal.discard());
    }
    return failure;
  }

  private async flush(moves: Move[]): Promise<void> {
    await Promise.all(
      [...new Set(moves.map(([site]) => site))].map((site) => {
        const steps = moves.flatMap(([owner, step]) => (owner === site ? [step] : []));
        const folders = steps.map(({ kind, path }) => (kind === "attributes" ? path : relativeParent(path)));
        return flushFolders(this.options.system, site.root, new Set(folders));
      }),
    );
  }
}
