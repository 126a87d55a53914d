import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { Execution } from "./execution";
import { mountPlan } from "./mount-plan";
import type { Sandbox } from "./sandbox";
import { Snapshot } from "./snapshot";

/** Long enough for the last command's answer to reach its agent before the next one's mounts compete with it. */
const SPARE_DELAY_MS = 8;

/** New namespaces and new overlays, in which nothing has run. Each serves one command. */
interface Cell {
  folder: string;
  snapshot: Snapshot;
  execution: Execution;
}

/**
 * Makes cells, and keeps one ready between commands, since mounting is most of what a small command costs. A spare has
 * looked nothing up in the workspace, so it sees it as it is when its command starts.
 */
export class Cells {
  private readonly folder: string;
  private spare: Cell | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly sandbox: Sandbox) {
    this.folder = `${sandbox.state}/spare`;
    if (existsSync(this.folder)) sandbox.system.removeTrees(this.folder);
  }

  /** Gives the cell's layers the command's own folder. */
  async take(folder: string): Promise<Cell> {
    clearTimeout(this.timer);
    if (!this.spare?.execution.isAlive) this.discardSpare();
    const cell = this.spare ?? this.make();
    this.spare = undefined;
    try {
      await cell.execution.mounted;
      cell.snapshot.moveTo(folder);
      return cell;
    } catch (error) {
      this.discard(cell);
      throw error;
    }
  }

  prepareSpare(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      try {
        this.spare ??= this.make();
      } catch {
        // The next command makes its own, and reports why it cannot.
      }
    }, SPARE_DELAY_MS);
  }

  /** A spare has looked up its mount points, so it would miss a later change to the session's layer. */
  discardSpare(): void {
    clearTimeout(this.timer);
    if (this.spare) this.discard(this.spare);
    this.spare = undefined;
  }

  private make(): Cell {
    const { system, volumes, spec, state, view } = this.sandbox;
    const folder = `${this.folder}/${randomUUID()}`;
    const snapshot = new Snapshot(system, volumes, folder);
    const sharedMemoryBytes = Math.ceil(spec.limits.memoryBytes / 4);
    const mounts = mountPlan(volumes, { state, view, folder, privileged: system.privileged, sharedMemoryBytes });
    return { folder, snapshot, execution: new Execution(system.program, spec.limits, mounts) };
  }

  private discard({ execution, folder }: Cell): void {
    execution.abort();
    const remove = (): void => this.sandbox.system.removeTrees(folder);
    // What cannot be removed now goes when the sandbox next opens.
    execution.finished.then(remove, remove).catch(() => {});
  }
}
