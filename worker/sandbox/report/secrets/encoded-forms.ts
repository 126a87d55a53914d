import { readChunks } from "../content";
import { archiveKind, unpack } from "../formats/archives";
import type { ObservedEntry } from "../observation";

const CHUNK_OVERLAP = 16 * 1024;

/** The characters of a value's base64 that are the same whatever comes before and after it. */
function base64Core(bytes: Buffer, offset: number): string {
  const text = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  return text.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
}

/** A value as it commonly travels. Looking for these is much quicker than decoding all that might be an encoding. */
export function encodedForms(value: string): Buffer[] {
  const bytes = Buffer.from(value);
  const escaped = encodeURIComponent(bytes.toString());
  const forms = [value, escaped, bytes.toString("hex"), ...[0, 1, 2].map((offset) => base64Core(bytes, offset))];
  return [...new Set(forms)].map((form) => Buffer.from(form));
}

/** The sources of the values that a file holds. Build output can be large, so there only the plain form is looked for. */
export function findForms(
  entry: ObservedEntry | undefined,
  searches: { source: string; forms: Buffer[] }[],
  { plainOnly }: { plainOnly: boolean },
): string[] {
  if (entry?.type !== "file") return [];
  const found = new Set<string>();
  function search(content: Buffer): void {
    for (const { source, forms } of searches) {
      if (forms.slice(0, plainOnly ? 1 : undefined).some((form) => content.includes(form))) found.add(source);
    }
  }
  let isPacked: boolean | undefined;
  for (const chunk of readChunks(entry, CHUNK_OVERLAP)) {
    isPacked ??= !plainOnly && !!chunk && archiveKind(chunk) !== undefined;
    if (chunk) search(chunk);
  }
  if (isPacked) unpack(entry, ({ content }) => search(content));
  return [...found];
}
