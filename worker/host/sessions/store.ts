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
import { flushAll } from "@/lib/entries/durable";
import { type CarriedState, type ReadFiles, SET_ASIDE_FOLDER } from "@/worker/channel/messages";
import type { RuntimeName } from "@/worker/host/runtimes/runtime";
import type { Workspace } from "@/worker/host/workspace";

/** A sandbox of version 1 may have a session layer over the machine's own files. */
const FORMAT_VERSION = 2;

/** Where changes go that an earlier release kept in a session's layer. Only the user deletes them. */
export function setAsideFolder(home: string): string {
  return join(home, SET_ASIDE_FOLDER);
}

/** What a commit counts as until its folder has been trimmed. */
const UNCOUNTED_BYTES = 1;

/** One session in one workspace. */
export interface SandboxRecord {
  sessionId: string;
  runtime: RuntimeName;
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

  constructor(private readonly home: string) {
    this.folder = join(home, "worker");
    for (const name of ["sandboxes", "sessions", "pending", "settling", "committed", "reads"]) {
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

  isOutdated(key: string): boolean {
    return readJson<{ version: number }>(this.path("sandboxes", key, "sandbox.json"))?.version === 1;
  }

  markUpToDate(key: string): void {
    writeJson(this.path("sandboxes", key, "sandbox.json"), { ...this.sandbox(key), version: FORMAT_VERSION });
  }

  /** Takes what the supervisor has set aside out of the sandbox, which does not last. Returns where it is now. */
  collectSetAside(key: string): string | undefined {
    const from = join(this.stateOf(key), SET_ASIDE_FOLDER);
    if (!existsSync(from)) return undefined;
    const folder = join(setAsideFolder(this.home), `${key}-${Date.now()}`);
    mkdirSync(setAsideFolder(this.home), { recursive: true, mode: 0o700 });
    renameSync(from, folder);
    rmSync(this.path("sandboxes", key, "untold"), { force: true });
    symlinkSync(folder, this.path("sandboxes", key, "untold"));
    return folder;
  }

  /** Once only: the folder of set-aside changes that the session's agent has not been told of. */
  takeUntold(key: string): string | undefined {
    const folder = readLink(this.path("sandboxes", key, "untold"));
    if (folder) rmSync(this.path("sandboxes", key, "untold"));
    return folder;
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
    for (const kind of ["reads", "settling", "pending"]) rmSync(this.path(kind, id), { force: true });
  }

  /** Notes that a commit or undo may have begun, for the next worker to look at first. */
  markSettling(id: string): void {
    try {
      symlinkSync(id, this.path("settling", id));
    } catch {
      // Marked already, or the disk is full. The app repeats its instruction either way.
    }
  }

  /** The commit has changed nothing, and may be tried again. */
  unmarkSettling(id: string): void {
    rmSync(this.path("settling", id), { force: true });
  }

  saveReads(id: string, reads: ReadFiles): void {
    if (this.pendingKey(id)) writeFileSync(this.path("reads", id), JSON.stringify(reads), { mode: 0o600 });
  }

  /** None once a commit may have begun, whose own changes would then count. */
  reads(id: string): ReadFiles | undefined {
    const isWaiting = existsSync(this.path("reads", id)) && !readLink(this.path("settling", id));
    return isWaiting ? readJson(this.path("reads", id)) : undefined;
  }

  /** The commands that have had to wait for their verdicts. */
  waitingIds(): string[] {
    return readdirSync(this.path("reads"));
  }

  settlingIds(): string[] {
    return readdirSync(this.path("settling"));
  }

  addCommitted(id: string, key: string): void {
    if (!this.committed(id)) symlinkSync(`${key}:${UNCOUNTED_BYTES}:${Date.now()}`, this.path("committed", id));
  }

  /** Nothing is kept of a command that changed nothing, and its size is 0. */
  resizeCommitted(id: string, bytes: number): void {
    const record = this.committed(id);
    if (!record || record.bytes === bytes) return;
    rmSync(this.path("resized"), { force: true });
    symlinkSync(`${record.key}:${bytes}:${record.at}`, this.path("resized"));
    renameSync(this.path("resized"), this.path("committed", id));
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
