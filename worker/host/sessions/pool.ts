import { realpathSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { WorkerEnd } from "@/worker/channel/calls";
import { limitsOf, type WorkerConfig } from "@/worker/host/config";
import { findFileUsers } from "@/worker/host/file-users";
import { chooseRuntime } from "@/worker/host/runtimes/choose";
import type { Runtime } from "@/worker/host/runtimes/runtime";
import { identityOf, Refusal } from "@/worker/host/workspace";
import { Link } from "./link";
import { sandboxSpec, shownInImage } from "./spec";
import type { Store } from "./store";

/** Long enough for an earlier command's commit to be tidied up. */
const RENEWAL_WAIT_MS = 3000;

interface Entry {
  link: Promise<Link>;
  /** The settings that it was opened with, of those that floors can change. */
  settings: string;
  users: number;
  usedAt: number;
}

export interface PoolOptions {
  /** As the user wrote it, links and all. */
  home: string;
  config: WorkerConfig;
  runtime: Runtime;
  store: Store;
  /** Adds the worker's handlers to a new supervisor's channel. `claim` throws for a command of another sandbox. */
  serve(channel: WorkerEnd, claim: (commandId: string) => void): void;
}

/** The running supervisors. One is started when it is needed, also after a crash, and closed when idle. */
export class Pool {
  private readonly entries = new Map<string, Entry>();
  private readonly chores = new Map<string, Promise<void>>();
  private closed = false;

  constructor(private readonly options: PoolOptions) {}

  async use<Result>(key: string, work: (link: Link) => Promise<Result>): Promise<Result> {
    const entry = this.entries.get(key) ?? this.add(key);
    entry.users++;
    try {
      return await work(await entry.link);
    } finally {
      entry.users--;
      entry.usedAt = Date.now();
    }
  }

  /** Before a command: closes a sandbox that was opened under other floors, so that it is opened anew. */
  async renewIfStale(key: string): Promise<void> {
    const deadline = Date.now() + RENEWAL_WAIT_MS;
    for (;;) {
      const entry = this.entries.get(key);
      if (!entry || entry.settings === this.settings()) return;
      if (entry.users === 0) return this.asChore(key, this.close(key));
      if (Date.now() > deadline) {
        throw new Refusal(
          "An admin has changed what sandboxes may see or use, and this session still runs a command under the earlier settings. Nothing ran. Let that command end, or stop it if `caper jobs` lists it, and run this again.",
        );
      }
      await sleep(50);
    }
  }

  /** For deleting layers, which needs the supervisor's rights but neither the workspace nor the image. */
  async withStore(key: string, work: (link: Link) => Promise<void>): Promise<void> {
    if (this.isOpen(key)) return this.use(key, work);
    const chore = this.afterChores(key).then(async () => {
      const link = await this.start(key, { open: false });
      await work(link).finally(() => link.close());
    });
    await this.asChore(key, chore);
  }

  isOpen(key: string): boolean {
    return this.entries.has(key);
  }

  async runtimeOf(key: string): Promise<Runtime> {
    const { store, runtime, home } = this.options;
    // What one runtime stored, only that runtime can finish.
    const name = store.sandbox(key)?.runtime ?? runtime.name;
    return name === runtime.name ? runtime : chooseRuntime(name, realpathSync(home));
  }

  async closeIdle(idleMs: number): Promise<void> {
    const idle = [...this.entries].filter(([, { users, usedAt }]) => users === 0 && Date.now() - usedAt >= idleMs);
    await Promise.all(idle.map(([key]) => this.close(key)));
  }

  async closeAll(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.entries.keys()].map((key) => this.close(key)));
  }

  private async close(key: string): Promise<void> {
    const link = this.entries.get(key)?.link;
    this.entries.delete(key);
    await link?.then((started) => started.close()).catch(() => {});
    this.markUsed(key);
  }

  private markUsed(key: string): void {
    try {
      this.options.store.markUsed(key, true);
    } catch {
      // On a full disk, a commit must still be able to finish.
    }
  }

  private settings(): string {
    const { hide, limits } = this.options.config;
    return JSON.stringify([hide, limits]);
  }

  private async asChore(key: string, chore: Promise<void>): Promise<void> {
    this.chores.set(key, chore);
    await chore.finally(() => this.chores.get(key) === chore && this.chores.delete(key));
  }

  /** One supervisor at a time has a sandbox's layers. */
  private async afterChores(key: string): Promise<void> {
    await this.chores.get(key)?.catch(() => {});
  }

  private add(key: string): Entry {
    const entry = {
      link: this.afterChores(key).then(() => this.start(key, { open: true })),
      settings: this.settings(),
      users: 0,
      usedAt: Date.now(),
    };
    const forget = (): boolean => this.entries.get(key) === entry && this.entries.delete(key);
    entry.link.then((link) => link.channel.closed).then(forget, forget);
    this.entries.set(key, entry);
    this.markUsed(key);
    return entry;
  }

  private async start(key: string, { open }: { open: boolean }): Promise<Link> {
    const { config, store, serve } = this.options;
    if (this.closed) throw new Error("the worker is stopping");
    const { home } = this.options;
    const record = open ? store.sandbox(key) : undefined;
    if (open && !record) throw new Error("the worker no longer has this session");
    const runtime = await this.runtimeOf(key);
    const shown =
      record &&
      (record.image || !runtime.seesMachine
        ? shownInImage(config, record.workspace, home)
        : { folders: [], files: [] });
    const folders = record && shown ? [...record.workspace.folders.filter(identityOf), ...shown.folders] : [];
    const request = { key, state: store.stateOf(key), folders, image: record?.image, limits: limitsOf(config) };
    const link = new Link(await runtime.launch(request));
    try {
      serve(link.channel, (id) => {
        if (store.pendingKey(id) !== key) throw new Error("that command is not this sandbox's");
      });
      link.channel.handle("fileUsers", findFileUsers);
      await link.call("start", link.launched.store);
      if (record && shown) await link.call("open", sandboxSpec(config, record.workspace, link.launched, shown, home));
      return link;
    } catch (error) {
      await link.close();
      throw error;
    }
  }
}
