import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { Execution } from "@/worker/sandbox/run/execution";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import { Layout } from "./layout";
import { mountPlan } from "./mount-plan";
import { Snapshot } from "./snapshot";

/** Lets the supervisor first finish what it is doing: starting a command, or answering for one. */
const SPARE_DELAY_MS = 1;
/** An errand waits for no process, so making a spare meanwhile would hold up its verdict. */
const SPARE_DELAY_AFTER_ERRAND_MS = 30;

/** New namespaces and new overlays, in which nothing has run. Each serves one command. */
export interface Cell {
  folder: string;
  layout: Layout;
  snapshot: Snapshot;
  execution: Execution;
}

/**
 * Makes cells, and keeps one ready between commands, since mounting is most of what a small command costs. A spare has
 * looked nothing up in the workspace, so it sees it as it is when its command starts.
 */
export class Cells {
  layout: Layout;
  private readonly folder: string;
  /** Layouts that are out of date, but that a command may still run on. */
  private readonly retired: Layout[] = [];
  private spare: Cell | undefined;
  private removals = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly sandbox: Sandbox) {
    this.folder = `${sandbox.state}/spare`;
    if (existsSync(this.folder)) sandbox.system.removeTrees(this.folder);
    this.layout = new Layout(sandbox);
  }

  /** Gives the cell's layers the command's own folder. */
  async take(folder: string, isErrand: boolean): Promise<Cell> {
    clearTimeout(this.timer);
    if (!this.layout.isCurrent()) {
      this.discardSpare();
      this.retired.push(this.layout);
      this.layout = new Layout(this.sandbox);
    }
    if (!this.spare?.execution.isAlive || !this.spare.snapshot.isCurrent()) this.discardSpare();
    const cell = this.spare ?? this.make();
    this.spare = undefined;
    try {
      await cell.execution.mounted;
      cell.snapshot.moveTo(folder);
      // Now, while the app and the database have nothing to do.
      this.prepareSpare(isErrand ? SPARE_DELAY_AFTER_ERRAND_MS : SPARE_DELAY_MS);
      return cell;
    } catch (error) {
      this.discard(cell);
      throw error;
    }
  }

  prepareSpare(delayMs = SPARE_DELAY_MS): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      try {
        this.spare ??= this.make();
      } catch {
        // The next command makes its own, and reports why it cannot.
      }
    }, delayMs);
  }

  /** A spare has looked up its mount points, so it would miss a later change on the way to them. */
  discardSpare(): void {
    clearTimeout(this.timer);
    if (this.spare) this.discard(this.spare);
    this.spare = undefined;
  }

  /** Call it only while no command runs. */
  removeRetiredLayouts(): void {
    const views = this.retired.splice(0).map(({ view }) => view);
    if (views.length > 0) this.sandbox.system.removeTrees(...views);
  }

  /** Resolves once no spare is left, not even one that is still mounting. */
  async close(): Promise<void> {
    this.discardSpare();
    await this.removals;
  }

  private make(): Cell {
    const { system, spec, state, devices } = this.sandbox;
    const { layout } = this;
    const { volumes, view } = layout;
    const folder = `${this.folder}/${randomUUID()}`;
    const snapshot = new Snapshot(system, volumes, folder);
    const sharedMemoryBytes = Math.ceil(spec.limits.memoryBytes / 4);
    const mounts = mountPlan(volumes, {
      state,
      view,
      devices,
      folder,
      privileged: system.privileged,
      sharedMemoryBytes,
    });
    return { folder, layout, snapshot, execution: new Execution(system, spec.limits, mounts) };
  }

  private discard({ execution, folder }: Cell): void {
    execution.abort();
    const remove = (): void => this.sandbox.system.removeTrees(folder);
    // What cannot be removed now goes when the sandbox next opens.
    const removed = execution.finished.then(remove, remove).catch(() => {});
    this.removals = this.removals.then(() => removed);
  }
}
