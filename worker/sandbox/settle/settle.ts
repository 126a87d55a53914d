import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isToolFile } from "@/lib/domain/files/tool-folders";
import { describeRefusals } from "@/lib/domain/refusals";
import { toDisplay } from "@/lib/entries/raw-path";
import type { Arrival, Fault, Settlement } from "@/worker/channel/messages";
import { Journal } from "@/worker/sandbox/layers/journal";
import { MACHINE_BOOT } from "@/worker/sandbox/layers/machine-boot";
import { hasSlots } from "@/worker/sandbox/layers/plan";
import { mergeIntoSession, unmergeFromSession } from "@/worker/sandbox/layers/session-layer";
import { flushTrees } from "@/worker/sandbox/layers/slots";
import { topNode } from "@/worker/sandbox/layers/stack";
import type { Direction } from "@/worker/sandbox/layers/steps";
import { Transaction, type TransactionResult } from "@/worker/sandbox/layers/transaction";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import { type Volume, volumeName } from "@/worker/sandbox/view/volumes";
import { conflictOutcome } from "./conflict-outcome";
import { adopt, keptFiles } from "./handover";
import { participantsOf } from "./participants";
import { setAside } from "./set-aside";
import { completePlans, readStaged, replaceStaged, type Staged, stagedFiles } from "./staged";

/** A tool that runs outside Caper can write to its cache between the check and the step. */
const SHARED_RETRIES = 3;

function failed(message: string): Settlement {
  return { outcome: { kind: "failed", message } };
}

function checkpointFor(fault: Fault | undefined): () => void {
  let passed = 0;
  return () => {
    if (!fault || passed++ !== fault.after) return;
    if (fault.kind === "crash") process.exit(137);
    throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
  };
}

/** Commits and undoes one staged command. Its methods throw only when they must be called again. */
export class Settler {
  private constructor(
    private readonly sandbox: Sandbox,
    private readonly volumes: Volume[],
    private readonly folder: string,
    private readonly staged: Staged,
  ) {}

  static load(sandbox: Sandbox, volumes: Volume[], folder: string): Settler | undefined {
    const staged = readStaged(folder);
    return staged && new Settler(sandbox, volumes, folder, staged);
  }

  /** A spare cell has looked up the way to each mount point, and would miss a change there. */
  get changesOutside(): boolean {
    return this.staged.sessionTargets.length > 0 || this.staged.plans.some(({ isOutside }) => isOutside);
  }

  async flush(): Promise<void> {
    const uppers = this.staged.plans.map(({ target }) => `${this.own(target)}/upper`);
    const kept = this.staged.handover
      ? participantsOf(this.sandbox, this.folder, this.staged.plans).flatMap(keptFiles)
      : [];
    await flushTrees(this.sandbox.system, [...uppers, ...kept], [...this.records(), this.folder]);
    writeFileSync(`${this.folder}/flushed`, "");
    await flushTrees(this.sandbox.system, [], [this.folder]);
  }

  async commit(reportHash: string, fault?: Fault): Promise<Settlement> {
    const { staged } = this;
    if (!this.hasBegun("commit")) {
      if (reportHash !== staged.reportHash) return failed("The verdict is on a report other than this command's.");
      if (staged.refusals?.length) return failed(`Nothing was changed. ${describeRefusals(staged.refusals)}`);
      if (!this.isWhole())
        return failed("The machine restarted before the command's changes were on disk. Run it again.");
    }
    const result = await this.transact("commit", fault);
    if (result.kind !== "applied") return this.refusal(result);
    const hasSetAside = this.mergeSessionChanges();
    this.sandbox.authorship.add(staged.deeds ?? []);
    return { outcome: { kind: "committed" }, shell: staged.shell, hasSetAside };
  }

  async adopt(reportHash: string): Promise<Arrival> {
    if (!this.staged.handover || this.hasBegun("commit")) return { kind: "arrived" };
    if (reportHash !== this.staged.reportHash) return { kind: "lost", message: "the verdict is on another report" };
    if (!this.isWhole()) return { kind: "lost", message: "the machine restarted before Caper had seen the change" };
    return adopt(this.sandbox, this.volumes, this.folder, this.staged);
  }

  async undo(fault?: Fault): Promise<Settlement> {
    const lacksSlots = this.staged.plans.some(
      (plan) => hasSlots(plan) && !existsSync(`${this.own(plan.target)}/slots`),
    );
    if (!this.hasBegun("undo") && lacksSlots) return failed("There was no room to keep what this command replaced.");
    const result = await this.transact("undo", fault);
    if (result.kind !== "applied") return this.refusal(result);
    for (const target of this.staged.sessionTargets) {
      const [layer] = this.sessionVolume(target)?.lowers ?? [];
      if (layer) unmergeFromSession(this.sandbox.system, layer, `${this.own(target)}/kept`);
    }
    return { outcome: { kind: "undone" } };
  }

  async recover(): Promise<Settlement | null> {
    if (this.hasBegun("undo")) return this.undo();
    if (this.hasBegun("commit")) return this.commit(this.staged.reportHash);
    this.transaction("commit", () => {}).cleanUp();
    return null;
  }

  private isWhole(): boolean {
    return this.staged.machineBoot === MACHINE_BOOT || existsSync(`${this.folder}/flushed`);
  }

  private hasBegun(direction: Direction): boolean {
    return new Journal(this.folder, direction).progress !== undefined;
  }

  private records(): string[] {
    return [...stagedFiles(this.folder, this.staged), dirname(this.folder)];
  }

  private own(target: string): string {
    return `${this.folder}/${volumeName(target)}`;
  }

  private refusal(result: Exclude<TransactionResult, { kind: "applied" }>): Settlement {
    if (result.kind === "conflict") return { outcome: conflictOutcome(result) };
    if (!result.isDiskFull) return failed(`Nothing was changed: ${toDisplay(result.message)}`);
    const folders = [...this.staged.plans.map(({ target }) => toDisplay(target)), "CAPER_HOME"];
    const message = `Nothing was changed. No space left on the disk that holds ${folders.join(", or ")}.`;
    return { outcome: { kind: "failed", message, canRetry: true } };
  }

  private sessionVolume(target: string): Volume | undefined {
    return this.volumes.find((volume) => volume.target === target && volume.kind === "session");
  }

  /** True if some were set aside, because an earlier release staged them for a layer that this one does not have. */
  private mergeSessionChanges(): boolean {
    const { system, state } = this.sandbox;
    let hasSetAside = false;
    for (const target of this.staged.sessionTargets) {
      const [layer, ...base] = this.sessionVolume(target)?.lowers ?? [];
      const upper = `${this.own(target)}/upper`;
      if (layer) mergeIntoSession(system, upper, layer, topNode(base), `${this.own(target)}/kept`);
      else setAside(state, upper, `${basename(this.folder)}-${volumeName(target)}`, target);
      hasSetAside ||= !layer;
    }
    return hasSetAside;
  }

  private isShared(path: string): boolean {
    return this.staged.locations !== undefined && isToolFile(path, this.staged.locations);
  }

  private async transact(direction: Direction, fault: Fault | undefined): Promise<TransactionResult> {
    if (this.staged.plans.length === 0) return { kind: "applied" };
    const checkpoint = checkpointFor(fault);
    for (let tries = 0; ; tries++) {
      const result = await this.transaction(direction, checkpoint).run();
      const edited = result.kind === "conflict" ? result.edited : [];
      if (tries === SHARED_RETRIES || edited.length === 0 || !edited.every((path) => this.isShared(path)))
        return result;
    }
  }

  private transaction(direction: Direction, checkpoint: () => void): Transaction {
    const { system, channel } = this.sandbox;
    const { plans, startedNs, overlayPrefix, conflicts } = this.staged;
    const participants = participantsOf(this.sandbox, this.folder, plans);
    return new Transaction({
      ...{ system, direction, participants, overlayPrefix, checkpoint },
      folder: this.folder,
      startedNs: BigInt(startedNs),
      knownEdits: direction === "commit" ? conflicts : [],
      findUsers: (files) => channel.call("fileUsers", files),
      isShared: (path) => this.isShared(path),
      completePlans: () => completePlans(this.folder, this.staged),
      savePlans: () => replaceStaged(this.folder, this.staged),
      records: this.records(),
    });
  }
}
