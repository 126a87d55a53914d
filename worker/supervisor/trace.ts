import type { Process } from "@/lib/domain/report";
import { fromBytes, toDisplay } from "@/worker/files/raw-path";
import type { Observation } from "@/worker/report/observation";

/** Past these, memory would grow with the command. Going over is a gap in the report. */
const MAX_PROCESSES = 100_000;
const MAX_PATHS = 2_000_000;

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
  onNewPath: ((path: string) => void) | undefined;
  private readonly touched = new Map<string, Touch>();
  private readonly programs = new Map<number, Process | undefined>();
  private readonly groups = new Map<number, number>();

  /** The kinds are those of `observe.c`, `reads.c` and `processes.c` in `worker/native`. */
  record(kind: string, tid: number, payload: Buffer): void {
    const text = fromBytes(payload);
    if (kind === "R") this.open(text, tid);
    else if (kind === "W" || kind === "N") this.touch(text, kind === "W", tid);
    else if (kind === "U") this.remove(text);
    else if (kind === "w") this.finishWriting(text, tid);
    else if (kind === "o") this.openAndFinishWriting(text, tid);
    else if (kind === "E" || kind === "e") this.exec(tid, kind === "e" ? `${text}…` : text);
    else if (kind === "M" || kind === "K") this.move(kind === "M" ? "rename" : "link", text, tid);
    else if (kind === "T") this.groups.set(tid, Number(text));
    else if (kind === "P") this.fork(tid, Number(text));
    else if (kind === "L") this.leftovers.push(tid);
    else if (kind === "G") this.gaps.add(text);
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
    }
  }

  private touch(path: string, existed: boolean, tid: number): void {
    const process = this.programOf(tid)?.id;
    const earlier = this.touched.get(path);
    if (earlier) Object.assign(earlier, { process, removed: false });
    else if (this.hasRoom(this.touched.size, MAX_PATHS, "paths written")) {
      this.touched.set(path, { existed, process, removed: false });
      if (!existed) this.onNewPath?.(path);
    }
  }

  private remove(path: string): void {
    const touch = this.touched.get(path);
    if (touch) touch.removed = true;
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
    const [from = "", to = ""] = text.split("\0");
    if (this.hasRoom(this.moves.length, MAX_PATHS, "renames"))
      this.moves.push({ kind, from, to, process: this.programOf(tid)?.id });
  }
}
