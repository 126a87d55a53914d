import { Duplex } from "node:stream";

/** How much may be on its way before the writer waits, which keeps a long download in constant memory. */
const WINDOW_BYTES = 2 * 1024 * 1024;
const ACKNOWLEDGE_BYTES = WINDOW_BYTES / 4;

export interface StreamPeer {
  data(chunk: Buffer): void;
  acknowledge(bytes: number): void;
  end(): void;
  close(clean: boolean): void;
}

/** One byte stream among the many that share a channel. Either direction can end on its own. */
export class ChannelStream extends Duplex {
  private inFlight = 0;
  private unacknowledged = 0;
  private resumeWriter: (() => void) | undefined;
  private peerEnded = false;

  constructor(private readonly peer: StreamPeer) {
    super({ highWaterMark: 256 * 1024 });
  }

  receive(chunk: Buffer): void {
    this.unacknowledged += chunk.length;
    if (this.push(chunk)) this._read();
  }

  receiveEnd(): void {
    this.peerEnded = true;
    this.push(null);
  }

  receiveAcknowledgement(bytes: number): void {
    this.inFlight -= bytes;
    if (this.inFlight >= WINDOW_BYTES) return;
    const resume = this.resumeWriter;
    this.resumeWriter = undefined;
    resume?.();
  }

  override _read(): void {
    if (this.unacknowledged < ACKNOWLEDGE_BYTES) return;
    this.peer.acknowledge(this.unacknowledged);
    this.unacknowledged = 0;
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: () => void): void {
    this.peer.data(chunk);
    this.inFlight += chunk.length;
    if (this.inFlight < WINDOW_BYTES) done();
    else this.resumeWriter = done;
  }

  override _final(done: () => void): void {
    this.peer.end();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.peer.close(this.peerEnded && this.writableFinished);
    done(error);
  }
}
