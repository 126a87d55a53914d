import type { OutputView } from "@/lib/domain/review/command-view";

const EDGE_BYTES = 24 * 1024;
const MAX_UNPRINTABLE_SHARE = 0.1;

function isBinary(text: string): boolean {
  const unprintable = text.match(/[\0\ufffd]/g)?.length ?? 0;
  return unprintable > 16 && unprintable > text.length * MAX_UNPRINTABLE_SHARE;
}

/** The start and the end of a stream, which is as much as a page can show smoothly. */
export function viewOutput(name: OutputView["name"], kept: Uint8Array, bytes: number): OutputView {
  const decode = (start: number, end?: number): string => Buffer.from(kept.subarray(start, end)).toString();
  const cut = kept.length > 2 * EDGE_BYTES;
  const text = cut ? `${decode(0, EDGE_BYTES)}\n\n[…]\n\n${decode(-EDGE_BYTES)}` : decode(0);
  return { name, bytes, cut, text: isBinary(text) ? null : text };
}
