import type { ObservedStream } from "@/worker/sandbox/report/observation";

const HEAD_BYTES = 8 * 1024 * 1024;
const TAIL_BYTES = 256 * 1024;
const MAX_BYTES = HEAD_BYTES + 2 * TAIL_BYTES;
const FIRST_BYTES = 4096;
const GROWTH = 8;
const NEWLINE = 10;
/** How far a cut moves to reach a line's end. */
const CUT_SLACK_BYTES = 4096;

/** Keeps the start and the end of a stream in one buffer of bounded size. */
export class OutputCapture {
  bytes = 0;
  private buffer = Buffer.alloc(0);
  private length = 0;

  /** Copies the chunk, so the caller may use its memory again. */
  add(chunk: Buffer): void {
    this.bytes += chunk.length;
    for (let taken = 0; taken < chunk.length; ) {
      if (this.length === this.buffer.length) this.makeRoom();
      const copied = chunk.copy(this.buffer, this.length, taken);
      this.length += copied;
      taken += copied;
    }
  }

  /** With `unfinished`, the last line is left out until it is whole: half a secret would not be recognised. */
  read({ unfinished }: { unfinished: boolean }): ObservedStream {
    const all = this.bytes <= HEAD_BYTES + TAIL_BYTES ? Buffer.from(this.buffer.subarray(0, this.length)) : this.cut();
    return { kept: unfinished ? all.subarray(0, all.lastIndexOf(NEWLINE) + 1) : all, bytes: this.bytes };
  }

  /** The last whole lines. */
  readEnd(): ObservedStream {
    const end = this.buffer.subarray(Math.max(0, this.length - TAIL_BYTES), this.length);
    const start = end.length < this.bytes ? end.indexOf(NEWLINE) + 1 : 0;
    return { kept: Buffer.from(end.subarray(start, end.lastIndexOf(NEWLINE) + 1)), bytes: this.bytes };
  }

  private makeRoom(): void {
    if (this.length === MAX_BYTES) {
      this.buffer.copyWithin(HEAD_BYTES, MAX_BYTES - TAIL_BYTES);
      this.length = HEAD_BYTES + TAIL_BYTES;
    } else {
      const larger = Buffer.allocUnsafeSlow(Math.min(MAX_BYTES, Math.max(FIRST_BYTES, this.length * GROWTH)));
      this.buffer.copy(larger);
      this.buffer = larger;
    }
  }

  /** Cuts between lines, for the same reason. */
  private cut(): Buffer {
    const head = this.buffer.subarray(0, HEAD_BYTES);
    const tail = this.buffer.subarray(this.length - TAIL_BYTES, this.length);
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
