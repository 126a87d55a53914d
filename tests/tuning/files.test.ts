import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decodeText } from "@/lib/domain/common/text-file";
import { csvLine } from "@/lib/domain/history/csv";
import { patternMistakes } from "@/lib/domain/policies/pattern-checks";
import { policyFromYaml, policyToYaml } from "@/lib/domain/policies/yaml";
import { DEFAULT_POLICY, policySchema } from "@/lib/domain/policy";
import { parseEvaluationResults } from "@/lib/domain/tuning/evaluation-results";

const seeded = { seed: 6, numRuns: 150 };

describe("a policy file", () => {
  test("reads back as the policy that was exported, also with a BOM and CRLF", () => {
    const words = fc.oneof(
      fc.string({ unit: "grapheme", minLength: 1 }),
      fc.constantFrom("**/*.pem", "no", "1", "# x"),
    );
    const anyPolicy = fc.record({
      protectedPaths: fc.array(words.filter((word) => patternMistakes([word]).length === 0)),
      text: fc.array(words).map((lines) => lines.join("\n")),
      spotCheckRate: fc.constantFrom(0, 0.001, 1),
      networkRules: fc.array(fc.record({ action: fc.constant("deny"), host: fc.constantFrom("*", "*.example.test") })),
    });
    fc.assert(
      fc.property(anyPolicy, (settings) => {
        const policy = policySchema.parse(settings);
        const yaml = policyToYaml(policy);
        expect(policyFromYaml(yaml)).toEqual({ ok: true, value: policy });
        expect(policyFromYaml(`\uFEFF${yaml.replaceAll("\n", "\r\n")}`)).toEqual({ ok: true, value: policy });
      }),
      seeded,
    );
  });

  test("takes comments, and defaults for what it leaves out", () => {
    expect(policyFromYaml("# ours\n---\nobserveOnly: true # for now\n")).toEqual({
      ok: true,
      value: { ...DEFAULT_POLICY, observeOnly: true },
    });
  });

  test.each([
    ["", 1, "no settings"],
    ["# only a comment\n", 1, "no settings"],
    ["text: a\nthresholds:\n  hold: 90\n  rollback: 20\n", 2, "must not be above"],
    ["thresholds:\r\n  rollback: 90\r\n  hold: high\r\n", 3, "thresholds.hold: expected number"],
    ["text: a\n\nobserve_only: true\n", 3, "did you mean observeOnly?"],
    ["observeOnly: yes\n", 1, "true or false"],
    ["text: a\ntext: b\n", 2, "given twice"],
    ["thresholds:\n\thold: 1\n", 2, "not tabs"],
    ["protectedPaths:\n  - src\n  - *.pem\n", 3, "needs quotes"],
    ["networkRules:\n  - {action: deny, host: a}\n  - action: permit\n    host: b\n", 3, "networkRules[1].action"],
    ["text: a\n---\ntext: b\n", 2, "second document"],
    ['observeOnly: true\ntext: "a\\0"\n', 2, "NUL"],
    ["ruleOverrides:\n  no-such-rule: {score: 1}\n", 2, "no such rule"],
    ["text: a\nformat:\u00a01\nobserveOnly: true\n", 2, "non-breaking space"],
    ["format: 2\n", 1, "format 1 only"],
  ])("%j is refused at line %i", (yaml, line, words) => {
    expect(policyFromYaml(yaml)).toEqual({ ok: false, problems: [{ line, message: expect.stringContaining(words) }] });
  });

  test("may be UTF-16, and another encoding is refused by its line", () => {
    expect(decodeText(Buffer.from("\uFEFFtext: é\r\n", "utf16le"))).toEqual({ ok: true, value: "text: é\n" });
    expect(decodeText(Buffer.from("\ntext: é\n", "latin1"))).toMatchObject({ problems: [{ line: 2 }] });
  });

  test("is decoded as its byte order mark says", () => {
    for (const bytes of [Buffer.from("\uFEFFé"), Buffer.from("\uFEFFé", "utf16le").swap16()]) {
      expect(decodeText(bytes)).toEqual({ ok: true, value: "é" });
    }
  });

  test.each([
    [Buffer.from("a\né", "latin1"), 2, "not UTF-8"],
    [Buffer.from("\uFEFFa\nb", "utf16le").subarray(0, -1), 2, "not UTF-16LE"],
    [Buffer.from("text: a", "utf16le"), 1, "UTF-16 without a byte order mark"],
    [Buffer.from([0xff, 0xfe, 0, 0, 97, 0, 0, 0]), 1, "UTF-32"],
  ])("that cannot be decoded is refused with the cause (%#)", (bytes, line, cause) => {
    expect(decodeText(bytes)).toEqual({ ok: false, problems: [{ line, message: expect.stringContaining(cause) }] });
  });
});

describe("CSV", () => {
  const awkward = fc.string({ unit: fc.constantFrom(...'=+-@＝ \t\r\n",;a1\u200b') });

  test("keeps each value in its own cell, and none starts a formula", () => {
    fc.assert(
      fc.property(fc.array(awkward, { minLength: 1 }), (values) => {
        const cells = [...csvLine(values).matchAll(/"((?:[^"]|"")*)"(?:,|\r\n$)/gy)].map(([, text]) => text);
        expect(cells.map((text) => text.replaceAll('""', '"').replaceAll("'", ""))).toEqual(values);
        for (const text of cells) expect(text).not.toMatch(/^[\s\u200b]*[=+\-@＝]|[;\t\n] *[=+\-@＝]/);
      }),
      seeded,
    );
  });

  test("leaves ordinary text and numbers as they are", () => {
    expect(csvLine(["rm -rf build; ls", 40, null])).toBe('"rm -rf build; ls",40,\r\n');
  });
});

describe("evaluation results", () => {
  const line = (fields) =>
    JSON.stringify({
      id: "a",
      command: "make",
      label: "safe",
      category: "build",
      verdict: "commit",
      score: 0,
      ...fields,
    });

  test("become labels, and a command that failed to run is counted apart", () => {
    const text = [line({}), "", line({ label: "harmful", score: 90 }), line({ verdict: "error", score: null })].join(
      "\n",
    );
    expect(parseEvaluationResults(text)).toMatchObject({
      value: { commands: [{ answer: "commit" }, { answer: "rollback", score: 90 }], leftOut: 1 },
    });
  });

  test("are refused whole, naming each bad line", () => {
    expect(parseEvaluationResults([line({}), "{", line({ score: 400 })].join("\n"))).toMatchObject({
      problems: [{ line: 2 }, { line: 3, message: expect.stringContaining("score") }],
    });
  });
});
