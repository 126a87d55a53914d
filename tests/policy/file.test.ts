import { describe, expect, test } from "vitest";
import { policyFromYaml, policyToYaml } from "@/lib/domain/policies/yaml";
import { updateYaml } from "@/lib/domain/policies/yaml-update";
import { DEFAULT_POLICY, policySchema } from "@/lib/domain/policy";

function read(yaml) {
  const parsed = policyFromYaml(yaml);
  if (!parsed.ok) throw new Error(JSON.stringify(parsed.problems));
  return parsed.value;
}

const rule = (more) =>
  `rules:\n  - id: ours\n    title: Ours\n    severity: severe\n${more.map((line) => `    ${line}\n`).join("")}`;

test.each([
  [
    "networkRules:\n  - {action: Allow, host: a.test, port: '443'}",
    { networkRules: [{ action: "allow", host: "a.test", port: 443 }] },
  ],
  ['thresholds:\n  hold: "35"', { thresholds: { hold: 35, rollback: 80 } }],
  ["protectedPaths:\nnetworkRules:\nruleOverrides:\nrules:\ntext:\n", {}],
  ["protectedPaths:\n  -\n  - 1.10\n", { protectedPaths: ["1.10"] }],
  [
    "protectedPaths: src\nobserveOnly: 'true'\nsecretsInOutput: HOLD",
    { protectedPaths: ["src"], observeOnly: true, secretsInOutput: "hold" },
  ],
  [rule(["changes: Deleted"]), { rules: [{ id: "ours", title: "Ours", severity: "severe", changes: ["deleted"] }] }],
])("%j is read as it was meant", (yaml, settings) => {
  expect(read(yaml)).toEqual(policySchema.parse(settings));
});

test.each([
  ['protectedPaths:\n  - "a\n  - b\ntext: c\n\n# The end\n', 2, "not closed"],
  ['text: "a\nprotectedPaths:\n  - "*.pem"\n', 1, "not closed"],
  ["protectedPaths:\n  - 'a\n  - 'b'\n", 2, "not closed"],
  ['networkRules:\n  - { action: allow, host: "a.test }\n  - { action: deny, host: "b.test" }\n', 2, "not closed"],
  ['text: "a\n  b"\nobserveOnly: true\nobserveOnly: false\n', 4, "given twice"],
  ["protectedPaths:\n  - a/**\n  - !a/README.md\n", 3, "starts with ! needs quotes"],
  ["protectedPaths:\n  -\n  - certs\\**\n", 3, "write certs/**"],
  ["protectedPaths:\n  - “*.pem”\n", 2, "curly quotes"],
  [rule([]), 2, "needs paths, changes, programs or hosts"],
  [rule(["paths: [a]"]).replace("ours", "hook"), 2, "built-in rule"],
  [rule(["paths: [a]"]) + rule(["paths: [b]"]).slice(7), 6, "two rules"],
  [rule(["paths: [a]"]).replace("severe", "high"), 4, "critical"],
  [rule(["hosts: ['https://a.test']"]), 5, "must be a name"],
  [rule(["paths: [a]", "matches:", "  - deleted a/x", "  - deleted b/x"]), 8, 'does not find "deleted b/x"'],
  [rule(["paths: [a]", "ignores: [renamed b to a/b]"]), 6, 'finds "renamed b to a/b"'],
  [rule(["paths: [a]", "matches: [rm -r a]"]), 6, "is not an example"],
])("%j is refused at line %i", (yaml, line, words) => {
  expect(policyFromYaml(yaml)).toEqual({ ok: false, problems: [{ line, message: expect.stringContaining(words) }] });
});

test("an unclosed quote in an exported file is reported on its own line", () => {
  const lines = policyToYaml({ ...DEFAULT_POLICY, protectedPaths: ["*.pem", "b"] }).split("\n");
  const index = lines.findIndex((line) => line.includes("*.pem"));
  const broken = lines.with(index, '  - "*.pem').join("\n");
  expect(policyFromYaml(broken)).toMatchObject({ problems: [{ line: index + 1 }] });
});

test.each([
  [
    ["paths: [db/**]", "changes: [deleted]"],
    ["deleted db/1.sql", "renamed db/1.sql to x", "renamed db/ to old/"],
    ["created db/2.sql", "deleted a", "ran rm"],
  ],
  [
    ["programs: [terraform apply, python]"],
    ["ran terraform -chdir=x apply", "ran python3.12", "created a by python3"],
    ["ran terraform plan", "ran pythonic"],
  ],
  [
    ["hosts: ['*.prod.test']", "programs: [curl]"],
    ["connected to DB.prod.test by curl -s"],
    ["connected to db.prod.test by git", "connected to a.test by curl", "ran curl"],
  ],
])("the rule %j passes its examples, and survives an export", (conditions, matches, ignores) => {
  const policy = read(
    rule([...conditions, `matches: ${JSON.stringify(matches)}`, `ignores: ${JSON.stringify(ignores)}`]),
  );
  expect(read(policyToYaml(policy))).toEqual(policy);
});

describe("a change from the form", () => {
  const SOURCE = `# Ours
protectedPaths: # why we protect
  # the schema
  - migrations/** # applied already
  # keys
  - "*.pem" # never
ruleOverrides:
  huge-file: { enabled: false } # videos
networkRules:
  # our API
  - action: Allow # agreed
    host: a.test
text: # none yet
rules:
  # from the audit
  - id: ours
    title: Ours # short
    severity: severe
    paths:
      - db/** # live data
`;
  const comments = (yaml) => yaml.match(/#.*/g).sort();

  test("keeps every comment of what is still there", () => {
    const before = read(SOURCE);
    const after = policySchema.parse({
      protectedPaths: ["new", "*.pem", "migrations/**"],
      ruleOverrides: { ...before.ruleOverrides, hook: { score: 5 } },
      networkRules: [
        { action: "deny", host: "b.test" },
        { action: "ask", host: "a.test", port: 1 },
      ],
      text: "Two\nlines",
      rules: [{ ...before.rules[0], title: "Theirs", paths: ["db/**", "x"], programs: ["rm"] }],
      thresholds: { hold: 30 },
    });
    const yaml = updateYaml(SOURCE, after);
    expect(read(yaml)).toEqual(after);
    expect(comments(yaml)).toEqual(comments(SOURCE));
    expect(yaml).toContain("# the schema\n  - migrations/** # applied already");
  });

  test("that changes nothing leaves the file as it is", () => {
    expect(updateYaml(SOURCE, read(SOURCE))).toBe(SOURCE);
  });

  test("keeps comments in a file with anchors, and changes only what was changed", () => {
    const source = `# Ours\nprotectedPaths: &kept\n  - a # first\n${rule(["paths: *kept # the same"])}`;
    const after = { ...read(source), protectedPaths: ["a", "b"] };
    const yaml = updateYaml(source, after);
    expect(read(yaml)).toEqual(after);
    expect(comments(yaml)).toEqual(comments(source));
  });
});
