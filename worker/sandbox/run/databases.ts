import { constants, readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { statEntry } from "@/lib/entries/entries";
import type { EntryStats } from "@/lib/entries/entry-stats";
import { below, innermost, relativeTo } from "@/lib/entries/paths";
import { usesOf } from "@/worker/sandbox/layers/files-in-use";
import type { FolderPlan } from "@/worker/sandbox/layers/plan";
import { stepsOf } from "@/worker/sandbox/layers/plan";
import type { Handle, RootedPath, System } from "@/worker/sandbox/layers/system";
import type { Snapshot } from "@/worker/sandbox/view/snapshot";
import { isReal, type Volume } from "@/worker/sandbox/view/volumes";
import { awaitLaterTick } from "./file-clock";

/** The bytes that SQLite locks, from its file format and its description of the WAL index. */
const READERS = [0x40000002, 510] as const;
const WRITER = [0x40000001, 1] as const;
/** Two readers' places in the index: one keeps checkpoints out of the database, and one keeps the log from restarting. */
const LOG_READERS = [123, 2] as const;
const WRITE_VERSION_OFFSET = 18;
const WAL_VERSION = 2;

const SIDE_FILES = ["-wal", "-shm", "-journal"];
const LOCK_WAIT_MS = 5000;
const LOCK_RETRY_MS = 5;

interface Copy {
  volume: Volume;
  /** Relative to the volume. */
  path: string;
  database: EntryStats;
  log: EntryStats | undefined;
}

function isUnwritten(was: EntryStats | undefined, is: EntryStats | undefined): boolean {
  if (!was?.size) return !is?.size;
  return was.ino === is?.ino && was.size === is.size && was.mtimeNs === is.mtimeNs;
}

/**
 * SQLite opens its files for writing even to read them, and its locks do not reach through an overlay. So when a command
 * first opens a database, this copies it as a reader would see it, and stands in for the machine's other connections.
 * If the command then writes nothing, the copy is no change, whatever has become of the real one.
 */
export class Databases {
  private readonly seen = new Set<string>();
  private readonly copies: Copy[] = [];
  private readonly standIns: Handle[] = [];

  constructor(
    private readonly system: System,
    private readonly snapshot: Snapshot,
    private readonly volumes: Volume[],
  ) {}

  /** The command waits meanwhile. `commandRoot` is where the supervisor finds the command's own view. */
  async noteOpening(path: string, commandRoot: string): Promise<void> {
    const volume = innermost(this.volumes, path);
    if (this.seen.has(path) || !volume || !isReal(volume)) return;
    this.seen.add(path);
    const view = this.snapshot.view();
    const stored = view.before(path)?.storedAt;
    // Only the command's own layer is asked about side files, which on the machine come and go between two looks.
    const upper = below(this.snapshot.upper(volume), relativeTo(volume.target, path));
    if (!stored || view.after(path)?.storedAt !== stored || SIDE_FILES.some((end) => statEntry(upper + end))) return;
    const held: Handle[] = [];
    try {
      await this.copy(volume, relativeTo(volume.target, path), [commandRoot, path.slice(1)], held);
    } catch {
      // The command's own open meets the same error. If not, its copy is compared like any other file's.
    } finally {
      for (const handle of held) handle.close();
    }
  }

  /** Where the layer holds the files of databases that the command has only read. */
  unwritten(): string[] {
    return this.copies.flatMap(({ volume, path, database, log }) => {
      const upper = below(this.snapshot.upper(volume), path);
      const now = statEntry(upper);
      const isSame = now?.ctimeNs === database.ctimeNs && now.mode === database.mode && isUnwritten(database, now);
      return isSame && isUnwritten(log, statEntry(`${upper}-wal`)) ? ["", ...SIDE_FILES].map((end) => upper + end) : [];
    });
  }

  /** A database and its log only make sense together, so a change to one needs the other as it was. */
  addGuards(plan: FolderPlan): void {
    if (this.copies.length === 0) return;
    const changed = new Set(stepsOf(plan).map(({ path }) => path));
    for (const { volume, path } of this.copies) {
      const files = [path, `${path}-wal`, `${path}-journal`];
      if (volume.target !== plan.target || !files.some((file) => changed.has(file))) continue;
      plan.databases = [...(plan.databases ?? []), path];
      for (const file of files.filter((name) => !changed.has(name))) {
        for (const guards of Object.values(plan.guards)) guards.push([file, "unwritten"]);
      }
    }
  }

  close(): void {
    for (const handle of this.standIns.splice(0)) handle.close();
  }

  private async copy(volume: Volume, path: string, [commandRoot, seenAs]: RootedPath, held: Handle[]): Promise<void> {
    const { system } = this;
    const exists = (suffix: string): boolean => !!statEntry(below(volume.source, path + suffix))?.isFile();
    const hold = (suffix: string): Handle => {
      held.push(system.open([volume.source, path + suffix], constants.O_RDONLY));
      return held.at(-1) as Handle;
    };
    const isLocked = (): boolean => usesOf(system, volume.source, [path])[0] === "locked";
    const wasLocked = isLocked();
    const real = hold("");
    const isReadable =
      (await this.awaitLock(real, READERS)) && (!exists("-shm") || (await this.awaitLock(hold("-shm"), LOG_READERS)));

    // Opening a file for writing copies it up.
    const own = system.open([commandRoot, seenAs], constants.O_RDWR);
    this.standIns.push(own);
    if (exists("-wal")) system.open([commandRoot, `${seenAs}-wal`], constants.O_RDWR).close();
    // The overlay remembers that a name was missing, so one that the machine makes later stays out of sight.
    statEntry(below(commandRoot, `${seenAs}-wal`));
    const seesJournal = statEntry(below(commandRoot, `${seenAs}-journal`)) !== undefined;
    // To the command, the journal of a writer that is at work would look like that of one that has crashed.
    if (seesJournal && !(system.tryLockBytes(real, "shared", ...WRITER) && exists("-journal")))
      system.call("unlink", commandRoot, `${seenAs}-journal`);
    for (const handle of held.splice(0)) handle.close();

    const version = Buffer.alloc(1);
    system.withDescriptor(own, constants.O_RDONLY, (file) => readSync(file, version, 0, 1, WRITE_VERSION_OFFSET));
    if (!isReadable) system.tryLockBytes(own, "exclusive", ...READERS);
    // The last connection to close moves the log into the database and deletes it.
    else if (version[0] === WAL_VERSION && (wasLocked || isLocked())) system.tryLockBytes(own, "shared", ...READERS);

    const upper = below(this.snapshot.upper(volume), path);
    const [database, log] = [statEntry(upper), statEntry(`${upper}-wal`)];
    if (database) this.copies.push({ volume, path, database, log });
    for (const stats of [database, log]) if (stats) await awaitLaterTick(stats.mtimeNs);
  }

  private async awaitLock(file: Handle, [start, length]: readonly [number, number]): Promise<boolean> {
    const deadline = Date.now() + LOCK_WAIT_MS;
    while (!this.system.tryLockBytes(file, "shared", start, length)) {
      if (Date.now() > deadline) return false;
      await sleep(LOCK_RETRY_MS);
    }
    return true;
  }
}
