const WORD = /[\p{L}\p{N}_]+/gu;
/** Chinese and Japanese have no spaces, so each character counts as a word. */
const IDEOGRAPH = /[\u3040-\u9fff]/g;
/** Up to this many lines that others take the place of were reworded, however different the words. */
const REWORDED_IN_PLACE = 3;

/** Lines with a word in them, without their indentation. */
export function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line));
}

function wordsOf(line: string): string[] {
  return line.toLowerCase().replace(IDEOGRAPH, " $& ").match(WORD) ?? [];
}

interface Line {
  text: string;
  /** The last line above it that both versions have. */
  after: string;
}

function onlyIn(lines: string[], others: Set<string>): Line[] {
  let after = "";
  return lines.flatMap((text) => {
    if (!others.has(text)) return { text, after };
    after = text;
    return [];
  });
}

/** Those of `lines` whose words `others` lack, by more than `allowed` of them. */
function unmatched(lines: Line[], others: Line[], allowed: number): Line[] {
  const left = new Map<string, number>();
  for (const word of others.flatMap(({ text }) => wordsOf(text))) left.set(word, (left.get(word) ?? 0) + 1);
  return lines.filter(({ text }) => {
    const words = wordsOf(text);
    const found = words.filter((word) => (left.get(word) ?? 0) > 0);
    if (words.length - found.length > allowed * words.length) return true;
    for (const word of found) left.set(word, (left.get(word) ?? 0) - 1);
    return false;
  });
}

function notReplaced(lines: Line[], others: Line[]): string[] {
  const count = (all: Line[]): Map<string, number> =>
    all.reduce((counts, { after }) => counts.set(after, (counts.get(after) ?? 0) + 1), new Map<string, number>());
  const [own, replacing] = [count(lines), count(others)];
  return lines
    .filter(({ after }) => (own.get(after) ?? 0) > REWORDED_IN_PLACE || !replacing.has(after))
    .map(({ text }) => text);
}

/**
 * The lines of `before` that `after` has neither kept, reformatted nor reworded. With `exactly`, as when another version
 * takes the file's place, a reworded line is gone too.
 */
export function removedLines(before: string[], after: string[], { exactly = false } = {}): string[] {
  const [gone, added] = [onlyIn(before, new Set(after)), onlyIn(after, new Set(before))];
  if (exactly) return unmatched(gone, added, 0).map(({ text }) => text);
  const missing = unmatched(gone, added, 0.5);
  // With nothing else left, there is no place in which a line was reworded, unless the file is one short value.
  const isValue = before.length === 1 && after.length === 1 && wordsOf(before[0] ?? "").length === 1;
  return missing.length < before.length || isValue
    ? notReplaced(missing, unmatched(added, gone, 0.5))
    : missing.map(({ text }) => text);
}
