export const FRAME_HEADER_BYTES = 8;

/** A kind byte, three bytes of the protocol's own, and the payload's length. Docker frames its streams the same way. */
export function frameHeader(kind: number, id: number, length: number): Buffer {
  const header = Buffer.allocUnsafe(FRAME_HEADER_BYTES);
  header.writeUInt8(kind, 0);
  header.writeUIntBE(id, 1, 3);
  header.writeUInt32BE(length, 4);
  return header;
}

/**
 * Returns a function that takes chunks and calls `onFrame` for each whole frame, without recursion. It throws at a frame
 * that is not of one of `kinds`, whose length would mean nothing.
 */
export function frameReader(
  onFrame: (kind: number, id: number, payload: Buffer) => void,
  kinds?: Set<number>,
): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let buffered = 0;
  let needed = 1;
  return (chunk) => {
    chunks.push(chunk);
    buffered += chunk.length;
    if (buffered < needed) return;
    const data = chunks.length === 1 ? chunk : Buffer.concat(chunks, buffered);
    let offset = 0;
    for (;;) {
      const left = data.length - offset;
      if (left > 0 && kinds?.has(data.readUInt8(offset)) === false) throw new Error("not a frame");
      needed = FRAME_HEADER_BYTES + (left < FRAME_HEADER_BYTES ? 0 : data.readUInt32BE(offset + 4));
      if (left < needed) break;
      const payload = data.subarray(offset + FRAME_HEADER_BYTES, offset + needed);
      onFrame(data.readUInt8(offset), data.readUIntBE(offset + 1, 3), payload);
      offset += needed;
    }
    buffered = data.length - offset;
    if (buffered === 0) needed = 1;
    chunks = buffered ? [data.subarray(offset)] : [];
  };
}
