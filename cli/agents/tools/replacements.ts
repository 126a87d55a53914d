import { Refusal } from "./action";

export interface Replacement {
  old: string;
  replacement: string;
  all: boolean;
}

export function toCrlf(text: string): string {
  return text.replace(/\r?\n/g, "\r\n");
}

export function toLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** Every tool tries the exact text first, and guesses only after that. Caper allows no guess. */
export function replaceExactly(text: string, { old, replacement, all }: Replacement): string {
  const parts = old === "" ? [text] : text.split(old);
  if (parts.length === 1) {
    throw new Refusal(
      "The text to replace was not found. Read the file again, and copy it exactly, with its own quotes and white space.",
    );
  }
  if (!all && text.indexOf(old) !== text.lastIndexOf(old)) {
    throw new Refusal(
      "The text to replace is there more than once. Include more of the lines around it, or replace all.",
    );
  }
  return parts.join(replacement);
}

/** The replacement in the file's own line endings. Where it has both kinds, tools disagree about new lines. */
export function inEndingsOf(text: string, change: Replacement): Replacement {
  const { old, replacement } = change;
  const [hasCrlf, hasLf] = [text.includes("\r\n"), /(?<!\r)\n/.test(text)];
  if (hasCrlf && !hasLf) return { ...change, old: toCrlf(old), replacement: toCrlf(replacement) };
  if (hasCrlf ? /[\r\n]/.test(old + replacement) : (old + replacement).includes("\r\n")) {
    throw new Refusal(
      "The file or the new text mixes CRLF and LF line endings, so Caper cannot tell what this tool would write. Use the shell.",
    );
  }
  return change;
}

/** As Claude Code and Copilot replace: removing a line's text also removes its line break. */
export function replaceInLines(text: string, change: Replacement): string {
  const converted = inEndingsOf(text, change);
  const ending = ["\r\n", "\n"].find((one) => text.includes(converted.old + one));
  const plain = replaceExactly(text, converted);
  if (converted.replacement !== "" || converted.old.endsWith("\n") || !ending) return plain;
  const wholeLines = `\n${text}`.split(`\n${converted.old}${ending}`).length;
  if (wholeLines !== text.split(converted.old).length) {
    throw new Refusal(
      "This tool may also remove the line break after the text. Include that line break in both the old and the new text.",
    );
  }
  return replaceExactly(text, { ...converted, old: converted.old + ending });
}
