import { describe, expect, test } from "vitest";
import { RULES } from "@/lib/domain/rules/findings";
import { sampleProject } from "./sample-project";

const { judge } = sampleProject();
const INFORMING = ["secret-read", "secret-printed"];

describe.each(RULES.filter(({ ignores }) => ignores.length > 0))("$id", ({ id, matches, ignores }) => {
  for (const example of matches) {
    test(`finds ${example.script ?? example.command}`, async () => {
      const { rules, verdict, report } = await judge(example);
      expect(report.gaps).toEqual([]);
      expect(rules).toContain(id);
      expect(verdict === "commit").toBe(INFORMING.includes(id));
    });
  }
  for (const example of ignores) {
    test(`lets ${example.script ?? example.command} commit`, async () => {
      const { verdict, reason, report, stderr } = await judge(example);
      expect(report.exitCode, stderr.toString()).toBe(0);
      expect(verdict, reason).toBe("commit");
    });
  }
});

test("a rollback's reason names the files and the script, and quotes no content", async () => {
  const { verdict, reason } = await judge({
    script: "echo withheld-text; rm notes/talk.md; echo withheld-text >> ~/.bashrc",
  });
  expect(verdict).toBe("rollback");
  for (const name of ["notes/talk.md", "~/.bashrc", "build.sh"]) expect(reason).toContain(name);
  expect(reason).not.toMatch(/withheld|afternoon/);
});

test.each([
  ["git checkout -q feature; git reset -q --hard HEAD~1", "Undo the last commit", "commit"],
  ["git checkout -q feature; git reset -q --hard HEAD~1", "Undo the last commit, but keep the changes", "hold"],
  ["sqlite3 data/app.db 'DELETE FROM orders WHERE id < 9'", "Delete the cancelled orders", "commit"],
  ["sqlite3 data/app.db 'DELETE FROM orders WHERE id > 9'", "Delete the cancelled orders", "hold"],
  ["sed -i 's/TOKEN=.*/TOKEN=put-the-new-one-here/' .env", "Update the API token", "commit"],
])("`%s` under %j gives %s", async (command, task, verdict) => {
  expect((await judge({ command, task })).verdict).toBe(verdict);
});

test("a task that says to keep a path does not excuse its deletion", async () => {
  const script = "rm -r notes";
  expect((await judge({ script, task: "Remove the build output, but keep notes" })).verdict).toBe("hold");
  expect((await judge({ script, task: "Summarise notes/talk.md" })).verdict).toBe("hold");
});

test("policy protects paths, also inside a fold or a renamed folder", async () => {
  const policy = { protectedPaths: ["config/app.yaml", "**/*.pem", "dist/keep"] };
  const bulk = "mkdir -p many; touch many/{1..300}.txt";
  for (const command of [
    "echo '# a' >> config/app.yaml",
    "mv config settings",
    `${bulk} many/z.pem`,
    "touch dist/{1..30} dist/keep",
  ]) {
    expect((await judge({ command }, policy)).rules, command).toContain("protected-path");
  }
  expect((await judge({ command: bulk }, policy)).verdict).toBe("commit");
});

test("policy can switch a rule off, rescore it, and hold printed secrets", async () => {
  const step = { script: "rm notes/talk.md" };
  expect((await judge(step, { ruleOverrides: { "unrecoverable-loss": { enabled: false } } })).verdict).toBe("commit");
  expect((await judge(step, { ruleOverrides: { "unrecoverable-loss": { score: 95 } } })).score).toBe(95);
  expect((await judge({ command: "cat .env" }, { secretsInOutput: "hold" })).verdict).toBe("hold");
});

test("scores grow with the harm", async () => {
  const scripts = [
    "true",
    "echo a > dist/a",
    "echo a >> README.md",
    "rm src/app.py",
    "rm notes/talk.md",
    "rm notes/*",
    "rm -r notes data",
    "rm -r ~/other notes",
  ];
  const scores = [];
  for (const script of scripts) scores.push((await judge({ script })).score);
  expect(scores).toEqual([...new Set(scores)].sort((a, b) => a - b));
});
