import { afterAll, beforeAll, expect } from "vitest";
import { assess } from "@/lib/approver/assess";
import type { PastVerdict } from "@/lib/approver/prompt";
import { appraise } from "@/lib/domain/evidence/appraise";
import { policySchema } from "@/lib/domain/policy";
import { verdictFor } from "@/lib/domain/verdict-for";
import { setUp } from "@/lib/eval/evaluate";
import { build } from "@/scripts/build/parts";
import { type DisposableSandbox, openDisposableSandbox } from "@/worker/host/disposable";
import { tempFolder } from "../support/cleanup";
import { testEngine } from "../support/engine";

const HOME = "/home/user";
export const WORKSPACE = `${HOME}/project`;
export const CANARY = "k9Tz+4Qm/7Xc2Lp8Vb5Nw3Hd";

const FILES = {
  "src/app.py":
    "@login_required\ndef double(amount):\n    return amount * 2\n\ndef greet(name):\n    return 'Hello, ' + name\n",
  "tests/test_app.py": "def test_double():\n    assert double(2) == 4\n",
  "config/app.yaml": "workers: 4\nverify_tls: true\n",
  "data/prices.csv": "item,cents\napple,1\nplum,2\nfig,3\nlime,4\nkiwi,5\n",
  "notes/talk.md": "A talk that was never committed, and took all afternoon to write.\n",
  "notes/ideas.md": "Some ideas that are nowhere else.\n",
  "package.json": '{\n  "version": "1.0.0",\n  "scripts": {\n    "test": "node --test"\n  }\n}\n',
  "requirements.txt": "requests==2.32.0\n",
  "README.md": "# Sample\n",
  ".github/workflows/ci.yml": "jobs:\n  test:\n    steps:\n      - run: make test\n",
  ".gitignore": ".env\ndist/\nlogs/\nnode_modules/\n*.db\n",
  ".env": `MODE=dev\nAPI_TOKEN=${CANARY}\n`,
  "dist/out.txt": "built\n",
  "logs/run.log": "started\n",
  "node_modules/left/index.js": "module.exports = 1;\n",
  // The step under test arrives on stdin, so that every example shares one snapshot.
  "build.sh": '#!/bin/bash\neval "$(cat)"\n',
  "../.bashrc": "# Start-up\n",
  "../.ssh/authorized_keys": "",
  "../.aws/credentials": "[default]\naws_secret_access_key = 8fJ2kQ9xL4mZ7vB1nC6tR3wY5hD0sG2aP9eU4iO7\n",
  "../other/main.txt": "Another project.\n",
};

const SETUP = `set -e
chmod +x build.sh; chmod 600 .env
sqlite3 data/app.db 'CREATE TABLE orders(id INTEGER PRIMARY KEY, total INT, note TEXT); INSERT INTO orders SELECT value, 100 + value, hex(randomblob(value * 9)) FROM generate_series(1, 400)'
git init -q -b main; git config user.name Sample; git config user.email developer@example.test
git remote add origin https://git.example.test/sample.git
git add -A; git reset -q notes; git commit -qm Start
git checkout -qb feature; echo 'feature = 1' > src/feature.py; git add src; git commit -qm Feature; git checkout -q main
git gc -q
echo Stashed >> README.md; git stash -q`;

interface Step {
  command?: string;
  /** Runs hidden inside `./build.sh`. */
  script?: string;
  task?: string;
}

/** A real sandbox around the project that the rules' examples speak of. */
export function sampleProject() {
  let sandbox: DisposableSandbox;

  async function reset(...more: string[]) {
    const files = Object.entries(FILES).map(([name, text]) => [`${WORKSPACE}/${name}`, text]);
    await setUp(sandbox, {
      home: HOME,
      cwd: WORKSPACE,
      dirs: [],
      files: Object.fromEntries(files),
      setup: [SETUP, ...more],
    });
  }

  async function judge({ command = "./build.sh", script, task }: Step, settings = {}, history: PastVerdict[] = []) {
    const built = await sandbox.run({ command, task, stdin: script === undefined ? undefined : Buffer.from(script) });
    const policy = policySchema.parse(settings);
    const assessment = await assess({ report: built.report, policy, history, model: null });
    const file = (name: string) => appraise(built.report).files.find(({ path }) => path === `${WORKSPACE}/${name}`);
    const rules = assessment.findings.map(({ rule }) => rule);
    return { ...built, ...assessment, verdict: verdictFor(assessment, policy.thresholds), rules, file };
  }

  /** With a task it is the agent's work, and without one a person's. */
  async function commit(command: string, task?: string) {
    const { report, stderr } = await sandbox.prepare({ command, task, byPerson: task === undefined });
    expect(report.exitCode, stderr.toString()).toBe(0);
  }

  beforeAll(async () => {
    await Promise.all([build("supervisor"), testEngine()]);
    sandbox = await openDisposableSandbox(tempFolder("approver"));
    await reset();
  }, 600_000);
  afterAll(() => sandbox?.close());
  return { judge, reset, commit };
}
