import type { Readable } from "node:stream";

function news(stream: Readable): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      stream.off("readable", wake).off("end", wake).off("close", wake);
      resolve();
    };
    stream.on("readable", wake).on("end", wake).on("close", wake);
  });
}

/** Takes exactly this many bytes, and leaves the rest in the stream. Rejects if it ends first. */
export async function readBytes(stream: Readable, count: number): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (let left = count; left > 0; ) {
    // A part left in the stream would make it readable again at once, for ever, and the rest could never arrive.
    const part: Buffer | null = stream.read(Math.min(left, stream.readableLength || left));
    if (part) {
      parts.push(part);
      left -= part.length;
    } else if (stream.readable) await news(stream);
    else throw new Error("the connection ended early");
  }
  return Buffer.concat(parts);
}
