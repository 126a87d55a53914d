import { existsSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "@/lib/domain/common/errors";
import { flushAll } from "@/lib/entries/durable";
import { below, relativeParent } from "@/lib/entries/paths";
import { GitLocks } from "./git-locks";
import { InPlace } from "./in-place";
import { Journal, type JournalSite } from "./journal";
import { findObstacles, type ObstacleSearch, type Obstacles, type Participant } from "./obstacles";
import { isWrite, type Step } from "./plan";
import { fillSlots, flushEntries, flushTrees } from "./slots";
import { Staging } from "./staging";
import { advance, phasesOf, retreat, type Site, withoutExchange } from "./steps";

/** An editor's `git status` and a database's transaction hold their locks for a moment only. */
const LOCK_WAITS_MS = [20, 80, 200, 700];

export interface TransactionOptions extends Omit<ObstacleSearch, "sinceNs" | "committedNs"> {
  /** The command's own folder, which is named after its id. */
  folder: string;
  /** Writes after this moment are conflicts for a commit, whatever they left. */
  startedNs: bigint;
  overlayPrefix: string;
  /** Files that recovery will need. */
  records: string[];
  /** Called before each thing that can fail or be cut short. Tests inject faults here. */
  checkpoint(): void;
}

export type TransactionResult =
  { kind: "applied" } | ({ kind: "conflict" } & Obstacles) | { kind: "failed"; message: string; isDiskFull: boolean };

type Move = [Site, Step];

function failure(error: unknown): TransactionResult {
  const isDiskFull = errorCode(error) === "ENOSPC" || errorCode(error) === "EDQUOT";
  return { kind: "failed", message: (error as Error).message, isDiskFull };
}

function conflictAt(edited: string[]): TransactionResult {
  return { kind: "conflict", edited, gitLocks: [], inUse: [] };
}

/**
 * Applies plans to real folders wholly or not at all. Nothing real changes before the journal is on disk, and from then
 * on `run` can be called again after any crash: it carries on, or goes back if it meets an edit or an error.
 * It throws only when it could do neither, and must then be called again.
 */
export class Transaction {
  private readonly journal: Journal;
  private readonly id: string;
  private readonly gitLocks: GitLocks;

  constructor(private readonly options: TransactionOptions) {
    this.journal = new Journal(options.folder, options.direction);
    this.id = basename(options.folder);
    this.gitLocks = new GitLocks(options.system, options.participants, this.id);
  }

  async run(): Promise<TransactionResult> {
    const { system, direction, participants, completePlans } = this.options;
    const gone = participants.filter(({ root }) => !existsSync(root)).map(({ plan }) => plan.target);
    if (gone.length > 0) return conflictAt(gone);
    if (direction === "undo") completePlans();
    const releases = participants
      .map(({ root }) => root)
      .sort()
      .map((root) => system.lock(root));
    try {
      const result = (this.journal.progress === undefined ? await this.begin() : undefined) ?? (await this.drive());
      this.cleanUp();
      return result;
    } finally {
      for (const release of releases) release();
    }
  }

  /** Removes what the transaction itself has put into real folders. */
  cleanUp(): void {
    for (const participant of this.options.participants) this.staging(participant).remove();
    this.gitLocks.release();
  }

  private staging(participant: Participant): Staging {
    return new Staging(this.options.system, participant, this.id);
  }

  private inPlace({ plan, root, folder }: Participant): InPlace {
    return new InPlace(this.options.system, root, folder, plan.attributes.filter(isWrite));
  }

  private async awaitClearance(): Promise<Obstacles | undefined> {
    const { direction, startedNs, folder } = this.options;
    // Going back leaves each file as it was, but with a new change time.
    const { abandonedNs } = this.journal;
    const moments =
      direction === "commit"
        ? { sinceNs: abandonedNs ?? startedNs }
        : { committedNs: new Journal(folder, "commit").markedNs() };
    for (let tries = 0; ; tries++) {
      const obstacles = await findObstacles({ ...this.options, ...moments }, this.gitLocks);
      const waitMs = obstacles?.edited.length === 0 ? LOCK_WAITS_MS[tries] : undefined;
      if (waitMs === undefined) return obstacles;
      this.gitLocks.release();
      await sleep(waitMs);
    }
  }

  private async begin(): Promise<TransactionResult | undefined> {
    const { system, participants, checkpoint } = this.options;
    try {
      const obstacles = await this.awaitClearance();
      if (obstacles) return { kind: "conflict", ...obstacles };
      checkpoint();
      const packs: string[] = [];
      for (const participant of participants) packs.push(...(await this.prepare(participant)));
      const entries = participants.map((participant) => {
        checkpoint();
        return this.staging(participant).make(this.options.direction);
      });
      checkpoint();
      const records = [...this.options.records, ...packs, this.journal.draft(entries)];
      const filled = this.sitesFrom(entries).filter(({ slots, slotPrefix }) => !slotPrefix && existsSync(slots));
      await flushTrees(
        system,
        filled.map(({ slots }) => slots),
        records,
      );
      checkpoint();
      await this.journal.mark(0, { flush: true });
      return undefined;
    } catch (error) {
      await this.journal.discard();
      return failure(error);
    }
  }

  /** Fills the slots and the packs. It can be repeated after a crash. Returns what is left to flush. */
  private async prepare(participant: Participant): Promise<string[]> {
    const { system, direction, overlayPrefix } = this.options;
    const { plan, root, folder } = participant;
    const [inPlace, upper] = [this.inPlace(participant), `${folder}/upper`];
    inPlace.resetMarks();
    if (direction === "undo") return inPlace.pack("after", root);
    const packs = [...inPlace.pack("before", root), ...inPlace.pack("after", upper)];
    // Filling the slots deletes the layer's copy of a file that was moved into a new folder.
    if (plan.sources.some(([, slot]) => slot === null)) await flushAll(packs);
    fillSlots(system, plan, upper, `${folder}/slots`, overlayPrefix);
    return packs;
  }

  private sitesFrom(entries: JournalSite[]): (Site & { phases: Step[][] })[] {
    const { direction, participants } = this.options;
    return participants.map((participant, index) => {
      const { plan, root, folder } = participant;
      const { staging, exchanges, inodes, slotPrefix = "" } = entries[index] as JournalSite;
      const phases = phasesOf(plan, direction).map((steps) =>
        exchanges ? steps : steps.flatMap((step) => withoutExchange(step, direction)),
      );
      const slots = slotPrefix ? root : staging ? below(root, `${staging}/slots`) : `${folder}/slots`;
      return { target: plan.target, root, slots, slotPrefix, inodes, inPlace: this.inPlace(participant), phases };
    });
  }

  private async drive(): Promise<TransactionResult> {
    const { direction, participants, checkpoint } = this.options;
    const entries = this.journal.read();
    const sites = this.sitesFrom(entries);
    const phases = [0, 1, 2]
      .map((phase) => sites.flatMap((site) => (site.phases[phase] ?? []).map((step): Move => [site, step])))
      .filter((moves) => moves.length > 0);

    while (typeof this.journal.progress === "number") {
      const phase = this.journal.progress;
      const failed = await this.advancePhase(phases[phase] ?? []);
      if (failed) return this.goBack(phases, phase, failed);
      const last = phase + 1 >= phases.length;
      // The last mark needs no flush: without it, recovery finds every step done.
      await this.journal.mark(last ? "applied" : phase + 1, { flush: !last });
    }
    checkpoint();
    const staged = participants.flatMap((participant, index) => {
      const entry = entries[index] as JournalSite;
      return entry.staging || entry.slotPrefix ? [{ staging: this.staging(participant), entry }] : [];
    });
    if (this.journal.progress === "applied") {
      for (const { staging, entry } of direction === "commit" ? staged : []) await staging.keepForUndo(entry);
      await this.journal.mark("done", { flush: staged.length > 0 });
    }
    checkpoint();
    for (const { staging, entry } of staged) staging.removePrefixed(entry);
    return { kind: "applied" };
  }

  private async advancePhase(moves: Move[]): Promise<TransactionResult | undefined> {
    try {
      for (const [site, step] of moves) {
        this.options.checkpoint();
        const edits = advance(this.options.system, site, step, this.options.checkpoint);
        if (edits.length > 0) return conflictAt(edits.map((path) => below(site.target, path)));
      }
      this.options.checkpoint();
      await this.flush(moves);
      return undefined;
    } catch (error) {
      return failure(error);
    }
  }

  private async goBack(phases: Move[][], from: number, result: TransactionResult): Promise<TransactionResult> {
    if (this.options.direction === "commit") this.options.completePlans();
    for (let phase = from; phase >= 0; phase--) {
      const moves = [...(phases[phase] ?? [])].reverse();
      for (const [site, step] of moves) retreat(this.options.system, site, step, `caper-rescued-${this.id}`);
      await this.flush(moves);
      await (phase > 0 ? this.journal.mark(phase - 1, { flush: true }) : this.journal.abandon());
    }
    return result;
  }

  private async flush(moves: Move[]): Promise<void> {
    await Promise.all(
      [...new Set(moves.map(([site]) => site))].map((site) => {
        const steps = moves.flatMap(([owner, step]) => (owner === site ? [step] : []));
        const changed = steps.map(({ kind, path }) =>
          kind === "attributes" || kind === "write" ? path : relativeParent(path),
        );
        return flushEntries(this.options.system, site.root, new Set(changed));
      }),
    );
  }
}
