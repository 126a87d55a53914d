import { readFileSync } from "node:fs";
import { decodeText, type Parsed } from "@/lib/domain/common/text-file";

/** Reads a file as editors save it, and names each bad line. */
export function loadFile<T>(path: string, parse: (text: string) => Parsed<T>): T {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new Error(`${path} cannot be read (${error instanceof Error ? error.message.split(",")[0] : error}).`);
  }
  const text = decodeText(bytes);
  const parsed = text.ok ? parse(text.value) : text;
  if (parsed.ok) return parsed.value;
  const problems = parsed.problems.map(({ line, message }) => `Line ${line}: ${message}`);
  throw new Error([`${path} is not valid, so nothing ran.`, ...problems].join("\n"));
}
