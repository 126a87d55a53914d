import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Outcome } from "@/lib/domain/worker-protocol";
import { toDisplay } from "@/worker/files/raw-path";
import { Journal } from "@/worker/layers/journal";
import { completePlan } from "@/worker/layers/plan";
import { mergeIntoSession, unmergeFromSession } from "@/worker/layers/session-layer";
import { fillSlots, flushTrees } from "@/worker/layers/slots";
import { topNode } from "@/worker/layers/stack";
import type { Direction } from "@/worker/layers/steps";
import { type Participant, Transaction, type TransactionResult } from "@/worker/layers/transaction";
import type { Fault, Settlement } from "./protocol";
import type { Sandbox } from "./sandbox";
import { listingPath, MACHINE_BOOT, readStaged, type Staged, stagedFiles } from "./staged";
import { type Volume, volumeName } from "./volumes";

const MAX_NAMED_CONFLICTS = 200;

function failed(message: string): Settlement {
  return { outcome: { kind: "failed", message } };
}

function conflict(paths: string[]): Outcome {
  return { kind: "conflict", paths: [...new Set(paths)].sort().slice(0, MAX_NAMED_CONFLICTS).map(toDisplay) };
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
    private readonly folder: string,
    private readonly staged: Staged,
  ) {}

  static load(sandbox: Sandbox, folder: string): Settler | undefined {
    const staged = readStaged(folder);
    return staged && new Settler(sandbox, folder, staged);
  }

  get changesSession(): boolean {
    return this.staged.sessionTargets.length > 0;
  }

  async flush(): Promise<void> {
    const uppers = this.staged.plans.map(({ target }) => this.own(target, "upper"));
    await flushTrees(this.sandbox.system, uppers, [...this.records(), this.folder]);
    writeFileSync(`${this.folder}/flushed`, "");
    await flushTrees(this.sandbox.system, [], [this.folder]);
  }

  async commit(reportHash: string, fault?: Fault): Promise<Settlement> {
    const { staged, folder } = this;
    if (!this.hasBegun("commit")) {
      if (reportHash !== staged.reportHash) return failed("The verdict is on a report other than this command's.");
      if (staged.conflicts.length > 0) return { outcome: conflict(staged.conflicts) };
      if (staged.machineBoot !== MACHINE_BOOT && !existsSync(`${folder}/flushed`)) {
        return failed("The machine restarted before the command's changes were on disk. Run it again.");
      }
    }
    const result = await this.transact("commit", fault);
    if (result.kind !== "applied") return this.refusal(result);
    this.forEachSessionVolume((volume, layer) => {
      const base = topNode(volume.lowers.slice(1));
      mergeIntoSession(
        this.sandbox.system,
        this.own(volume.target, "upper"),
        layer,
        base,
        this.own(volume.target, "kept"),
      );
    });
    const undoBytes = staged.plans.reduce((sum, plan) => sum + plan.displacedBytes, 0);
    return { outcome: { kind: "committed" }, shell: staged.shell, undoBytes };
  }

  async undo(fault?: Fault): Promise<Settlement> {
    if (!this.hasBegun("undo") && this.staged.plans.some(({ target }) => !existsSync(this.own(target, "slots")))) {
      return failed("There was no room to keep what this command replaced.");
    }
    const result = await this.transact("undo", fault);
    if (result.kind !== "applied") return this.refusal(result);
    this.forEachSessionVolume((volume, layer) =>
      unmergeFromSession(this.sandbox.system, layer, this.own(volume.target, "kept")),
    );
    return { outcome: { kind: "undone" } };
  }

  async recover(): Promise<Settlement | null> {
    if (this.hasBegun("undo")) return this.undo();
    if (this.hasBegun("commit")) return this.commit(this.staged.reportHash);
    this.transaction("commit").removeStaging();
    return null;
  }

  private hasBegun(direction: Direction): boolean {
    return new Journal(this.folder, direction).progress !== undefined;
  }

  private records(): string[] {
    return [...stagedFiles(this.folder, this.staged), dirname(this.folder)];
  }

  private own(target: string, part: "upper" | "slots" | "kept"): string {
    return `${this.folder}/${volumeName(target)}/${part}`;
  }

  private refusal(result: Exclude<TransactionResult, { kind: "applied" }>): Settlement {
    return result.kind === "conflict"
      ? { outcome: conflict(result.paths) }
      : failed(`Nothing was changed: ${toDisplay(result.message)}`);
  }

  private forEachSessionVolume(change: (volume: Volume, layer: string) => void): void {
    for (const volume of this.sandbox.volumes.filter(({ target }) => this.staged.sessionTargets.includes(target))) {
      change(volume, volume.lowers[0] as string);
    }
  }

  private async transact(direction: Direction, fault: Fault | undefined): Promise<TransactionResult> {
    return this.staged.plans.length === 0 ? { kind: "applied" } : this.transaction(direction, fault).run();
  }

  private transaction(direction: Direction, fault?: Fault): Transaction {
    const { system, spec } = this.sandbox;
    const { plans, startedNs, overlayPrefix } = this.staged;
    const participants = plans.map((plan): Participant => {
      const root = spec.real.find(({ target }) => target === plan.target)?.source;
      if (!root) throw new Error(`${plan.target} is not part of this sandbox`);
      return { plan, root, slots: this.own(plan.target, "slots") };
    });
    return new Transaction({
      system,
      direction,
      folder: this.folder,
      participants,
      sinceNs: direction === "commit" ? BigInt(startedNs) : undefined,
      prepare: () => {
        for (const { plan, slots } of direction === "commit" ? participants : []) {
          fillSlots(system, plan, this.own(plan.target, "upper"), slots, overlayPrefix);
        }
      },
      completePlans: () => {
        for (const plan of plans)
          if (plan.needsListing) completePlan(plan, readFileSync(listingPath(this.folder, plan)));
      },
      records: this.records(),
      checkpoint: checkpointFor(fault),
    });
  }
}
