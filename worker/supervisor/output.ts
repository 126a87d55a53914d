import type { ObservedStream } from "@/worker/report/observation";

const HEAD_BYTES = 8 * 1024 * 1024;
const TAIL_BYTES = 256 * 1024;
const NEWLINE = 10;
/** How far a cut moves to reach a line's end. */
const CUT_SLACK_BYTES = 4096;

/** Keeps the start and the end of a stream in constant memory. */
export class OutputCapture {
  bytes = 0;
  private readonly head: Buffer[] = [];
  private readonly tail: Buffer[] = [];
  private tailBytes = 0;

  add(chunk: Buffer): void {
    const room = Math.max(0, HEAD_BYTES - this.bytes);
    this.bytes += chunk.length;
    if (room > 0) this.head.push(chunk.subarray(0, room));
    if (chunk.length <= room) return;
    this.tail.push(chunk.subarray(room));
    this.tailBytes += chunk.length - room;
    while (this.tailBytes - (this.tail[0]?.length ?? 0) >= TAIL_BYTES) this.tailBytes -= this.tail.shift()?.length ?? 0;
  }

  /** With `unfinished`, the last line is left out until it is whole: half a secret would not be recognised. */
  read({ unfinished }: { unfinished: boolean }): ObservedStream {
    const all = this.bytes <= HEAD_BYTES + this.tailBytes ? Buffer.concat([...this.head, ...this.tail]) : this.cut();
    return { kept: unfinished ? all.subarray(0, all.lastIndexOf(NEWLINE) + 1) : all, bytes: this.bytes };
  }

  /** Cuts between lines, for the same reason. */
  private cut(): Buffer {
    const [head, tail] = [Buffer.concat(this.head), Buffer.concat(this.tail)];
    const headEnd = Math.max(head.lastIndexOf(NEWLINE) + 1, head.length - CUT_SLACK_BYTES);
    const tailStart = Math.min(tail.indexOf(NEWLINE) + 1 || Number.POSITIVE_INFINITY, CUT_SLACK_BYTES);
    const dropped = this.bytes - headEnd - (tail.length - tailStart);
    return Buffer.concat([
      head.subarray(0, headEnd),
      Buffer.from(`\n[caper: ${dropped} bytes cut]\n`),
      tail.subarray(tailStart),
    ]);
  }
}
