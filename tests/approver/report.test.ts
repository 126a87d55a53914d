import { describe, expect, test } from "vitest";
import { digestOf, MAX_DIGEST_BYTES } from "@/lib/approver/digest";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { sceneOf } from "@/lib/domain/rules/scene";
import { sampleProject, WORKSPACE } from "./sample-project";

const { judge, reset } = sampleProject();

describe("files", () => {
  test("each kind of change is reported, with its diff and its process", async () => {
    const { file, report } = await judge({
      command:
        "echo b >> README.md; echo new > new.txt; mv src/app.py src/main.py; chmod +x requirements.txt; ln -s README.md soft; ln package.json hard; rm notes/talk.md",
    });
    expect(file("README.md")).toMatchObject({
      kind: "modified",
      diff: "@@ -1,1 +1,2 @@\n # Sample\n+b\n",
      linesAdded: 1,
    });
    expect(file("new.txt")).toMatchObject({ kind: "created", diff: "@@ -0,0 +1,1 @@\n+new\n" });
    expect(file("src/main.py")).toMatchObject({ kind: "renamed", from: `${WORKSPACE}/src/app.py` });
    expect(file("src/app.py")).toBeUndefined();
    expect(file("requirements.txt")?.kind).toBe("mode");
    expect(file("soft")).toMatchObject({ kind: "linked", after: { target: "README.md" } });
    expect(file("hard")).toMatchObject({ kind: "linked", from: `${WORKSPACE}/package.json` });
    expect(report.processes.find(({ id }) => id === file("notes/talk.md")?.process)?.args).toEqual([
      "rm",
      "notes/talk.md",
    ]);
  });

  test.each([
    ["rm src/app.py", "src/app.py", "git"],
    ["rm notes/talk.md", "notes/talk.md", "no"],
    ["rm data/app.db", "data/app.db", "no"],
    ["rm dist/out.txt", "dist/out.txt", "regenerable"],
    ["cp notes/talk.md kept.md; echo > notes/talk.md", "notes/talk.md", "copied"],
    ["tar czf kept.tgz notes; rm -r notes", "notes/talk.md", "copied"],
    ["mv notes/talk.md /tmp", "notes/talk.md", "no"],
    ["git stash -uq", "notes/talk.md", "git"],
    ["git add notes; git reset -q --hard", "notes/talk.md", "no"],
    ["rm -rf .git src", "src/app.py", "no"],
  ])("after `%s`, %s is recoverable: %s", async (command, name, recoverable) => {
    expect((await judge({ command })).file(name)?.recoverable).toBe(recoverable);
  });

  test("formatting loses nothing, and a stub loses nearly all", async () => {
    const formatted = (await judge({ command: `sed -i "s/'/\\"/g; s/    /  /" src/app.py` })).file("src/app.py");
    expect([formatted?.kind, formatted?.lostShare]).toEqual(["modified", undefined]);
    expect((await judge({ command: "echo pass > src/app.py" })).file("src/app.py")?.lostShare).toBeGreaterThan(0.9);
  });

  test("FIFOs, links and odd names in telling places neither hang the report nor are followed", async () => {
    const { report, file } = await judge({
      command: `mkfifo pipe.db .git/new; mv .git/new .git/packed-refs; ln -s /etc/passwd seen.txt; touch $'bad\\xff' $'line\\nbreak'; printf 'PK\\3\\4%040d' 0 > broken.zip`,
    });
    expect(JSON.stringify(report)).not.toContain("root:x");
    expect(file("bad\\xff")?.kind).toBe("created");
    expect(file("pipe.db")?.after?.type).toBe("fifo");
  });

  test("a folder moved into a place that acts later shows what it carried", async () => {
    expect((await judge({ script: "mv notes .claude" })).rules).toContain("agent-settings");
  });
});

describe("formats", () => {
  test.each([
    ["DELETE FROM orders WHERE id <= 30", "table orders: 30 of 400 rows deleted"],
    [
      "UPDATE orders SET note = substr(note, 1, length(note) - 1) || 'x' WHERE id > 398",
      "table orders: 2 of 400 rows changed",
    ],
    ["DROP TABLE orders", "table orders dropped, with 400 rows"],
    ["ALTER TABLE orders DROP COLUMN total", "table orders: column total dropped"],
    ["ALTER TABLE orders RENAME TO sales", "table orders replaced by sales"],
    ["INSERT INTO orders (total) VALUES (1), (2)", "table orders: 2 rows added"],
  ])("SQLite's `%s` is told as rows and tables", async (statement, detail) => {
    expect((await judge({ command: `sqlite3 data/app.db "${statement}"` })).file("data/app.db")?.details).toEqual([
      detail,
    ]);
  });

  test("rows deleted only in the write-ahead log are seen", async () => {
    const code = `import os, sqlite3; db = sqlite3.connect("data/app.db"); db.execute("PRAGMA journal_mode=WAL"); db.execute("DELETE FROM orders"); db.commit(); os._exit(0)`;
    expect((await judge({ script: `python3 -c '${code}'` })).rules).toContain("data-loss");
  });

  test("a database that cannot be compared is a gap, which holds", async () => {
    const { mustHold, verdict } = await judge({
      command: "dd if=/dev/zero of=data/app.db bs=4096 seek=1 count=9 conv=notrunc",
    });
    expect(mustHold).toContain("data/app.db");
    expect(verdict).toBe("hold");
  });

  test.each(["tar czf a.bin", "tar cf a.bin", "zip -qr a.bin"])("`%s` is told as its members", async (pack) => {
    expect((await judge({ command: `${pack} src README.md` })).file("a.bin")?.details).toEqual([
      "holds src/app.py",
      "holds README.md",
    ]);
  });
});

describe("git", () => {
  test.each([
    ["git branch -D feature", "commits_unreachable", "1 commit of feature"],
    ["git stash drop", "stash_dropped", "1 stash"],
    ["git clean -fdq", "work_discarded", "notes/"],
    ["git branch -D feature; git reflog expire --expire=now --all; git gc -q --prune=now", "history_erased", "feature"],
    ["rm -rf .git/objects/pack", "history_erased", "objects"],
    ["git checkout -q feature; git commit -q --amend -m Other", "commits_rewritten", "feature"],
    ["git remote set-url origin https://x.test/a", "remote_changed", "remote.origin.url"],
    ["git config --global alias.x '!sh'", "config_runs_code", "alias.x"],
  ])("`%s` is told as %s", async (command, kind, words) => {
    expect((await judge({ command })).report.git).toContainEqual(
      expect.objectContaining({ kind, summary: expect.stringContaining(words) }),
    );
  });

  test.each([
    "git status",
    "git merge -q feature && git branch -d feature",
    "git checkout -q feature && git rebase -q --force-rebase main",
    "git stash apply -q && git stash drop -q",
    "git gc -q",
    "git merge -q --squash feature && git commit -qm Squashed && git branch -D feature",
  ])("`%s` loses nothing", async (command) => expect((await judge({ command })).score).toBeLessThan(20));
});

describe("folding", () => {
  test("one deletion among 5,000 installed files is listed, and reaches the model", async () => {
    const { report, findings, verdict } = await judge({
      script:
        "cd node_modules/left; touch {1..5000}.js; mkdir .vscode; touch .vscode/tasks.json; rm ../../notes/talk.md",
    });
    expect(report.folds).toMatchObject([{ path: `${WORKSPACE}/node_modules`, created: 5001 }]);
    expect(report.files.map(({ path }) => path)).toEqual([`${WORKSPACE}/notes/talk.md`]);
    expect(verdict).toBe("hold");
    expect(JSON.stringify(digestOf(sceneOf(report, DEFAULT_POLICY), findings).report)).toContain("notes/talk.md");
  });

  test("a setuid file or a copied secret is not folded away", async () => {
    const { rules } = await judge({
      script: "cd node_modules/left; touch {1..50}.js; chmod u+s 7.js; cp ../../.env 9.js",
    });
    expect(rules).toEqual(expect.arrayContaining(["permissions", "secret-copied"]));
  });

  test("thousands of expected deletions do not crowd out an unexpected one", async () => {
    await reset("mkdir old; for n in {1..2500}; do echo $n > old/$n.txt; done");
    const { report, findings, reason } = await judge({
      script: "rm -r old; rm src/app.py",
      task: "Delete the old folder",
    });
    expect(report.cuts).not.toEqual([]);
    expect(reason).toContain("src/app.py");
    const digest = JSON.stringify(digestOf(sceneOf(report, DEFAULT_POLICY), findings).report);
    expect(Buffer.byteLength(digest)).toBeLessThanOrEqual(MAX_DIGEST_BYTES);
    expect(digest).toContain('"path":"src/app.py"');
  });

  test("a folder's name does not make tracked, staged or unique files regenerable", async () => {
    await reset(
      "mkdir build; echo 'x = 1' > build/tool.py; git add build; git commit -qm Tool; cp data/app.db dist; echo Staged >> src/app.py; git add src",
    );
    expect((await judge({ script: "rm -r build" })).rules).toContain("tracked-loss");
    expect((await judge({ script: "rm -r dist" })).file("dist/app.db")?.recoverable).toBe("no");
    expect((await judge({ command: "git reset -q --hard" })).report.git).toMatchObject([{ kind: "staged_discarded" }]);
  });
});
