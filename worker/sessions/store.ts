import { randomUUID } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { opendir } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "@/lib/domain/common/sha256";
import { flushAll } from "@/worker/files/durable";
import type { Runtime } from "@/worker/launchers/launcher";
import type { CarriedState } from "@/worker/supervisor/protocol";
import type { Workspace } from "@/worker/workspace";

const FORMAT_VERSION = 1;

/** One session in one workspace. */
export interface SandboxRecord {
  sessionId: string;
  runtime: Runtime;
  workspace: Workspace;
  image?: string;
}

export interface CommittedRecord {
  id: string;
  key: string;
  bytes: number;
  at: number;
}

function readJson<Shape>(path: string): Shape | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

function writeJson(path: string, value: object): void {
  writeFileSync(`${path}.new`, JSON.stringify({ version: FORMAT_VERSION, ...value }), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}

function readLink(path: string): string | undefined {
  return lstatSync(path, { throwIfNoEntry: false }) && readlinkSync(path);
}

/**
 * What the worker remembers across restarts, under `CAPER_HOME/worker`. A command's record is a link whose text is
 * the data: it appears whole or not at all, and needs no disk block.
 */
export class Store {
  private readonly folder: string;

  constructor(home: string) {
    this.folder = join(home, "worker");
    for (const name of ["sandboxes", "sessions", "pending", "settling", "committed"]) {
      mkdirSync(this.path(name), { recursive: true, mode: 0o700 });
    }
  }

  workerId(): string {
    if (!readLink(this.path("id"))) symlinkSync(randomUUID(), this.path("id"));
    return readlinkSync(this.path("id"));
  }

  async addSandbox(record: SandboxRecord): Promise<string> {
    const { sessionId, runtime, workspace, image } = record;
    const identity = JSON.stringify([sessionId, runtime, workspace.identity, workspace.folders, image]);
    const key = sha256(identity).slice(0, 16);
    const file = this.path("sandboxes", key, "sandbox.json");
    if (existsSync(file)) return key;
    mkdirSync(this.stateOf(key), { recursive: true });
    writeJson(file, record);
    await flushAll([file, this.path("sandboxes", key), this.path("sandboxes")]);
    return key;
  }

  sandbox(key: string): SandboxRecord | undefined {
    return readJson(this.path("sandboxes", key, "sandbox.json"));
  }

  stateOf(key: string): string {
    return this.path("sandboxes", key, "state");
  }

  /** Each with the time at which its supervisor last ran, or undefined once its session has been ended. */
  sandboxes(): { key: string; usedAt: number | undefined }[] {
    return readdirSync(this.path("sandboxes")).map((key) => ({
      key,
      usedAt: statSync(this.path("sandboxes", key, "used"), { throwIfNoEntry: false })?.mtimeMs,
    }));
  }

  markUsed(key: string, used: boolean): void {
    const path = this.path("sandboxes", key, "used");
    if (!used) rmSync(path, { force: true });
    else if (existsSync(path)) utimesSync(path, new Date(), new Date());
    else writeFileSync(path, "");
  }

  removeSandbox(key: string): void {
    rmSync(this.path("sandboxes", key), { recursive: true, force: true });
  }

  /** Throws if the command is pending already. */
  addPending(id: string, key: string): void {
    symlinkSync(key, this.path("pending", id));
  }

  pendingKey(id: string): string | undefined {
    return readLink(this.path("pending", id));
  }

  pendingIds(): string[] {
    return readdirSync(this.path("pending"));
  }

  flushPending(): Promise<void> {
    return flushAll([this.path("pending")]);
  }

  removePending(id: string): void {
    for (const kind of ["settling", "pending"]) rmSync(this.path(kind, id), { force: true });
  }

  /** Notes that a commit or undo may have begun, for the next worker to look at first. */
  markSettling(id: string): void {
    try {
      symlinkSync(id, this.path("settling", id));
    } catch {
      // Marked already, or the disk is full. The app repeats its instruction either way.
    }
  }

  settlingIds(): string[] {
    return readdirSync(this.path("settling"));
  }

  addCommitted(id: string, key: string, bytes: number): void {
    if (!this.committed(id)) symlinkSync(`${key}:${bytes}:${Date.now()}`, this.path("committed", id));
  }

  committed(id: string): CommittedRecord | undefined {
    const [key, bytes, at] = readLink(this.path("committed", id))?.split(":") ?? [];
    return key === undefined ? undefined : { id, key, bytes: Number(bytes), at: Number(at) };
  }

  /** There can be tens of thousands, so commands go on while it reads. */
  async allCommitted(): Promise<CommittedRecord[]> {
    const records: CommittedRecord[] = [];
    for await (const { name } of await opendir(this.path("committed"))) {
      const record = this.committed(name);
      if (record) records.push(record);
    }
    return records;
  }

  removeCommitted(id: string): void {
    rmSync(this.path("committed", id), { force: true });
  }

  carried(sessionId: string): CarriedState | undefined {
    return readJson(this.sessionFile(sessionId));
  }

  carry(sessionId: string, state: CarriedState): void {
    writeJson(this.sessionFile(sessionId), state);
  }

  forgetSessionsBefore(time: number): void {
    for (const name of readdirSync(this.path("sessions"))) {
      if (statSync(this.path("sessions", name)).mtimeMs < time) rmSync(this.path("sessions", name));
    }
  }

  private sessionFile(sessionId: string): string {
    return this.path("sessions", `${sha256(sessionId).slice(0, 32)}.json`);
  }

  private path(...names: string[]): string {
    const [, name] = names;
    if (name !== undefined && !/^\w[\w.-]*$/.test(name)) throw new Error(`${JSON.stringify(name)} is not an id`);
    return join(this.folder, ...names);
  }
}
