import { findTokens, type SecretSpan } from "./token-shapes";

export const MASK = "[masked]";

/** Sorted, with overlapping spans joined. A joined span keeps the source of its earliest certain part. */
export function mergeSpans(spans: SecretSpan[]): SecretSpan[] {
  const merged: SecretSpan[] = [];
  for (const span of [...spans].sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || span.start >= last.end) merged.push(span);
    else {
      const named = span.certain && !last.certain ? span : last;
      merged[merged.length - 1] = { ...named, start: last.start, end: Math.max(last.end, span.end) };
    }
  }
  return merged;
}

/** Each line of a span becomes one mask, so line numbers and a diff's markers stay right. */
export function maskSpans(text: string, spans: SecretSpan[]): string {
  let masked = "";
  let position = 0;
  for (const { start, end } of mergeSpans(spans)) {
    masked += text.slice(position, start) + text.slice(start, end).replace(/[^\r\n]+/g, MASK);
    position = end;
  }
  return masked + text.slice(position);
}

/** Masks well-known token shapes, and values that follow a name such as `PASSWORD`. */
export function maskText(text: string): string {
  return maskSpans(text, findTokens(text));
}
