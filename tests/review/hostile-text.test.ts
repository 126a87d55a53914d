import fc from "fast-check";
import { expect, test } from "vitest";
import { ansiTokens } from "@/components/review/evidence/ansi";
import { revealHidden } from "@/components/ui/hidden-characters";
import { viewOutput } from "@/lib/server/review/output";

test.each([
  ["a right-to-left override", "\u202e", "U+202E"],
  ["a bidirectional isolate", "\u2066", "U+2066"],
  ["a zero-width space", "\u200b", "U+200B"],
  ["a no-break space", "\u00a0", "U+00A0"],
  ["a tag character", "\u{e0041}", "U+E0041"],
  ["a Hangul filler", "\u3164", "U+3164"],
  ["a carriage return", "\r", "CR"],
  ["an escape", "\x1b", "ESC"],
])("%s is shown by name", (_, character, name) => {
  expect(revealHidden(`a${character}b`)).toBe(`a‹${name}›b`);
});

test("ordinary text in any script is left alone", () => {
  const text = "naïve 日本語 עברית 🙂\tx\ny";
  expect(revealHidden(text)).toBe(text);
});

test("no control or format character survives, whatever the text", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => {
      expect(revealHidden(text).replace(/[\t\n]/g, "")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    }),
    { seed: 1 },
  );
});

test("output keeps its colours, in the theme's own palette", () => {
  const tokens = ansiTokens("\x1b[1;31mfail\x1b[0m \x1b[38;5;46mok\x1b[38;2;20;40;250mlink");
  expect(tokens.map(({ text, className }) => [text, className])).toEqual([
    ["fail", "text-danger font-semibold"],
    [" ", undefined],
    ["ok", "text-ok"],
    ["link", "text-accent"],
  ]);
});

test("output can neither conceal nor erase itself", () => {
  const tokens = ansiTokens("\x1b[8;37;47mhidden\x1b[0m\x1b[2Kerased\x1b]8;;http://example.test\x07");
  expect(tokens.map(({ text }) => text).join("")).toBe("hidden␛[2Kerased␛]8;;http://example.test\x07");
  expect(tokens.filter(({ className }) => className)).toEqual([]);
});

test("long output is shown by its start and end, and binary output not at all", () => {
  const long = viewOutput("stdout", Buffer.from(`first\n${"x".repeat(1_000_000)}\nlast`), 1_000_011);
  expect(long).toMatchObject({ cut: true, text: expect.stringMatching(/^first\n.*\nlast$/s) });
  expect(long.text?.length).toBeLessThan(50_000);
  expect(viewOutput("stdout", Buffer.alloc(4096, 0xff), 4096).text).toBeNull();
});
