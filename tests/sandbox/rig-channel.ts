import type { Readable, Writable } from "node:stream";
import { z } from "zod";
import { type CallMap, Channel as TypedChannel } from "@/worker/channel/channel";

const anything = { takes: z.unknown(), gives: z.unknown() };
const ANY_CALL = new Proxy<CallMap>({}, { get: () => anything });

/** Joins a rig to the worker that it drives, with whatever calls a test needs. */
export class Channel extends TypedChannel<CallMap, CallMap> {
  constructor(input: Readable, output: Writable, side: "worker" | "supervisor") {
    super(input, output, { ids: side === "worker" ? "odd" : "even", makes: ANY_CALL, answers: ANY_CALL });
  }
}
