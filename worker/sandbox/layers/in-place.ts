import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readFileSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { errorCode } from "@/lib/domain/common/errors";
import { statEntry, withFile } from "@/lib/entries/entries";
import { below } from "@/lib/entries/paths";
import { setAttributes } from "./attributes";
import { bytesIn, copyRange, isMixOf, type Range, type Stretch, within } from "./byte-ranges";
import { findEdits } from "./expectation";
import { MACHINE_BOOT } from "./machine-boot";
import { type FileState, invert, type WriteStep } from "./plan";
import type { Handle, System } from "./system";

const { O_RDONLY, O_RDWR, O_WRONLY, O_APPEND } = constants;

/** How far each write has got, as one letter. */
const Mark = { untouched: "u", begun: "b", done: "d" } as const;
type Mark = (typeof Mark)[keyof typeof Mark];

/** Another process has locked the file, or runs it. */
export class FileBusy extends Error {}

export function changesBytes({ ranges, before, after }: WriteStep): boolean {
  return ranges.length > 0 || before.size !== after.size;
}

function isAppend({ ranges, before, after }: WriteStep): boolean {
  return `${ranges}` === `${before.size},${after.size}`;
}

/** Where each of the step's ranges is in this side's pack. */
function packedRanges({ ranges }: WriteStep, { size, offset }: FileState): { range: Range; packed: Range }[] {
  let position = offset;
  return ranges.map((range) => {
    const start = position;
    position += bytesIn(within([range], size));
    return { range, packed: [start, position] };
  });
}

/**
 * Changes real files in place, so that open handles, watchers and hard links see it. Two packs in the command's folder
 * hold the bytes that differ, one for each side, so a write can be finished or taken back after a crash.
 */
export class InPlace {
  private marks: string[] | undefined;

  constructor(
    private readonly system: System,
    private readonly root: string,
    /** Holds the packs. */
    private readonly folder: string,
    private readonly steps: WriteStep[],
  ) {}

  static packPath(folder: string, pack: FileState["pack"]): string {
    return `${folder}/${pack}.pack`;
  }

  /** Copies one side's bytes from the files that have them now. Returns the pack's path, for the caller to flush. */
  pack(side: FileState["pack"], from: string): string[] {
    const needed = this.steps.filter((step) => within(step.ranges, step[side].size).length > 0);
    if (needed.length === 0) return [];
    const path = InPlace.packPath(this.folder, side);
    // An earlier attempt has made the pack, and then deleted a file that went into it.
    if (existsSync(path) && needed.some((step) => !statEntry(below(from, step[side].path)))) return [path];
    const pack = openSync(path, "w", 0o600);
    try {
      for (const step of needed) {
        withFile(below(from, step[side].path), (file) => {
          for (const { range, packed } of packedRanges(step, step[side])) {
            copyRange(file, [range[0], range[0] + packed[1] - packed[0]], pack, packed[0]);
          }
        });
      }
    } finally {
      closeSync(pack);
    }
    return [path];
  }

  /** Takes the room for the marks now, since a disk can be full by the time that they are set. */
  resetMarks(): void {
    this.marks = Array(this.markCount).fill(Mark.untouched);
    if (this.steps.length > 0) writeFileSync(this.marksPath, MACHINE_BOOT + this.marks.join(""));
  }

  /** Does the write unless it is done. False if the file is not as expected. */
  advance(step: WriteStep, checkpoint: () => void): boolean {
    return this.markOf(step) === Mark.done || this.change(step, Mark.untouched, Mark.done, checkpoint);
  }

  /** Takes the write back if it was begun. An edit made since then wins. */
  retreat(step: WriteStep): void {
    if (this.markOf(step) !== Mark.untouched) this.change(invert(step) as WriteStep, Mark.done, Mark.untouched);
  }

  private get marksPath(): string {
    return `${this.folder}/marks`;
  }

  private get markCount(): number {
    return this.steps.reduce((count, { index }) => Math.max(count, index + 1), 0);
  }

  /** Marks are never flushed, so after a power cut only the files' content says how far a write got. */
  private markOf({ index }: WriteStep): string {
    if (!this.marks) {
      const text = existsSync(this.marksPath) ? readFileSync(this.marksPath, "latin1") : "";
      this.marks = text.startsWith(MACHINE_BOOT) ? [...text.slice(MACHINE_BOOT.length)] : [];
    }
    return this.marks[index] ?? Mark.begun;
  }

  private mark({ index }: WriteStep, mark: Mark): void {
    if (this.marks) this.marks[index] = mark;
    const file = openSync(this.marksPath, O_WRONLY | constants.O_CREAT);
    try {
      writeSync(file, mark, MACHINE_BOOT.length + index);
    } finally {
      closeSync(file);
    }
  }

  private change(step: WriteStep, from: Mark, to: Mark, checkpoint = (): void => {}): boolean {
    const { system } = this;
    const handle = this.open(step);
    try {
      const isUntouched = findEdits(step.before, below(this.root, step.path)).length === 0;
      if (!isUntouched && (this.markOf(step) === from || !this.isHalfDone(step, handle))) return false;
      this.mark(step, Mark.begun);
      if (changesBytes(step)) this.writeBytes(step, handle, isUntouched && isAppend(step), checkpoint);
      checkpoint();
      setAttributes(system, handle, step.after.attributes, step.after.extended);
      system.call("set-time", handle.descriptor, step.after.mtimeNs);
      this.mark(step, to);
      return true;
    } finally {
      handle.close();
    }
  }

  /** The lock keeps a database's other users out while its bytes change. */
  private open(step: WriteStep): Handle {
    if (!changesBytes(step)) return this.system.open([this.root, step.path], O_RDONLY);
    let handle: Handle;
    try {
      handle = this.system.open([this.root, step.path], O_RDWR);
    } catch (error) {
      throw errorCode(error) === "ETXTBSY" ? new FileBusy() : error;
    }
    if (this.system.tryLockBytes(handle, "exclusive", 0, 0)) return handle;
    handle.close();
    throw new FileBusy();
  }

  private withPack<Result>(step: WriteStep, state: FileState, use: (pack: number) => Result): Result {
    const isEmpty = within(step.ranges, state.size).length === 0;
    return isEmpty ? use(-1) : withFile(InPlace.packPath(this.folder, state.pack), use);
  }

  private isHalfDone(step: WriteStep, handle: Handle): boolean {
    const { before, after } = step;
    return this.system.withDescriptor(handle, O_RDONLY, (file) => {
      const { size } = fstatSync(file);
      if (size < Math.min(before.size, after.size) || size > Math.max(before.size, after.size)) return false;
      const stretches = (state: FileState, pack: number): Stretch[] =>
        packedRanges(step, state).map(({ packed: [start, end] }) => ({
          file: pack,
          position: start,
          length: end - start,
        }));
      return this.withPack(step, before, (earlier) =>
        this.withPack(step, after, (later) => {
          const [was, is] = [stretches(before, earlier), stretches(after, later)];
          return step.ranges.every((range, index) => isMixOf(file, range, was[index] as Stretch, is[index] as Stretch));
        }),
      );
    });
  }

  /** An append goes wherever the end is by now, so it overwrites no line that a log's writer has just added. */
  private writeBytes(step: WriteStep, handle: Handle, appends: boolean, checkpoint: () => void): void {
    this.system.withDescriptor(handle, appends ? O_WRONLY | O_APPEND : O_WRONLY, (file) => {
      this.withPack(step, step.after, (pack) => {
        const parts = packedRanges(step, step.after);
        // What makes the file longer goes first, so that a full disk is met before any earlier byte has changed.
        for (const grows of [true, false]) {
          for (const { range, packed } of parts) {
            if (range[0] >= step.before.size !== grows) continue;
            copyRange(pack, packed, file, appends ? null : range[0]);
            checkpoint();
          }
        }
      });
      if (!appends) ftruncateSync(file, step.after.size);
    });
  }
}
