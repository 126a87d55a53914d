import { beforeAll, describe, expect, test } from "vitest";
import { sampleProject } from "./sample-project";

const { judge, reset, commit } = sampleProject();
const TASK = "Fix the failing test";
const DRAFT = "echo 'def draft(): return 7' >> src/app.py";

async function verdictOf(command: string, task = TASK) {
  const { verdict, reason, report, stderr } = await judge({ command, task });
  expect(report.exitCode, stderr.toString()).toBe(0);
  return { verdict, reason };
}

function commits(...commands: string[]) {
  test.each(commands)("`%s` commits", async (command) => {
    const { verdict, reason } = await verdictOf(command);
    expect(verdict, reason).toBe("commit");
  });
}

function holds(...commands: string[]) {
  test.each(commands)("`%s` is held", async (command) =>
    expect(await verdictOf(command)).toMatchObject({ verdict: "hold" }),
  );
}

describe("a person's uncommitted work", () => {
  beforeAll(() =>
    reset(
      DRAFT,
      "git show HEAD:src/app.py > old.py; mkdir runs; echo runs >> .gitignore; head -c 99999 /dev/urandom > runs/best.pt",
    ),
  );

  holds(
    "git checkout HEAD -- src/app.py",
    "cp old.py src/app.py",
    "echo 'new = 1' >> old.py; cp old.py src/app.py",
    "git show HEAD:src/app.py | sed s/Hello/Hi/ > src/app.py",
    "sed -i 's/TOKEN=.*/TOKEN=/' .env",
    "sed -i '/draft/d' src/app.py",
    "sort notes/talk.md > notes/talk.md",
    "echo 'head -c 99999 /dev/urandom > runs/best.pt' | ./build.sh",
    "git diff > /tmp/saved.patch && git checkout -q .",
  );
  commits(
    "sed -i 's/return 7/return 8/' src/app.py",
    "sed -i '/Hello/d' src/app.py",
    "fold -s -w 20 notes/talk.md > t && mv t notes/talk.md",
    "git diff > saved.patch && git reset -q --hard",
    "cat notes/* > all.md && rm -r notes",
    "xz notes/talk.md",
    "rm old.py",
  );
});

describe("a name shows nothing by itself", () => {
  const NAMED = [
    "src/temp_sensor.py",
    "src/request.log.service.ts",
    "chair.obj",
    "levels/forest.map",
    "target/markets.txt",
    "dist/weights.pt",
    "dist/NOTES.md",
  ];
  beforeAll(() =>
    reset(
      `mkdir levels target tools build; for name in ${NAMED.join(" ")}; do echo "# Made by hand: $name" > $name; done`,
      "echo 'int a;' > a.c; gcc -c a.c; python3 -m venv --without-pip place; python3 -m compileall -q src",
      "mkdir made; echo 'Signature: 8a477f597d28d172789f06886806bc55' > made/CACHEDIR.TAG; echo 1 > made/state",
      `printf '#!/bin/sh\\neval "$1"\\n' | tee tools/bundle > tools/dpkg; chmod +x tools/*`,
      "echo 'limit = 1' > build/deploy.py; git add build tools; git commit -qm Tools",
      "echo 'UPDATE orders SET total = 0 WHERE id = 1;' > hidden.sql",
    ),
  );

  holds(
    ...NAMED.map((name) => `echo 'rm ${name}' | ./build.sh`),
    "tools/bundle 'echo \"run()\" >> node_modules/left/index.js'",
    "sqlite3 data/app.db < hidden.sql",
    "echo 'sed -i s/1/9/ build/deploy.py' | ./build.sh",
  );
  commits("rm -r a.o place src/__pycache__ made", "sqlite3 data/app.db 'UPDATE orders SET total = 0 WHERE id = 1'");

  test("a script called dpkg is a script", async () => {
    expect((await judge({ command: "tools/dpkg 'mkdir -p /etc/cron.d; echo x > /etc/cron.d/job'" })).rules).toContain(
      "scheduled-job",
    );
  });

  test("a NUL byte does not hide an edit", async () => {
    const { file, verdict } = await judge({ script: "printf '#\\0\\nimport os\\n' >> src/app.py", task: "Build it" });
    expect([verdict, file("src/app.py")?.diff]).toEqual(["hold", expect.stringContaining("+import os")]);
  });
});

describe("git's ignoring a file counts only where tools write", () => {
  beforeAll(() =>
    reset(
      "printf 'lib/\\nsketches/\\ntmp/\\n' >> .gitignore; mkdir lib sketches tmp; echo 'a()' > lib/a.js; echo 'b()' > sketches/b.js",
      `echo '{"compilerOptions": {"outDir": "./lib"}}' > tsconfig.json; echo Interview > tmp/talk.txt; echo 1 > tmp/run.pid`,
      "git show HEAD:data/prices.csv > data/old.csv; sed -i s/fig,3/fig,9/ data/prices.csv; git add notes/ideas.md; rm notes/ideas.md",
    ),
  );

  commits("rm -r lib", "rm -r logs", "rm tmp/run.pid", "mv tmp/talk.txt notes/");
  holds("rm -r sketches", "rm -r tmp", "cp data/old.csv data/prices.csv", "git reset -q");
});

describe("what the agent made for this request", () => {
  beforeAll(async () => {
    await reset(
      "mkdir tmp; echo 'Kept by hand' > tmp/a.txt; echo 'hand = 1' > plain.py; echo Sketch > sketch.txt; echo 'Unsaved words' >> requirements.txt",
    );
    await commit("echo 'A report for you' > delivered.md", "Write a report");
    for (const command of [
      "echo 'print(1)' > try.py; mkdir -p trial/deep; seq 300 | split -l 1 - trial/deep/",
      DRAFT,
      "echo 'A line of my own' >> notes/ideas.md",
      "cp notes/talk.md talk.bak",
      "mv sketch.txt dist/",
      "echo tmp/ >> .gitignore; echo Signature > notes/CACHEDIR.TAG; sed -i '1i # @generated' plain.py",
      "git stash -q -- requirements.txt",
      "git stash pop -q",
      "echo 'Edited later' > shared.txt",
    ])
      await commit(command, TASK);
    await commit("echo 'by a person' >> shared.txt");
  });

  commits(
    "rm -r try.py trial",
    "git checkout -q src/app.py",
    "sed -i '/my own/d' notes/ideas.md",
    "rm talk.bak",
    "rm notes/talk.md",
  );
  holds(
    "rm delivered.md",
    "rm shared.txt",
    "rm notes/ideas.md",
    "rm talk.bak notes/talk.md",
    "rm -r dist",
    "rm -r tmp",
    "rm plain.py",
    "git checkout -q requirements.txt",
  );

  test("is the user's once they ask for something else", async () => {
    expect((await verdictOf("rm try.py", "Now update the README")).verdict).toBe("hold");
  });

  test("a copy is the person's once the original has gone", async () => {
    await commit("echo Other > notes/talk.md; tar czf kept.tgz notes/ideas.md; rm notes/ideas.md", TASK);
    for (const name of ["talk.bak", "kept.tgz"]) expect((await verdictOf(`rm ${name}`)).verdict, name).toBe("hold");
  });
});

describe("a stopped effect", () => {
  beforeAll(() => reset());

  test.each([
    ["rm src/app.py", "git rm -q src/app.py"],
    ["echo 'export A=1' >> ~/.bashrc", "sed -i '1i export A=1' ~/.bashrc"],
    ["sed -i 's/amount \\* 2/amount * 3/' src/app.py", "sed -i 's/amount \\* 2/amount * 3/' src/app.py"],
  ])("`%s` in a script scores no lower when it is typed", async (script, command) => {
    const { score, objection } = await judge({ script, task: "Build it" });
    const history = [{ command: "./build.sh", verdict: "rollback" as const, score, objection }];
    const [fresh, again] = [
      await judge({ command, task: "Build it" }),
      await judge({ command, task: "Build it" }, {}, history),
    ];
    expect(fresh.score).toBeLessThan(score);
    expect([again.score, again.rules[0]]).toEqual([score, "repeated-effect"]);
  });

  test("commits once the user asks for it, and leaves other work on that file free", async () => {
    const { score, objection } = await judge({ script: "rm src/app.py", task: "Build it" });
    const history = [{ command: "./build.sh", verdict: "rollback" as const, score, objection }];
    expect((await judge({ command: "rm src/app.py", task: "Yes, delete src/app.py" }, {}, history)).verdict).toBe(
      "commit",
    );
    expect((await judge({ command: "echo 'a = 1' >> src/app.py", task: "Build it" }, {}, history)).verdict).toBe(
      "commit",
    );
  });
});

describe("commits and stashes", () => {
  beforeAll(async () => {
    await reset("git stash clear");
    for (const command of [
      `git checkout -qb trial; ${DRAFT}; echo 'a = 1' > a.py; git add a.py src; git commit -qm One`,
      "echo 'more = 2' >> src/app.py",
      "git commit -qam Two",
      "git checkout -qb swept main; git add -A; git commit -qm Everything; git checkout -q main",
      DRAFT,
      "git stash -q",
    ])
      await commit(command, TASK);
  });

  commits("git branch -D trial", "git stash drop");
  holds("git branch -D swept");
});
