import type { Duplex } from "node:stream";
import type { Ending } from "@/lib/domain/report";
import { fromBytes } from "@/lib/entries/raw-path";
import { frameReader } from "@/worker/channel/frames";
import type { Limits } from "@/worker/channel/messages";
import type { Attempt, NetworkEvents } from "@/worker/sandbox/gate/sandbox-gate";
import { encodeFields, type Field, type System } from "@/worker/sandbox/layers/system";
import { OutputCapture } from "./output";
import { type Runner, startRunner } from "./runner";
import { Frame, Order } from "./tags";
import { Trace } from "./trace";
import { startWatchdog } from "./watchdog";

const TERMINATE_GRACE_MS = 1500;
const KILL_GRACE_MS = 5000;

export interface StartOptions {
  /** The command's own folder. */
  folder: string;
  input: Buffer | undefined;
  network: NetworkEvents;
  /** The command waits, before it opens this SQLite database, until the promise resolves. */
  onDatabase(path: string): Promise<void>;
  /** Likewise, before it opens a file with several names for writing. */
  onLinkedFile(path: string): Promise<void>;
  onOutput(chunk: Buffer): void;
}

/** One `caper-sys run` process: a command's namespaces, its observer and the command itself. */
export class Execution {
  readonly trace = new Trace();
  readonly stdout = new OutputCapture();
  readonly stderr = new OutputCapture();
  /** Resolves once no process of the command is left, and rejects if it could not be run or observed to its end. */
  readonly finished: Promise<void>;
  /** Resolves once the mounts are made. */
  readonly mounted: Promise<void>;
  /** An edit to the real files after this moment may have been missed by the command. */
  startedNs = 0n;
  ending: Ending = "running";
  exitCode: number | null = null;
  shellDump: Buffer | undefined;
  private readonly runner: Runner;
  private readonly control: Duplex;
  private readonly onPaused: (() => void)[] = [];
  private readonly cleanUps: (() => void)[] = [];
  /** What the command is made to wait for. With true, the observer intervenes in its call. */
  private preparation: Promise<unknown> | undefined;
  private failure: string | undefined;
  private over = false;
  private initPid = 0;
  private options: StartOptions | undefined;
  private onMounted = (): void => {};
  private onExit = (): void => {};

  constructor(
    system: System,
    private readonly limits: Limits,
    mounts: Field[][],
  ) {
    this.runner = startRunner(
      system,
      (chunk) => this.capture(chunk, this.stdout),
      (chunk) => this.capture(chunk, this.stderr),
    );
    this.control = this.runner.child.stdio[3] as Duplex;
    this.control.on("error", () => {});
    this.control.on(
      "data",
      frameReader((kind, id, payload) => this.receive(String.fromCharCode(kind), id, payload)),
    );
    const exited = new Promise<void>((resolve, reject) => {
      this.onExit = resolve;
      this.runner.child.on("error", reject);
      this.control.on("close", () => reject(new Error(this.failure ?? "its observer ended before it did")));
    });
    this.finished = Promise.all([exited, this.runner.outputEnded])
      .then(() => {})
      .finally(() => this.cleanUp());
    this.mounted = Promise.race([
      new Promise<void>((resolve) => {
        this.onMounted = resolve;
      }),
      this.finished,
    ]);
    this.mounted.catch(() => {});
    this.send([...mounts, ["mounted"]]);
  }

  get isAlive(): boolean {
    return !this.over;
  }

  /** Where the supervisor finds the files as the command sees them, until they are unmounted. */
  get root(): string {
    return `/proc/${this.initPid}/root`;
  }

  /** In place of `start`, where the supervisor itself writes to the layer. The mounts stay until `unmount`. */
  startNothing(startedNs: bigint): void {
    this.startedNs = startedNs;
    this.exit(0);
  }

  start(plan: Field[][], options: StartOptions): void {
    if (this.over) return;
    const { folder, input } = options;
    this.options = options;
    this.send(plan);
    if (input) this.runner.input.end(input);
    this.cleanUps.push(startWatchdog(this.initPid, folder, this.limits, (ending) => this.end(ending)));
  }

  end(ending: Ending): void {
    if (this.over || this.ending !== "running") return;
    this.ending = ending;
    const gentle = ending === "timeout" || ending === "stopped";
    this.control.write(gentle ? Order.terminate : Order.kill);
    this.after(TERMINATE_GRACE_MS, () => this.control.write(Order.kill));
    this.after(TERMINATE_GRACE_MS + KILL_GRACE_MS, () => this.abort());
  }

  abort(): void {
    this.runner.child.kill("SIGTERM");
  }

  /** Lets the mounts of a finished command go, which keeps a core busy for a while if it touched many files. */
  unmount(): void {
    if (!this.options) this.abort();
    this.control.destroy();
  }

  /** Shows the command what was committed below it since it started. */
  refresh(): void {
    this.control.write(Order.refresh);
  }

  /** Calls `look` with every event delivered, while the command can neither start, rename nor delete anything. */
  async whilePaused<Result>(look: () => Result | Promise<Result>): Promise<Result> {
    if (this.over) return look();
    await new Promise<void>((resolve) => {
      this.onPaused.push(resolve);
      this.control.write(Order.pause);
    });
    try {
      return await look();
    } finally {
      this.control.write(Order.continue);
    }
  }

  private send(plan: Field[][]): void {
    this.control.write(Buffer.concat(plan.map(encodeFields)));
  }

  private after(delayMs: number, action: () => void): void {
    const timer = setTimeout(action, delayMs);
    this.cleanUps.push(() => clearTimeout(timer));
  }

  private capture(chunk: Buffer, into: OutputCapture): void {
    into.add(chunk);
    this.options?.onOutput(chunk);
    if (this.stdout.bytes + this.stderr.bytes > this.limits.outputBytes) this.end("output");
  }

  private receive(kind: string, id: number, payload: Buffer): void {
    const network = this.options?.network;
    if (kind === Frame.init) this.initPid = id;
    else if (kind === Frame.mounted) this.onMounted();
    else if (kind === Frame.started) this.startedNs = BigInt(payload.toString());
    else if (kind === Frame.connect) this.preparation = network?.connect(this.attempt(id, payload));
    else if (kind === Frame.diverted) network?.diverted(this.attempt(id, payload));
    else if (kind === Frame.datagram) network?.datagram(this.attempt(id, payload));
    else if (kind === Frame.listen)
      this.preparation = network?.listen(this.attempt(id, payload)).then((isFree) => !isFree);
    else if (kind === Frame.database) this.preparation = this.options?.onDatabase(fromBytes(payload));
    else if (kind === Frame.linkedFile) this.preparation = this.options?.onLinkedFile(fromBytes(payload));
    else if (kind === Frame.waiting) void this.letContinue();
    else if (kind === Frame.paused) this.onPaused.shift()?.();
    else if (kind === Frame.shellState) this.shellDump = payload;
    else if (kind === Frame.failed) this.failure = fromBytes(payload);
    else if (kind === Frame.exited) this.exit(id);
    else this.trace.record(kind, id, payload);
  }

  private attempt(tid: number, payload: Buffer): Attempt {
    const [address = "", port] = payload.toString().split("\0");
    return { process: this.trace.programOf(tid)?.id, address, port: Number(port) };
  }

  private async letContinue(): Promise<void> {
    const intervenes = await this.preparation?.catch(() => false);
    this.control.write((intervenes === true ? Order.intervene : "") + Order.continue);
  }

  private exit(exitCode: number): void {
    if (this.failure) return;
    this.over = true;
    this.exitCode = exitCode;
    if (this.ending === "running") this.ending = "exited";
    this.onExit();
  }

  private cleanUp(): void {
    this.over = true;
    this.runner.input.destroy();
    if (this.exitCode === null) this.abort();
    for (const cleanUp of [...this.cleanUps, ...this.onPaused.splice(0)]) cleanUp();
  }
}
