import type { Duplex, Readable, Writable } from "node:stream";
import { messageOf } from "@/lib/domain/common/errors";
import { ChannelStream } from "./channel-stream";
import { frameHeader, frameReader } from "./frames";

const Frame = { call: 1, result: 2, error: 3, open: 4, data: 5, acknowledge: 6, end: 7, reset: 8 } as const;
const ID_LIMIT = 2 ** 24;
const EMPTY = Buffer.alloc(0);

export class ChannelClosedError extends Error {
  constructor() {
    super("the connection between the worker and its sandbox was lost");
  }
}

interface PendingCall {
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** Calls and byte streams in both directions, over the one pipe that joins a worker to a supervisor. */
export class Channel {
  readonly closed: Promise<void>;
  private isClosed = false;
  private nextId: number;
  private readonly pending = new Map<number, PendingCall>();
  private readonly streams = new Map<number, ChannelStream>();
  private readonly handlers = new Map<string, (params: never) => unknown>();
  private readonly streamHandlers = new Map<string, (params: never, stream: Duplex) => void>();

  constructor(
    input: Readable,
    private readonly output: Writable,
    side: "worker" | "supervisor",
  ) {
    // Odd ids for one side and even for the other, so that they never collide.
    this.nextId = side === "worker" ? 1 : 2;
    input.on(
      "data",
      frameReader((kind, id, payload) => this.receive(kind, id, payload)),
    );
    this.closed = new Promise<void>((resolve) => {
      for (const event of ["end", "close", "error"]) input.on(event, () => resolve());
      output.on("error", () => resolve());
    }).then(() => this.abandon());
  }

  handle<Params>(method: string, handler: (params: Params) => unknown): void {
    this.handlers.set(method, handler);
  }

  handleStream<Params>(method: string, handler: (params: Params, stream: Duplex) => void): void {
    this.streamHandlers.set(method, handler);
  }

  call<Result>(method: string, params: unknown): Promise<Result> {
    if (this.isClosed) return Promise.reject(new ChannelClosedError());
    const id = this.takeId();
    return new Promise<Result>((resolve, reject) => {
      this.pending.set(id, { resolve, reject });
      this.sendJson(Frame.call, id, { method, params });
    });
  }

  /** If the other side destroys its end, or the channel closes, the stream closes without an error. */
  openStream(method: string, params: unknown): Duplex {
    const id = this.takeId();
    const stream = this.addStream(id);
    if (this.isClosed) stream.destroy();
    else this.sendJson(Frame.open, id, { method, params });
    return stream;
  }

  private takeId(): number {
    do this.nextId = (this.nextId + 2) % ID_LIMIT;
    while (this.pending.has(this.nextId) || this.streams.has(this.nextId));
    return this.nextId;
  }

  private addStream(id: number): ChannelStream {
    const stream = new ChannelStream({
      data: (chunk) => this.send(Frame.data, id, chunk),
      acknowledge: (bytes) => this.sendJson(Frame.acknowledge, id, bytes),
      end: () => this.send(Frame.end, id, EMPTY),
      close: (clean) => {
        if (this.streams.delete(id) && !clean) this.send(Frame.reset, id, EMPTY);
      },
    });
    this.streams.set(id, stream);
    return stream;
  }

  private send(kind: number, id: number, payload: Buffer): void {
    if (this.isClosed) return;
    this.output.cork();
    this.output.write(frameHeader(kind, id, payload.length));
    if (payload.length) this.output.write(payload);
    this.output.uncork();
  }

  private sendJson(kind: number, id: number, value: unknown): void {
    this.send(kind, id, Buffer.from(JSON.stringify(value ?? null)));
  }

  private receive(kind: number, id: number, payload: Buffer): void {
    const stream = this.streams.get(id);
    if (kind === Frame.data) stream?.receive(payload);
    else if (kind === Frame.end) stream?.receiveEnd();
    else if (kind === Frame.reset) stream?.destroy();
    else if (kind === Frame.acknowledge) stream?.receiveAcknowledgement(Number(payload.toString()));
    else if (kind === Frame.open) this.accept(id, JSON.parse(payload.toString()));
    else if (kind === Frame.call) void this.answer(id, JSON.parse(payload.toString()));
    else this.settle(id, kind === Frame.result, JSON.parse(payload.toString()));
  }

  private accept(id: number, { method, params }: { method: string; params: never }): void {
    const stream = this.addStream(id);
    const handler = this.streamHandlers.get(method);
    if (handler) handler(params, stream);
    else stream.destroy();
  }

  private async answer(id: number, { method, params }: { method: string; params: never }): Promise<void> {
    try {
      const handler = this.handlers.get(method);
      if (!handler) throw new Error(`no handler for ${method}`);
      this.sendJson(Frame.result, id, await handler(params));
    } catch (error) {
      this.sendJson(Frame.error, id, messageOf(error));
    }
  }

  private settle(id: number, succeeded: boolean, value: unknown): void {
    const call = this.pending.get(id);
    this.pending.delete(id);
    if (succeeded) call?.resolve(value);
    else call?.reject(new Error(String(value)));
  }

  private abandon(): void {
    this.isClosed = true;
    for (const call of this.pending.values()) call.reject(new ChannelClosedError());
    this.pending.clear();
    for (const stream of this.streams.values()) stream.destroy();
  }
}
