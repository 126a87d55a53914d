import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { closeSync, constants, mkdirSync, openSync, readFileSync, readSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { getSystemErrorName } from "node:util";
import { errorCode } from "@/lib/domain/common/errors";
import { fromBytes, toBytes } from "@/lib/entries/raw-path";
import { FRAME_HEADER_BYTES, frameHeader } from "@/worker/channel/frames";

export type Field = string | number | bigint;
export const Rename = { replace: 0, noReplace: 1, exchange: 2 } as const;

/** A place below a root. No link on the way from the root is followed. */
export type RootedPath = readonly [root: string, path: string];

export interface Pipe {
  reading: number;
  writing: number;
}

/** A real file or folder, open in the helper. */
export interface Handle {
  descriptor: string;
  close(): void;
}

export function encodeFields(fields: readonly Field[]): Buffer {
  const payload = toBytes(`${fields.join("\0")}\0`);
  return Buffer.concat([frameHeader(0, fields.length, payload.length), payload]);
}

/** The system calls that Node lacks, made by a `caper-sys` process that lives as long as the supervisor. */
export class System {
  /** Real root, as opposed to root's powers inside a user namespace. */
  readonly privileged = /^\s*0\s+0\s+4294967295/.test(readFileSync("/proc/self/uid_map", "utf8"));
  readonly overlayPrefix = this.privileged ? "trusted.overlay." : "user.overlay.";
  private readonly helper: ChildProcess;
  private readonly requests: number;
  private readonly answers: number;
  private readonly header = Buffer.allocUnsafe(FRAME_HEADER_BYTES);

  /** Mounts a private tmpfs on `folder`. The pipes to the helper block, which keeps file operations in order. */
  constructor(
    readonly program: string,
    readonly folder: string,
  ) {
    mkdirSync(folder, { recursive: true });
    const [requests, answers] = [`${folder}/requests`, `${folder}/answers`];
    this.once("mount", "tmpfs", folder, "tmpfs", 0, "mode=700");
    for (const pipe of [requests, answers]) this.once("mknod", pipe, constants.S_IFIFO | 0o600);
    this.helper = spawn(program, ["serve", requests, answers], { stdio: "ignore" }).on("exit", () => process.exit(1));
    this.requests = openSync(requests, constants.O_WRONLY);
    this.answers = openSync(answers, constants.O_RDONLY);
  }

  call(...fields: Field[]): string {
    return fromBytes(this.callForBytes(...fields));
  }

  callForBytes(...fields: Field[]): Buffer {
    return this.exchange(fields);
  }

  private exchange(fields: Field[]): Buffer {
    let answer: Buffer;
    try {
      const request = encodeFields(fields);
      for (let sent = 0; sent < request.length; ) sent += writeSync(this.requests, request, sent);
      answer = this.fill(Buffer.allocUnsafe(this.fill(this.header).readUInt32BE(4)));
    } catch {
      // Whether the operation happened is unknown, and its locks are gone. A new supervisor recovers from the journal.
      process.exit(1);
    }
    const errno = this.header.readUIntBE(1, 3);
    if (errno === 0) return answer;
    const code = getSystemErrorName(-errno);
    const said = fields[0] === "call" && fromBytes(answer).split("\n")[0];
    const isFull = said && /No space left on device|Disk quota exceeded/.test(said);
    throw Object.assign(new Error(said || `${code}: ${fields.slice(0, 3).join(" ")}`), {
      code: isFull ? "ENOSPC" : code,
    });
  }

  /** Flushes a folder's whole file system, while the supervisor works on. */
  async syncInBackground(folder: string): Promise<void> {
    const fd = this.takeOver(this.call("start-syncfs", folder), (path) => openSync(path, constants.O_RDONLY));
    const errno = await text(new Socket({ fd, writable: false }));
    if (errno !== "0") throw new Error(`${errno ? getSystemErrorName(-errno) : "no answer"}: syncfs ${folder}`);
  }

  rename(from: RootedPath, to: RootedPath, mode: (typeof Rename)[keyof typeof Rename]): void {
    this.call("rename", ...from, ...to, mode);
  }

  /** For operations that answer with a list. */
  callForList(fields: Field[]): string[] {
    return fromBytes(this.exchange(fields)).split("\0").slice(0, -1);
  }

  open(place: RootedPath, flags: number): Handle {
    const descriptor = this.call("open", ...place, flags);
    return { descriptor, close: () => this.call("close", descriptor) };
  }

  /** Gives `use` a descriptor of the supervisor's own for the helper's file. */
  withDescriptor<Result>({ descriptor }: Handle, flags: number, use: (file: number) => Result): Result {
    const file = openSync(`/proc/${this.helper.pid}/fd/${descriptor}`, flags);
    try {
      return use(file);
    } finally {
      closeSync(file);
    }
  }

  /** False if another process has a lock in the way. A length of 0 reaches to the end, wherever that comes to be. */
  tryLockBytes({ descriptor }: Handle, kind: "shared" | "exclusive", start: number, length: number): boolean {
    try {
      this.call("lock-bytes", descriptor, kind, start, length);
      return true;
    } catch (error) {
      // Any other error says that the file system has no such locks.
      return errorCode(error) !== "EAGAIN" && errorCode(error) !== "EACCES";
    }
  }

  isOpaque(folder: string): boolean {
    return this.call("get-mark", folder, `${this.overlayPrefix}opaque`) === "y";
  }

  makeOpaque(folder: string): void {
    this.call("set-mark", folder, `${this.overlayPrefix}opaque`, "y");
  }

  /** Keeps hard links, holes, times and attributes. */
  copyTree(from: string, to: string): void {
    this.call("call", "cp", "-a", "-T", "--", from, to);
  }

  /** Unlike Node's own, this copes with any name and any depth. */
  removeTrees(...paths: string[]): void {
    this.call("call", "rm", "-rf", "--", ...paths);
  }

  /** Waits for an exclusive lock on a folder, which other supervisors and containers see. Returns its release. */
  lock(folder: string): () => void {
    const descriptor = this.call("lock", folder);
    return () => this.call("close", descriptor);
  }

  /** Node's own pipes are sockets, which /dev/stdout cannot reopen. The caller closes both ends. */
  openPipe(): Pipe {
    return this.takeOver(this.call("pipe"), (path) => ({
      reading: openSync(path, constants.O_RDONLY),
      writing: openSync(path, constants.O_WRONLY),
    }));
  }

  private takeOver<Opened>(descriptor: string, open: (path: string) => Opened): Opened {
    try {
      return open(`/proc/${this.helper.pid}/fd/${descriptor}`);
    } finally {
      this.call("close", descriptor);
    }
  }

  private fill(buffer: Buffer): Buffer {
    for (let length = 0; length < buffer.length; ) {
      const got = readSync(this.answers, buffer, length, buffer.length - length, null);
      if (got === 0) throw new Error("caper-sys has ended");
      length += got;
    }
    return buffer;
  }

  private once(...fields: Field[]): void {
    const { status, stderr, error } = spawnSync(this.program, ["do", ...fields.map(String)], { encoding: "utf8" });
    if (status !== 0) throw error ?? new Error(stderr.trim());
  }
}
