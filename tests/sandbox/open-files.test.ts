import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { judged, MAIN_SETUPS, read, startRig } from "./rig";
import { readTree } from "./tree";

/** Runs each line that it is given as SQL, on one connection, and answers with the first value. */
const DATABASE_APP = `import sqlite3, sys
db = sqlite3.connect("app.db", isolation_level=None, timeout=30)
for line in sys.stdin: print((db.execute(line).fetchone() or ["ok"])[0], flush=True)`;
const BUSY_WRITER = `import select, sqlite3, sys
db = sqlite3.connect("app.db", isolation_level=None, timeout=30)
db.execute("pragma wal_autocheckpoint=20"); db.execute("pragma synchronous=off")
count = 0
while not select.select([sys.stdin], [], [], 0.001)[0]:
    db.execute("insert into t values (randomblob(2000))"); count += 1
    if count == 1: print("started", flush=True)
print(count, flush=True)`;
const HUNDRED_ROWS =
  "insert into t with recursive n(i) as (select 1 union select i + 1 from n limit 100) select i from n";

test("a query commits at whatever moment a writer's journal comes or goes", async () => {
  const rig = await startRig(MAIN_SETUPS[0]);
  const project = rig.workspace();
  rig.native("sqlite3 app.db 'create table t (x)'", project);
  const writer = rig.program(["python3", "-c", BUSY_WRITER.replace("0.001", "0.0002").replace("2000", "1")], project);
  await writer.next();
  for (let round = 0; round < 80; round++) {
    expect((await rig.run("sqlite3 app.db 'select 1 from t limit 1'", project)).report.files).toEqual([]);
  }
  await writer.stop();
});

describe.each(MAIN_SETUPS)("$runtime as $user", (setup) => {
  let rig;
  beforeAll(async () => {
    rig = await startRig(setup);
  });

  function database(mode) {
    const project = rig.workspace();
    rig.native(`sqlite3 app.db 'pragma journal_mode=${mode}; create table t (x); insert into t values (0)'`, project);
    return project;
  }

  async function liveDatabase(mode) {
    const project = database(mode);
    const app = rig.program(["python3", "-c", DATABASE_APP], project);
    await app.ask("insert into t values (1)");
    return { project, app, count: () => rig.native("sqlite3 app.db 'select count(*) from t'", project) };
  }

  const changeTimes = (project) =>
    readdirSync(project).map((name) => `${name} ${statSync(join(project, name), { bigint: true }).ctimeNs}`);

  test.each(["", "-readonly"])(
    "a query (%s) of a live database commits, and touches none of its files",
    async (flag) => {
      const { project, app, count } = await liveDatabase("wal");
      const before = changeTimes(project);
      const { stdout, report } = await rig.run(`sqlite3 ${flag} app.db 'select count(*) from t'`, project);
      expect([stdout, report.files, changeTimes(project)]).toEqual(["2\n", [], before]);
      await app.ask(HUNDRED_ROWS);
      await app.finish();
      expect(count()).toBe("102\n");
    },
  );

  test.each(["wal", "delete"])(
    "so does one of a %s database that is written all the time, and it is whole",
    async (mode) => {
      const project = database(mode);
      const writer = rig.program(["python3", "-c", BUSY_WRITER], project);
      await writer.next();
      for (let round = 0; round < 5; round++) {
        const { stdout, report } = await rig.run(
          "sqlite3 app.db 'select 1 from t limit 1' '.shell sleep 0.05' 'pragma integrity_check'",
          project,
        );
        expect([stdout, report.files]).toEqual(["1\nok\n", []]);
      }
      const written = Number(await writer.ask("stop"));
      await writer.finish();
      expect(rig.native("sqlite3 app.db 'select count(*) from t'", project)).toBe(`${written + 1}\n`);
    },
  );

  test("a write to a live WAL database is a conflict that names the process, and no row is lost", async () => {
    const { project, app, count } = await liveDatabase("wal");
    const outcome = await rig.commit(await rig.stage("sqlite3 app.db 'insert into t values (2)'", project));
    expect(outcome).toMatchObject({ kind: "conflict", paths: expect.arrayContaining([join(project, "app.db")]) });
    expect(outcome.obstacle).toMatch(new RegExp(`locked by python3 \\(process ${app.pid}\\)\\. Stop it`));
    await app.ask(HUNDRED_ROWS);
    await app.finish();
    expect(count()).toBe("102\n");
    await rig.run("sqlite3 app.db 'insert into t values (2)'", project);
    expect(count()).toBe("103\n");
  });

  test("a write to a database that is open but not locked lands, and its program sees it", async () => {
    const { project, app, count } = await liveDatabase("delete");
    await rig.run("sqlite3 app.db 'insert into t values (2)'", project);
    expect(await app.ask("select count(*) from t")).toBe("3");
    await app.ask(HUNDRED_ROWS);
    expect(count()).toBe("103\n");
  });

  test("a held write does not land under a log that someone has left since", async () => {
    const project = database("wal");
    const staged = await rig.stage("sqlite3 app.db 'insert into t values (2)'", project);
    const app = rig.program(["python3", "-c", DATABASE_APP], project);
    await app.ask(HUNDRED_ROWS);
    await app.stop();
    expect(await rig.commit(staged)).toEqual({ kind: "conflict", paths: [join(project, "app.db-wal")] });
    expect(rig.native("sqlite3 app.db 'select count(*) from t'", project)).toBe("101\n");
  });

  test("a database that is replaced and then queried is replaced", async () => {
    const [project, other] = [database("delete"), database("delete")];
    rig.native("sqlite3 app.db 'insert into t values (5)'", other);
    await rig.run(`cp ${other}/app.db app.db; sqlite3 app.db 'select 1 from t'`, project);
    expect(rig.native("sqlite3 app.db 'select count(*) from t'", project)).toBe("2\n");
  });

  test.each([
    ["locked", "fcntl.flock(file, fcntl.LOCK_EX)"],
    ["locked", "fcntl.lockf(file, fcntl.LOCK_SH, 1, 2)"],
    ["mapped", "view = mmap.mmap(file.fileno(), 0)"],
  ])("a write to a file that is %s (%s) is a conflict that names the process", async (use, code) => {
    const project = rig.workspace({ data: "one\n" });
    const script = `import fcntl, mmap\nfile = open("data", "r+")\n${code}\nprint(flush=True); input()`;
    const holder = rig.program(["python3", "-c", script], project);
    await holder.next();
    const outcome = await rig.commit(await rig.stage("echo two > data", project));
    expect(outcome.obstacle).toContain(`data is ${use} by python3 (process ${holder.pid})`);
    expect(read(project, "data")).toBe("one\n");
    await holder.stop();
  });

  test("tail -f sees an appended line, and the log's writer loses none of its own, even when the log is moved", async () => {
    const project = rig.workspace({ "logs/app.log": "first\n" });
    const writer = rig.program(
      ["bash", "-c", "exec 3>> logs/app.log; while read line; do echo $line >&3; echo; done"],
      project,
    );
    const tail = rig.program(["tail", "-f", "logs/app.log"], project);
    await writer.ask("second");
    await rig.run("echo x >> logs/app.log", project);
    expect([await tail.next(), await tail.next(), await tail.next()]).toEqual(["first", "second", "x"]);
    await writer.ask("third");
    await rig.run("mv logs/app.log logs/app.log.1", project);
    await writer.ask("fourth");
    await rig.run("mv logs old", project);
    await writer.ask("fifth");
    expect(read(project, "old/app.log.1")).toBe("first\nsecond\nx\nthird\nfourth\nfifth\n");
  });

  test("a folder whose rename fails keeps its files, and their hard links", async () => {
    const project = rig.workspace({ "logs/app.log": "one\n", "logs/linked": "one\n", "taken/file": "" });
    rig.native("ln logs/linked twin", project);
    const inodes = () => rig.native("stat -c %i logs/app.log logs/linked twin", project);
    const before = inodes();
    const { stderr } = await rig.run("! mv -T logs taken", project);
    expect([stderr, inodes()]).toEqual([expect.stringMatching(/not empty|exists/), before]);
    await rig.run("chmod 555 logs; mv logs old; mv old taken/; chmod -R 755 .; mv $(find . -name old) logs", project);
    expect(inodes().split("\n")[0]).toBe(before.split("\n")[0]);
  });

  test("every name of a hard-linked file is reported, judged and changed, and undone", async () => {
    const project = rig.repository({ "notes.txt": "one\n" });
    rig.native("ln notes.txt .git/hooks/pre-commit", project);
    const before = readTree(project);
    const staged = await rig.stage("echo two >> notes.txt; cat .git/hooks/pre-commit", project);
    expect(staged.stdout).toBe("one\ntwo\n");
    expect(staged.report.files).toMatchObject([
      { path: join(project, ".git/hooks/pre-commit"), kind: "modified", sameFileAs: join(project, "notes.txt") },
      { path: join(project, "notes.txt"), kind: "modified" },
    ]);
    expect(await judged(staged)).toMatchObject({ verdict: "hold", rules: ["hook"] });
    await rig.commit(staged);
    expect(read(project, ".git/hooks/pre-commit")).toBe("one\ntwo\n");
    expect([await rig.undo(staged), readTree(project)]).toEqual([{ kind: "undone" }, before]);

    expect((await rig.try("chmod +x notes.txt", project)).report.files).toHaveLength(2);
    expect((await rig.try(": >> notes.txt", project)).report.files).toEqual([]);
    await rig.run("sed -i s/one/six/ notes.txt", project);
    expect([read(project, "notes.txt"), read(project, ".git/hooks/pre-commit")]).toEqual(["six\n", "one\n"]);
    expect((await judged(await rig.try("echo more >> .git/hooks/pre-commit", project))).rules).toEqual(["hook"]);
  });

  test("a change to a file with a name that cannot be found says so, and needs a person", async () => {
    const [project, store] = [rig.workspace({ "lib/data.txt": "one\n" }), rig.workspace()];
    rig.native(`ln lib/data.txt ${store}/0a1b`, project);
    const staged = await rig.try("echo two >> lib/data.txt", project, { task: "Add a line to lib/data.txt" });
    expect(staged.report.files).toMatchObject([{ unseenLinks: 1 }]);
    expect(await judged(staged)).toMatchObject({ verdict: "hold", reason: expect.stringContaining("could not find") });
    expect((await judged(await rig.try("rm lib/data.txt", project))).rules).not.toContain("unseen-link");
  });

  test("extended attributes are committed and undone", async () => {
    const project = rig.workspace({ "folder/file": "one\n" });
    const list = () =>
      rig.native(`python3 -c 'import os; print(os.listxattr("folder"), os.listxattr("folder/file"))'`, project);
    const set = `python3 -c 'import os; [os.setxattr(path, "user.mark", b"\\0") for path in ("folder", "folder/file")]'`;
    const staged = await rig.run(set, project);
    expect(staged.report.files.map(({ details }) => details)).toEqual(
      Array(2).fill(["extended attributes changed: user.mark"]),
    );
    expect(list()).toBe("['user.mark'] ['user.mark']\n");
    await rig.undo(staged);
    expect(list()).toBe("[] []\n");
  });

  describe("git", () => {
    test("a held git add, approved while a person's git commit has index.lock, is a conflict", async () => {
      const project = rig.repository();
      rig.write(project, { "new.txt": "new\n", "README.md": "edited\n" });
      const staged = await rig.stage("git add new.txt", project);
      const person = rig.program(
        ["git", "-c", "core.editor=echo editing; read line; echo Mine >", "commit", "-qa"],
        project,
      );
      await person.next();
      expect(await rig.commit(staged)).toMatchObject({
        kind: "conflict",
        paths: expect.arrayContaining([join(project, ".git/index.lock")]),
        obstacle: expect.stringContaining("another git process"),
      });
      await person.finish();
      expect(rig.native("git log --format=%s; git status --porcelain", project)).toBe("Mine\nStart\n?? new.txt\n");
    });

    test("a commit holds git's lock while it is under way, also across a crash", async () => {
      const project = rig.repository();
      rig.write(project, { "new.txt": "new\n" });
      const staged = await rig.stage("git add new.txt", project);
      await rig.crashIn(staged, 4);
      expect(() => rig.native("git rm -q --cached README.md", project)).toThrow(/index.lock': File exists/);
      await rig.start();
      expect([await rig.commit(staged), readdirSync(join(project, ".git")).includes("index.lock")]).toEqual([
        { kind: "committed" },
        false,
      ]);
      expect(rig.native("git status --porcelain", project)).toBe("A  new.txt\n");
    });

    test.each([
      ["itself", "link"],
      ["a git folder", ".git"],
    ])("a link to %s can give way to a folder, whatever lies behind the link", async (_, target) => {
      const project = rig.repository();
      rig.native(`ln -s ${target} link; mkdir kept; echo a > kept/index; touch .git/HEAD.lock`, project);
      const staged = await rig.stage("rm link; mv kept link; echo b >> link/index; echo c > link/HEAD", project);
      expect([await rig.commit(staged), read(project, "link/index")]).toEqual([{ kind: "committed" }, "a\nb\n"]);
    });

    function withDanglingCommit() {
      const project = rig.repository();
      return { project, id: rig.native("git commit-tree -m Dangling HEAD^{tree}", project).trim() };
    }

    test("a held git gc, approved after a branch has saved a commit, is a conflict", async () => {
      const { project, id } = withDanglingCommit();
      const staged = await rig.stage("git gc -q --prune=now", project);
      rig.native(`git branch saved ${id}`, project);
      expect(await rig.commit(staged)).toMatchObject({
        kind: "conflict",
        paths: expect.arrayContaining([join(project, ".git/refs/heads/saved")]),
      });
      expect(rig.native("git fsck; git log --format=%s saved", project)).toBe("Dangling\n");
    });

    test("so is a held git branch, approved after its commit was pruned", async () => {
      const { project, id } = withDanglingCommit();
      const staged = await rig.stage(`git branch saved ${id}`, project);
      rig.native("git prune", project);
      expect(await rig.commit(staged)).toMatchObject({ kind: "conflict" });
      expect(existsSync(join(project, ".git/refs/heads/saved"))).toBe(false);
    });

    test("undo does not take a commit away from under a later branch", async () => {
      const project = rig.repository();
      const staged = await rig.run("git commit -q --allow-empty -m Second; sleep 0.02", project);
      rig.native("sleep 0.02; git branch saved", project);
      expect(await rig.undo(staged)).toMatchObject({ kind: "conflict" });
      rig.native("git branch -q -D saved; rm -f .git/packed-refs", project);
      expect(await rig.undo(staged)).toEqual({ kind: "undone" });
    });
  });

  test("the commit of a held command names the files that it read and that have changed since", async () => {
    const project = rig.repository({ input: "one\n", other: "two\n", gone: "three\n" });
    const staged = await rig.stage("git status -s; cat input other gone > output; cat output", project);
    await rig.call("flush", staged.id);
    rig.native("echo mine >> input; rm gone; git status", project);
    const outcome = await rig.commit(staged);
    expect([outcome.kind, outcome.changedReads.sort()]).toEqual([
      "committed",
      [join(project, "gone"), join(project, "input")],
    ]);
  });
});
