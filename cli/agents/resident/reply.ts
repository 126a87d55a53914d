import { constants, openSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { Socket } from "node:net";

/** A shell reads its pipe byte by byte, so longer output goes through a file. */
const MAX_INLINE_BYTES = 2048;
/** Only a write shows that the reader of a pipe has left. */
const HEARTBEAT_MS = 100;

function escaped(bytes: Buffer): string {
  return bytes
    .toString("latin1")
    .replace(/[^!-[\]-~]/g, (character) => `\\0${character.charCodeAt(0).toString(8).padStart(3, "0")}`);
}

/** The lines that `bin/relay` turns into its output and its exit code. */
export class Reply {
  private readonly fd: number;
  private readonly pipe: Socket;
  private readonly files: string[] = [];
  private readonly departure = new AbortController();
  /** Settles once the caller has left. */
  readonly closed: Promise<void>;

  constructor(private readonly slot: string) {
    this.fd = openSync(`${slot}.reply`, constants.O_WRONLY | constants.O_NONBLOCK);
    this.pipe = new Socket({ fd: this.fd, readable: false }).on("error", () => undefined);
    const heartbeat = setInterval(() => this.pipe.write("\n"), HEARTBEAT_MS);
    this.closed = new Promise((resolve) =>
      this.pipe.on("close", () => {
        clearInterval(heartbeat);
        this.departure.abort();
        for (const file of this.files) rmSync(file, { force: true });
        resolve();
      }),
    );
  }

  get signal(): AbortSignal {
    return this.departure.signal;
  }

  /** False if the caller left before its request was read. */
  isAwaited(): boolean {
    try {
      return writeSync(this.fd, "\n") > 0;
    } catch {
      return false;
    }
  }

  write(stream: number, content: string | Uint8Array): void {
    const bytes = Buffer.from(content);
    if (bytes.length === 0 || this.signal.aborted) return;
    const file = bytes.length > MAX_INLINE_BYTES ? this.store(bytes) : undefined;
    this.pipe.write(file === undefined ? `text ${stream} ${escaped(bytes)}\n` : `file ${stream} ${file}\n`);
  }

  exit(code: number): void {
    this.pipe.write(`exit ${code}\n`);
  }

  /** The caller knows which exit code stands for Caper's own failure. */
  fail(): void {
    this.pipe.write("fail\n");
  }

  private store(bytes: Buffer): number | undefined {
    const number = this.files.length;
    this.files.push(`${this.slot}.${number}`);
    try {
      writeFileSync(`${this.slot}.${number}`, bytes, { mode: 0o600 });
      return number;
    } catch {
      // On a full disk, the pipe still works.
      return undefined;
    }
  }
}
