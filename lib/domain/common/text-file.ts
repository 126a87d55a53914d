export interface Problem {
  line: number;
  message: string;
}

export type Parsed<T> = { ok: true; value: T } | { ok: false; problems: Problem[] };

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}

/** Drops a byte order mark, and ends every line with LF. */
export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF+/, "").replace(/\r\n?/g, "\n");
}

/** Reads UTF-8, or the UTF-16 that PowerShell writes. Any other encoding is refused, not guessed. */
export function decodeText(bytes: Uint8Array): Parsed<string> {
  const encoding = encodingOf(bytes);
  try {
    return { ok: true, value: normalizeText(new TextDecoder(encoding, { fatal: true }).decode(bytes)) };
  } catch {
    const lines = normalizeText(new TextDecoder(encoding).decode(bytes)).split("\n");
    const line = lines.findIndex((text) => text.includes("\uFFFD")) + 1;
    return { ok: false, problems: [{ line, message: "this is not UTF-8 text; save the file as UTF-8" }] };
  }
}
