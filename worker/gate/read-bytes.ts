import type { Readable } from "node:stream";

/** Takes exactly this many bytes, and leaves the rest in the stream. Rejects if it ends first. */
export async function readBytes(stream: Readable, count: number): Promise<Buffer> {
  for (;;) {
    const bytes: Buffer | null = count === 0 ? Buffer.alloc(0) : stream.read(count);
    if (bytes?.length === count) return bytes;
    if (bytes || !stream.readable) throw new Error("the connection ended early");
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        stream.off("readable", wake).off("end", wake).off("close", wake);
        resolve();
      };
      stream.on("readable", wake).on("end", wake).on("close", wake);
    });
  }
}
