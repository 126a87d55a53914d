export interface LineError {
  line: number;
  message: string;
}

export type Parsed<T> = { ok: true; value: T } | { ok: false; problems: LineError[] };

/** By a file's first two bytes. Without a byte order mark, a file is UTF-8. */
const MARKED_ENCODINGS: Record<string, string> = { "255,254": "UTF-16LE", "254,255": "UTF-16BE" };

/** Drops a byte order mark, and ends every line with LF. */
export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF+/, "").replace(/\r\n?/g, "\n");
}

function refusalAt(text: string, character: string, message: string): Parsed<never> {
  const line = normalizeText(text.slice(0, text.indexOf(character))).split("\n").length;
  return { ok: false, problems: [{ line, message: `${message}; save the file as UTF-8` }] };
}

/** Reads UTF-8, or UTF-16 with a byte order mark, as PowerShell writes it. Anything else is refused, not guessed. */
export function decodeText(bytes: Uint8Array): Parsed<string> {
  const encoding = MARKED_ENCODINGS[bytes.subarray(0, 2).join()] ?? "UTF-8";
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return refusalAt(new TextDecoder(encoding).decode(bytes), "\uFFFD", `this is not ${encoding} text`);
  }
  if (!text.includes("\0")) return { ok: true, value: normalizeText(text) };
  return refusalAt(text, "\0", "this has a NUL character, as UTF-32 does, or UTF-16 without a byte order mark");
}
