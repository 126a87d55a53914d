import type { Process } from "@/lib/domain/report";
import { fromBytes, toDisplay } from "@/lib/entries/raw-path";
import type { Observation } from "@/worker/sandbox/report/observation";
import { Lineage } from "./lineage";
import { Frame } from "./tags";

/** Past these, memory would grow with the command. Going over is a gap in the report. */
const MAX_PROCESSES = 100_000;
const MAX_PATHS = 2_000_000;
/** What the kernel appends to the path of a file that has lost its name. */
const DELETED = " (deleted)";

interface Touch {
  /** Whether the command found the path there when it first touched it. */
  existed: boolean;
  process: string | undefined;
  /** The last call took the path away. */
  removed: boolean;
}

/** What the observer said of one command: who ran, and who touched what. */
export class Trace {
  readonly processes: Process[] = [];
  readonly opened: Observation["opened"] = new Map();
  readonly moves: Observation["moves"] = [];
  readonly gaps = new Set<string>();
  readonly leftovers: number[] = [];
  readonly lineage = new Lineage();
  /** Grows with all that is observed. */
  events = 0;
  /** Called when a path is first touched. */
  onTouch: ((path: string, existed: boolean) => void) | undefined;
  private readonly touched = new Map<string, Touch>();
  private readonly programs = new Map<number, Process | undefined>();
  private readonly groups = new Map<number, number>();

  record(kind: string, tid: number, payload: Buffer): void {
    const text = fromBytes(payload);
    if (kind !== Frame.read || !this.opened.has(text)) this.events++;
    if (kind === Frame.read) this.open(text, tid);
    else if (kind === Frame.changeExisting || kind === Frame.changeNew)
      this.touch(text, kind === Frame.changeExisting, tid);
    else if (kind === Frame.nameRemoved) this.remove(text);
    else if (kind === Frame.fileUnlinked) this.unlink(text);
    else if (kind === Frame.written) this.finishWriting(text, tid);
    else if (kind === Frame.openedAndWritten) this.openAndFinishWriting(text, tid);
    else if (kind === Frame.exec || kind === Frame.execCut) this.exec(tid, kind === Frame.execCut ? `${text}…` : text);
    else if (kind === Frame.rename || kind === Frame.link)
      this.move(kind === Frame.rename ? "rename" : "link", text, tid);
    else if (kind === Frame.thread) this.groups.set(tid, Number(text));
    else if (kind === Frame.process) this.fork(tid, Number(text));
    else if (kind === Frame.leftover) this.leftovers.push(tid);
    else if (kind === Frame.gap) this.gaps.add(text);
  }

  programOf(tid: number): Process | undefined {
    return this.programs.get(this.groups.get(tid) ?? tid);
  }

  /** From the command's shell down to this process. */
  chain(id: string | undefined): Process[] {
    const chain: Process[] = [];
    for (let next = id; next !== undefined; next = chain.at(-1)?.parent) {
      const process = this.processes[Number(next.slice(1)) - 1];
      if (!process) break;
      chain.push(process);
    }
    return chain.reverse();
  }

  /** A path that no call named went along with a folder above it. */
  changerOf(path: string): string | undefined {
    for (let place = path; place !== ""; place = place.slice(0, place.lastIndexOf("/"))) {
      const touch = this.touched.get(place);
      if (touch) return touch.process;
    }
    return undefined;
  }

  existed(path: string): boolean | undefined {
    return this.touched.get(path)?.existed;
  }

  private hasRoom(size: number, limit: number, what: string): boolean {
    if (size >= limit) this.gaps.add(`only the first ${limit.toLocaleString("en")} ${what} were recorded`);
    return size < limit;
  }

  private fork(pid: number, parent: number): void {
    this.groups.delete(pid);
    // An orphan's parent is gone before it is first seen.
    this.programs.set(pid, this.programOf(parent) ?? this.processes[0]);
  }

  private exec(tid: number, text: string): void {
    if (!this.hasRoom(this.processes.length, MAX_PROCESSES, "processes")) return;
    const [executable = "", ...args] = toDisplay(text).split("\0");
    const pid = this.groups.get(tid) ?? tid;
    const process = { id: `p${this.processes.length + 1}`, parent: this.programOf(tid)?.id, pid, executable, args };
    this.processes.push(process);
    this.programs.set(pid, process);
  }

  private open(path: string, tid: number): void {
    if (!this.opened.has(path) && this.hasRoom(this.opened.size, MAX_PATHS, "files read")) {
      this.opened.set(path, this.programOf(tid)?.id);
      // A removed file can still be opened through a descriptor in /proc.
      const formerPath = path.endsWith(DELETED) ? path.slice(0, -DELETED.length) : undefined;
      if (formerPath && this.touched.has(formerPath)) this.open(formerPath, tid);
    }
  }

  private touch(path: string, existed: boolean, tid: number): void {
    const process = this.programOf(tid)?.id;
    const earlier = this.touched.get(path);
    if (earlier) Object.assign(earlier, { process, removed: false });
    else if (this.hasRoom(this.touched.size, MAX_PATHS, "paths written")) {
      this.touched.set(path, { existed, process, removed: false });
      this.onTouch?.(path, existed);
    }
  }

  private remove(path: string): void {
    const touch = this.touched.get(path);
    if (touch) touch.removed = true;
  }

  private unlink(path: string): void {
    if (this.touched.has(path)) this.lineage.remove(path);
  }

  /** Any other open for writing was seen before it happened, so this names only the maker of a new file. */
  private finishWriting(path: string, tid: number): void {
    if (this.touched.get(path)?.removed !== false) this.touch(path, false, tid);
  }

  private openAndFinishWriting(path: string, tid: number): void {
    this.open(path, tid);
    this.finishWriting(path, tid);
  }

  private move(kind: "rename" | "link", text: string, tid: number): void {
    const [from = "", to = "", outlook] = text.split("\0");
    if (!this.hasRoom(this.moves.length, MAX_PATHS, "renames")) return;
    this.moves.push({ kind, from, to, process: this.programOf(tid)?.id });
    if (outlook === "exchanges") this.lineage.exchange(from, to);
    else if (outlook === "succeeds") this.lineage[kind](from, to);
    // The observer may have lifted the folder all the same, which copies its files.
    else if (kind === "rename") this.lineage.rename(from, from);
  }
}
