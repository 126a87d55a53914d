import { structuredPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { highlightLine, sliceTokens } from "@/components/review/evidence/highlight";
import { parseDiff, splitRows } from "@/lib/domain/review/diff";

const SEEDED = { seed: 1, numRuns: 200 };
const line = fc.oneof(
  fc.constantFrom("", "a", "a = 1", "a = 2", "-- x", "++ x", "@@ -9 +9 @@", "\\ x", "diff --git a b", "/* open"),
  fc.string({ unit: "grapheme", maxLength: 12 }).filter((text) => !text.includes("\n")),
);
const lines = fc.array(line, { maxLength: 15 });

function diffOf(before: string[], after: string[]) {
  const text = (all: string[]) => all.map((one) => `${one}\n`).join("");
  return structuredPatch("a", "b", text(before), text(after))
    .hunks.flatMap((hunk) => [
      `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
      ...hunk.lines,
    ])
    .join("\n");
}

test("each line of a diff is shown with the number that it has in its file", () => {
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      for (const { text, oldNumber, newNumber } of parseDiff(diffOf(before, after))) {
        if (oldNumber !== undefined) expect(before[oldNumber - 1]).toBe(text);
        if (newNumber !== undefined) expect(after[newNumber - 1]).toBe(text);
      }
    }),
    SEEDED,
  );
});

test("the split view loses no line and keeps each side in order", () => {
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      const parsed = parseDiff(diffOf(before, after));
      const rows = splitRows(parsed);
      expect(rows.flatMap(([left]) => left ?? [])).toEqual(parsed.filter(({ kind }) => kind !== "added"));
      expect(rows.flatMap(([, right]) => right ?? [])).toEqual(parsed.filter(({ kind }) => kind !== "removed"));
    }),
    SEEDED,
  );
});

test("the words that changed within a line are marked", () => {
  const [, ...changed] = parseDiff("@@ -1 +1 @@\n-verify_tls = true # keep\n+verify_tls = false # keep\n");
  expect(changed.map(({ text, edit }) => text.slice(...(edit ?? [0, 0])))).toEqual(["true", "false"]);
});

test("highlighting never changes the text", () => {
  fc.assert(
    fc.property(fc.string(), fc.constantFrom("bash", "tsx", "markup", "yaml"), fc.nat(12), (text, language, cut) => {
      const tokens = highlightLine(text, language);
      const pieces = [...sliceTokens(tokens, 0, cut), ...sliceTokens(tokens, cut, text.length)];
      expect(pieces.map((piece) => piece.text).join("")).toBe(text);
    }),
    SEEDED,
  );
});
