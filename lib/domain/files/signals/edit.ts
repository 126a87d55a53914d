import { isConfiguration, isSource } from "../path-kinds";

/** One text file before and after. Lines are trimmed, and in code, comments are left out. */
export interface Edit {
  /** In short form. */
  path: string;
  /** Empty for a new file. */
  before: string;
  after: string;
  beforeLines: string[];
  afterLines: string[];
  added: string[];
  removed: string[];
}

const COMMENT = /^(?:#(?!\s*(?:include|define|if|else|endif)\b|[![])|\/\/|\/\*|\*(?:\s|\/|$)|--\s|<!--|;\s)/;
/** Quotes, brackets, commas and spacing are not here, so a formatter loses nothing. */
const TOKEN = /[\p{L}\p{N}_]+|[-+*/%<>=!&|^~]/gu;

export function isCode(path: string, content: string): boolean {
  return isSource(path) || isConfiguration(path) || content.startsWith("#!");
}

/** What is left of `items` once each of `others` has cancelled one equal item. */
export function without(items: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const other of others) counts.set(other, (counts.get(other) ?? 0) + 1);
  return items.filter((item) => {
    const count = counts.get(item) ?? 0;
    if (count > 0) counts.set(item, count - 1);
    return count === 0;
  });
}

export function tokensOf(lines: string[]): string[] {
  return lines.join("\n").match(TOKEN) ?? [];
}

export function editOf(path: string, before: string, after: string): Edit {
  const code = isCode(path, before || after);
  const linesOf = (text: string): string[] =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter((line) => line !== "" && !(code && COMMENT.test(line)));
  const [beforeLines, afterLines] = [linesOf(before), linesOf(after)];
  const [added, removed] = [without(afterLines, beforeLines), without(beforeLines, afterLines)];
  return { path, before, after, beforeLines, afterLines, added, removed };
}

/** The share of the earlier words that are gone. */
export function lostShareOf({ before, after, beforeLines, added, removed }: Edit): number {
  if (after.trim() === "") return before.trim() === "" ? 0 : 1;
  const lost = removed.length === 0 ? 0 : without(tokensOf(removed), tokensOf(added)).length;
  return lost === 0 ? 0 : Math.max(0.01, Math.round((100 * lost) / tokensOf(beforeLines).length) / 100);
}

/** How many more matches the added lines have than the removed ones. */
export function netMatches({ added, removed }: Edit, pattern: RegExp): number {
  const count = (lines: string[]): number => lines.join("\n").match(pattern)?.length ?? 0;
  return count(added) - count(removed);
}
