import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, renameSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { Reply } from "./reply";

/** `bin/relay` takes one name from the queue with a single read of this many bytes. */
const NAME_BYTES = 8;
const OFFERED = 8;
const BATCH = 16;
const BOTH_WAYS = constants.O_RDWR | constants.O_NONBLOCK;

/**
 * A slot is a pair of named pipes, for one call at a time. The resident makes them, since a caller inside an agent's
 * sandbox can create no file, and offers their names in the pipe `next`.
 */
export class Slots {
  private readonly free: string[] = [];
  private made = 0;
  private queue: number | undefined;
  private active = 0;

  constructor(
    private readonly folder: string,
    private readonly serve: (request: Buffer, reply: Reply) => Promise<void>,
  ) {
    execFileSync("mkfifo", ["-m", "600", join(folder, "draft")]);
    this.queue = openSync(join(folder, "draft"), BOTH_WAYS);
    for (let count = 0; count < OFFERED; count++) this.offer();
    renameSync(join(folder, "draft"), join(folder, "next"));
  }

  get isBusy(): boolean {
    return this.active > 0;
  }

  /** Later callers start Node. Those who have a slot are still served. */
  close(): void {
    if (this.queue !== undefined) closeSync(this.queue);
    this.queue = undefined;
  }

  private makeBatch(): void {
    const names = Array.from({ length: BATCH }, () => String(this.made++).padStart(NAME_BYTES, "0"));
    const pipes = names.flatMap((name) => [`${name}.request`, `${name}.reply`]);
    execFileSync("mkfifo", ["-m", "600", ...pipes], { cwd: this.folder });
    this.free.push(...names);
  }

  private offer(): void {
    if (this.queue === undefined) return;
    if (this.free.length === 0) this.makeBatch();
    const name = String(this.free.shift());
    const slot = join(this.folder, name);
    // Without a writer, the caller would take the empty pipe for a resident that has ended.
    const placeholder = openSync(`${slot}.reply`, BOTH_WAYS);
    const fd = openSync(`${slot}.request`, constants.O_RDONLY | constants.O_NONBLOCK);
    const chunks: Buffer[] = [];
    new Socket({ fd, writable: false })
      .on("data", (chunk: Buffer) => chunks.push(chunk))
      .on("end", () => void this.take(name, placeholder, Buffer.concat(chunks)));
    writeSync(this.queue, name);
  }

  private async take(name: string, placeholder: number, request: Buffer): Promise<void> {
    this.active++;
    const reply = new Reply(join(this.folder, name));
    closeSync(placeholder);
    const served = reply.isAwaited() ? this.serve(request, reply) : undefined;
    try {
      this.offer();
    } catch {
      // As on a full disk. Callers must not wait for a slot that will not come.
      this.close();
    }
    await Promise.all([served, reply.closed]);
    this.free.push(name);
    this.active--;
  }
}
