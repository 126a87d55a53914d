import type { Duplex, Readable, Writable } from "node:stream";
import type { z } from "zod";
import { messageOf } from "@/lib/domain/common/errors";
import { ChannelStream } from "./channel-stream";
import { frameHeader, frameReader } from "./frames";

/** No UTF-8 text has these bytes, so whatever else is written to the pipe is noticed at once. */
const Frame = {
  call: 0xf5,
  result: 0xf6,
  error: 0xf7,
  open: 0xf8,
  data: 0xf9,
  acknowledge: 0xfa,
  end: 0xfb,
  reset: 0xfc,
} as const;
const KINDS = new Set<number>(Object.values(Frame));
const ID_LIMIT = 2 ** 24;
const EMPTY = Buffer.alloc(0);

export class ChannelClosedError extends Error {
  constructor() {
    super("the connection between the worker and its sandbox was lost");
  }
}

export type CallMap = Record<string, { takes: z.ZodType; gives: z.ZodType }>;
export type Params<Calls extends CallMap, Method extends keyof Calls> = z.output<Calls[Method]["takes"]>;
export type Result<Calls extends CallMap, Method extends keyof Calls> = z.output<Calls[Method]["gives"]>;

interface End<Made, Answered> {
  /** Each side numbers its own calls, so the two must never collide. */
  ids: "odd" | "even";
  makes: Made;
  answers: Answered;
}

interface PendingCall {
  resolve(value: unknown): void;
  reject(error: Error): void;
}

function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const { success, data, error } = schema.safeParse(value);
  // Only the places are named, since a value could be a secret.
  if (!success)
    throw new Error(
      `${what} is malformed (${error.issues
        .map(({ path }) => path.join("."))
        .slice(0, 3)
        .join(", ")})`,
    );
  return data;
}

/**
 * Calls and byte streams in both directions, over the one pipe that joins a worker to a supervisor. All that arrives is
 * parsed, because the supervisor runs beside the command.
 */
export class Channel<Made extends CallMap, Answered extends CallMap> {
  readonly closed: Promise<void>;
  /** It closed because something other than a message arrived. */
  isGarbled = false;
  private isClosed = false;
  private nextId: number;
  private readonly pending = new Map<number, PendingCall>();
  private readonly streams = new Map<number, ChannelStream>();
  private readonly handlers = new Map<string, (params: unknown) => unknown>();
  private readonly streamHandlers = new Map<string, (params: unknown, stream: Duplex) => void>();

  constructor(
    input: Readable,
    private readonly output: Writable,
    private readonly end: End<Made, Answered>,
  ) {
    this.nextId = end.ids === "odd" ? 1 : 2;
    const read = frameReader((kind, id, payload) => this.receive(kind, id, payload), KINDS);
    this.closed = new Promise<void>((resolve) => {
      input.on("data", (chunk: Buffer) => {
        try {
          if (!this.isGarbled) read(chunk);
        } catch {
          this.isGarbled = true;
          resolve();
        }
      });
      for (const event of ["end", "close", "error"]) input.on(event, () => resolve());
      output.on("error", () => resolve());
    }).then(() => this.abandon());
  }

  handle<Method extends keyof Answered & string>(
    method: Method,
    handler: (params: Params<Answered, Method>) => Result<Answered, Method> | Promise<Result<Answered, Method>>,
  ): void {
    this.handlers.set(method, (params) => handler(this.paramsOf(method, params)));
  }

  handleStream<Method extends keyof Answered & string>(
    method: Method,
    handler: (params: Params<Answered, Method>, stream: Duplex) => void,
  ): void {
    this.streamHandlers.set(method, (params, stream) => handler(this.paramsOf(method, params), stream));
  }

  async call<Method extends keyof Made & string>(
    method: Method,
    params: Params<Made, Method>,
  ): Promise<Result<Made, Method>> {
    if (this.isClosed) throw new ChannelClosedError();
    const id = this.takeId();
    const answer = await new Promise((resolve, reject) => {
      this.pending.set(id, { resolve, reject });
      this.sendJson(Frame.call, id, { method, params });
    });
    const { gives }: Made[Method] = this.end.makes[method];
    return parse<Made[Method]["gives"]>(gives, answer, `the answer to ${method}`);
  }

  /** If the other side destroys its end, or the channel closes, the stream closes without an error. */
  openStream<Method extends keyof Made & string>(method: Method, params: Params<Made, Method>): Duplex {
    const id = this.takeId();
    const stream = this.addStream(id);
    if (this.isClosed) stream.destroy();
    else this.sendJson(Frame.open, id, { method, params });
    return stream;
  }

  private paramsOf<Method extends keyof Answered & string>(method: Method, params: unknown): Params<Answered, Method> {
    const { takes }: Answered[Method] = this.end.answers[method];
    return parse<Answered[Method]["takes"]>(takes, params, `the call to ${method}`);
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

  private accept(id: number, { method, params }: { method: string; params: unknown }): void {
    const stream = this.addStream(id);
    const handler = this.streamHandlers.get(method);
    if (handler) handler(params, stream);
    else stream.destroy();
  }

  private async answer(id: number, call: { method: string; params: unknown }): Promise<void> {
    try {
      const { method, params } = call;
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
