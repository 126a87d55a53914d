import type { Readable } from "node:stream";
import { brotliDecompressSync, constants, unzipSync } from "node:zlib";

const BATCH_BYTES = 1024 * 1024;
/** A client that sends nothing for this long may be waiting for an answer first. */
const STALL_MS = 2000;
const MAX_DECODED_BYTES = 64 * 1024 * 1024;

export interface Batch {
  bytes: Buffer;
  ending: "end" | "full" | "stall";
}

/** The next megabyte of a body, so that it can be judged before any of it leaves. Rejects if the client hangs up. */
export function readBatch(body: Readable): Promise<Batch> {
  return new Promise((resolve, reject) => {
    const parts: Buffer[] = [];
    let size = 0;
    const timer = setTimeout(() => finish("stall"), STALL_MS);
    const onEnd = (): void => finish("end");
    const onClose = (): void => finish(undefined);
    function onData(chunk: Buffer): void {
      parts.push(chunk);
      size += chunk.length;
      if (size >= BATCH_BYTES) finish("full");
    }
    function finish(ending: Batch["ending"] | undefined): void {
      clearTimeout(timer);
      body.pause().off("data", onData).off("end", onEnd).off("close", onClose);
      if (ending) resolve({ bytes: Buffer.concat(parts), ending });
      else reject(new Error("the client hung up"));
    }
    if (body.readableEnded || body.destroyed) finish(body.readableEnded ? "end" : undefined);
    else body.on("data", onData).on("end", onEnd).on("close", onClose).resume();
  });
}

/** As much of a compressed body as its start gives, or else the bytes as they are. */
export function decoded(start: Buffer, encoding: string | undefined): Buffer {
  const maxOutputLength = MAX_DECODED_BYTES;
  try {
    if (/gzip|deflate/i.test(encoding ?? ""))
      return unzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength });
    if (encoding !== "br") return start;
    return brotliDecompressSync(start, { finishFlush: constants.BROTLI_OPERATION_FLUSH, maxOutputLength });
  } catch {
    return start;
  }
}
