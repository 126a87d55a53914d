import { Duplex } from "node:stream";

export interface TunnelWatcher {
  /** Resolves to whether these bytes may leave. */
  mayPass(data: Buffer): Promise<boolean>;
  received(bytes: number): void;
}

/** An allowed connection, as the command's side of the gate uses it. No write leaves without the watcher's word. */
export class Tunnel extends Duplex {
  constructor(
    private readonly outside: Duplex,
    private readonly watcher: TunnelWatcher,
  ) {
    super({ highWaterMark: 256 * 1024 });
    outside.on("data", (chunk: Buffer) => {
      watcher.received(chunk.length);
      if (!this.push(chunk)) outside.pause();
    });
    outside.on("end", () => this.push(null));
    outside.on("error", () => this.destroy());
    outside.on("close", () => {
      if (!outside.readableEnded || !outside.writableEnded) this.destroy();
    });
  }

  override _read(): void {
    this.outside.resume();
  }

  override _writev(writes: { chunk: Buffer }[], done: (error?: Error | null) => void): void {
    const data = writes.length === 1 && writes[0] ? writes[0].chunk : Buffer.concat(writes.map(({ chunk }) => chunk));
    this.watcher.mayPass(data).then(
      (allowed) => (allowed ? this.outside.write(data, done) : this.destroy()),
      () => this.destroy(),
    );
  }

  override _final(done: () => void): void {
    this.outside.end(done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.outside.destroy();
    done(error);
  }
}
