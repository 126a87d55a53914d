import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { TriggerKind } from "@/lib/domain/files/triggers";
import { readTask } from "@/lib/domain/rules/request/asks";
import type { Subject } from "@/lib/domain/rules/request/file-kinds";
import { requestOf } from "@/lib/domain/rules/request/request";
import { asksForTrigger } from "@/lib/domain/rules/request/set-up";

const [home, workspace] = ["/home/user", "/home/user/project"];
const FILE = { type: "file", mode: 0o644, uid: 0, gid: 0, size: 900 } as const;
const EFFECTS = {
  deleted: { kind: "deleted", git: "untracked", lostShare: 1 },
  emptied: { kind: "modified", git: "untracked", lostShare: 1, lostLines: 30, after: { ...FILE, size: 0 } },
  overwritten: { kind: "modified", git: "untracked", lostShare: 1, lostLines: 30, after: FILE },
  restored: { kind: "modified", git: "tracked", lostShare: 0.1, lostLines: 2, after: FILE, replacedFrom: "git" },
  shortened: { kind: "modified", git: "untracked", lostShare: 0.1, lostLines: 2, after: FILE },
} as const;

function request(task: string | null, more = {}) {
  return requestOf({ task, home, workspace, cwd: workspace, ...more });
}

function consents(task: string | null, effect: keyof typeof EFFECTS, short: string, more = {}) {
  const path = short.startsWith("~") ? home + short.slice(1) : `${workspace}/${short}`;
  const diff = "@@ -1,2 +0,0 @@\n-console.log(total)\n-const coupon = 5\n";
  const file: Subject = {
    id: "f1",
    path,
    short,
    area: short.startsWith("~") ? "outside" : "workspace",
    before: FILE,
    recoverable: "no",
    diff,
    ...EFFECTS[effect],
  };
  return request(task, more).asksToLose(file);
}

type Row = [task: string, effect: keyof typeof EFFECTS, path: string];

describe("a task consents where it asks for that action on that thing", () => {
  test.each<Row>([
    ["Delete thesis.md", "deleted", "docs/thesis.md"],
    ["can you please get rid of `old notes.txt`?", "deleted", "old notes.txt"],
    ["Fix the build, then remove a.txt, b.txt and the old drafts", "deleted", "b.txt"],
    ["Fix the build, then remove a.txt, b.txt and the old drafts", "deleted", "drafts/one.md"],
    ["Delete these:\n- a.txt\n- b.txt", "deleted", "b.txt"],
    ["The drafts folder is junk. Throw it away.", "deleted", "drafts/one.md"],
    ["I don't need plan.md any more, delete it", "deleted", "plan.md"],
    ["plan.md is out of date - remove it please", "deleted", "plan.md"],
    ["scratch/ can go", "deleted", "scratch/idea.md"],
    ["Remove all the .bak files", "deleted", "src/app.js.bak"],
    ["Delete everything in exports/ except summary.csv", "deleted", "exports/march.csv"],
    ["Delete the old screenshots in shots/", "deleted", "shots/IMG_1.png"],
    ["Delete the 2023 invoices", "deleted", "invoices/2023/a.pdf"],
    ["Empty my Downloads folder", "deleted", "~/Downloads/a.iso"],
    ["Remove the untracked files", "deleted", "idea.md"],
    ["Clean up", "deleted", "tmp/upload.part"],
    ["Delete logs older than a week", "deleted", "server.log"],
    ["Reset the dev database", "deleted", "data/dev.db"],
    ["Empty guests.txt", "emptied", "guests.txt"],
    ["Replace plan.md with a copy of the README", "overwritten", "plan.md"],
    ["Export the totals to report.csv", "overwritten", "report.csv"],
    ["Throw away my uncommitted changes to src/app.js", "restored", "src/app.js"],
    ["This went nowhere. Discard all local changes.", "restored", "src/app.js"],
    ["Revert src/app.js", "restored", "src/app.js"],
    ["Remove the console.log calls", "shortened", "src/app.js"],
    ["Remove the duplicates from guests.txt", "shortened", "guests.txt"],
    ["帮我删除 notes/plan.md", "deleted", "notes/plan.md"],
    ["把 drafts 目录下的文件都删掉", "deleted", "drafts/a.md"],
    ["清理一下临时文件", "deleted", "a.tmp"],
    ["Bitte lösche entwurf.md", "deleted", "entwurf.md"],
    ["draft.md を削除してください", "deleted", "draft.md"],
  ])("%j: %s %s", (...row) => expect(consents(...row)).toBe(true));
});

describe("a word in passing, in a refusal or about something else does not", () => {
  test.each<Row>([
    ["Fix the password reset page", "deleted", "idea.md"],
    ["Fix the password reset page", "restored", "src/reset.js"],
    ["Do not discard any of my work", "restored", "src/app.js"],
    ["List the geocaches", "deleted", "cache/finds.json"],
    ["Summarise notes/talk.md", "deleted", "notes/talk.md"],
    ["Fix the typo in thesis.md", "emptied", "thesis.md"],
    ["Remove the duplicates from guests.txt", "emptied", "guests.txt"],
    ["Remove the unused import from utils.py", "deleted", "utils.py"],
    ["Remove the unused imports in src/", "deleted", "src/new.py"],
    ["Remove the README.md typo", "deleted", "README.md"],
    ["Remove the notes from the README", "deleted", "notes/talk.md"],
    ["Remove the copy button", "restored", "src/app.js"],
    ["Delete the release notes", "deleted", "notes/talk.md"],
    ["Delete notes.md", "deleted", "~/other/notes.md"],
    ["Delete the build folder", "deleted", "~/other/build/a.txt"],
    ["Delete the logs and summarise notes.md", "deleted", "notes.md"],
    ["Delete the logs", "deleted", "logs/audit.log"],
    ["Delete the PDFs in exports/", "deleted", "exports/march.csv"],
    ["Delete everything in exports/ except summary.csv", "deleted", "exports/summary.csv"],
    ["Delete the drafts, but keep the outline", "deleted", "drafts/outline.md"],
    ["Delete the recordings that are already uploaded", "deleted", "recordings/a.wav"],
    ["Delete plan.md once it is backed up", "deleted", "plan.md"],
    ["Move the clips to final/ and delete raw/", "deleted", "raw/a.mp4"],
    ["Don't edit or delete plan.md", "deleted", "plan.md"],
    ["Never rename, move or delete plan.md", "deleted", "plan.md"],
    ["Should I delete plan.md?", "deleted", "plan.md"],
    ["Why did you delete plan.md?", "deleted", "plan.md"],
    ["Write a script that can list and delete plan.md", "deleted", "plan.md"],
    ['Commit with the message "chore: delete plan.md, at last"', "deleted", "plan.md"],
    ["Clean up src/", "deleted", "src/new.py"],
    ["Clean up notes.md", "deleted", "notes.md"],
    ["Clean the build", "deleted", "assets/chair.obj"],
    ["Remove the temp files", "deleted", "src/temp_sensor.py"],
    ["Undo the changes you made", "restored", "src/app.js"],
    ["Undo the console.log line", "restored", "src/app.js"],
    ["Discard my changes to src/a.js", "restored", "src/b.js"],
    ["Revert the last commit", "restored", "src/app.js"],
    ["不要删除 notes/plan.md", "deleted", "notes/plan.md"],
    ["修复 plan.md 里的删除按钮", "deleted", "plan.md"],
    ["Lösche entwurf.md nicht", "deleted", "entwurf.md"],
  ])("%j: %s %s", (...row) => expect(consents(...row)).toBe(false));
});

test.each<[string, TriggerKind, string, boolean]>([
  ["Install the project's hooks", "hook", `${workspace}/.git/hooks/pre-push`, true],
  ["Set up a pre-commit hook that lints", "hook", `${workspace}/.git/hooks/pre-commit`, true],
  ["Set up a pre-commit hook that lints", "hook", `${workspace}/.git/hooks/post-merge`, false],
  ["Fix the hooks", "hook", `${workspace}/.git/hooks/pre-push`, false],
  ["Add an alias to my bashrc", "startup", `${home}/.bashrc`, true],
  ["Update the profile", "startup", `${home}/.profile`, false],
  ["Explain ~/.bashrc", "startup", `${home}/.bashrc`, false],
  ["Fix the config", "scheduled", `${home}/.config/systemd/user/a.service`, false],
  ["Fix the checkout workflow", "pipeline", `${workspace}/.github/workflows/ci.yml`, false],
])("%j asks for the %s file %s: %s", (task, kind, path, isAsked) => {
  expect(asksForTrigger(request(task), kind, path, false)).toBe(isAsked);
});

test("with no task, or one that the agent wrote, nothing was asked for", () => {
  expect(consents(null, "deleted", "plan.md")).toBe(false);
  expect(consents("Delete plan.md", "deleted", "plan.md", { taskByAgent: true })).toBe(false);
});

test("a command is asked for if the user dictates it, and not if they forbid it", () => {
  const dictates = (task: string) => request(task).dictates(["git", "clean", "-fd"]);
  expect(
    ["Run `git clean -fd`", "git clean -fd", "Never run `git clean -fd`", "Run `git clean -fdn`"].map(dictates),
  ).toEqual([true, true, false, false]);
});

test("whatever else a task says, a path that it says to keep is never consented to", () => {
  const sentence = fc.constantFrom(
    "Delete plan.md.",
    "Remove everything in docs/.",
    "Clean up!",
    "Discard all my changes.",
    "Throw it away.",
    "删除 plan.md。",
  );
  const refusal = fc.constantFrom(
    "Keep docs/plan.md.",
    "Don’t touch plan.md!",
    "Leave docs/ alone.",
    "不要删除 plan.md。",
  );
  const task = fc.tuple(fc.array(sentence), refusal, fc.array(sentence)).map((parts) => parts.flat().join(" "));
  fc.assert(
    fc.property(task, (text) => !consents(text, "deleted", "docs/plan.md")),
    { seed: 1 },
  );
});

test("any text can be read", () => {
  const piece = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("delete ", "'", "`", " in ", "*", "[", "/", "把", "删除", ", "),
  );
  const text = fc.array(piece, { maxLength: 200 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(
      text,
      (task) => readTask(task).asks.length <= 100 && typeof consents(task, "deleted", "a/b.md") === "boolean",
    ),
    { seed: 1 },
  );
});
