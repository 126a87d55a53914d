import { execFile, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { statSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { constants } from "node:os";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { inRoot } from "@/scripts/build/inputs";
import { type Rig, read, SETUPS, startRig } from "@/tests/sandbox/rig";
import { SPELLINGS } from "@/tests/sandbox/spellings";
import { onCleanUp } from "@/tests/support/cleanup";
import { until } from "@/tests/support/until";
import { frameReader } from "@/worker/channel/frames";
import { encodeFields } from "@/worker/sandbox/layers/system";
import { Frame } from "@/worker/sandbox/run/tags";
import { RELAY_PATH } from "@/worker/sandbox/view/devices";
import { compileSanitised, type Sanitised } from "./sanitised";

const ECHO_SERVER = `import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
client = server.accept()[0]
while data := client.recv(65536): client.sendall(data)`;
const DATABASE_APP = `import sqlite3, sys
db = sqlite3.connect("app.db", isolation_level=None, timeout=30)
for line in sys.stdin: print((db.execute(line).fetchone() or ["ok"])[0], flush=True)`;
const HOLDER = 'exec 3< log; while read -r _; do cat <&3 | tr -d "\\n"; echo; done';
const LISTING = "find . -printf '%p %y %m %l\\n' | sort; find . -type f | sort | xargs cat | cksum";

let helper: Sanitised;
beforeAll(() => {
  helper = compileSanitised();
});

test.each([
  ["overflow", "signed integer overflow"],
  ["freed", "heap-use-after-free"],
])("a sanitiser's report arrives from a process without standard error: %s", (fault, words) => {
  const faulty = compileSanitised([inRoot("tests/native/faulty.c")]);
  spawnSync(faulty.program, [fault]);
  expect(faulty.reports()).toContain(words);
});

describe.each(SETUPS.filter(({ runtime }) => runtime === "local"))("$runtime as $user, sanitised", (setup) => {
  let rig: Rig;

  beforeAll(async () => {
    rig = await startRig(setup, { helper: helper.program });
  });
  afterEach(() => expect(helper.reports()).toBe(""));
  afterAll(async () => {
    await rig?.stop();
    expect(helper.reports()).toBe("");
  });

  test("the sandbox runs the sanitised program", async () => {
    const { stdout } = await rig.try(`cksum < ${RELAY_PATH}`, rig.workspace());
    expect(stdout).toBe(rig.native(`cksum < ${helper.program}`, "/"));
  });

  test("reads are observed by every spelling of a path", async () => {
    const project = rig.workspace({ ".env": "API_KEY=fixture0value0that0is0long0enough\n" });
    for (const [name, command] of Object.entries(SPELLINGS)) {
      const { report } = await rig.try(`(${command}) | wc -c`, project);
      const reads = report.secrets.filter(({ kind }) => kind === "read");
      expect(reads, name).toMatchObject([{ source: join(project, ".env") }]);
    }
  });

  test("the longest names, paths and argument lists are observed", async () => {
    const command = `name=$(printf 'n%.0s' {1..255})
      /bin/true $(seq 9000); /bin/true "$(printf 'a%.0s' {1..20000})"
      cat "$name$name" "$(printf 'p/%.0s' {1..3000})" "/proc/self/cwd/$name$name" ""
      ln -s "$(printf './%.0s' {1..2040})loop" loop; cat loop; rm loop
      (for _ in {1..15}; do mkdir $name && cd $name; done; echo deep > $name; mv $name \${name%n}m; cat ./*; touch /proc/self/cwd/$name)
      rm -r $name`;
    const { stdout, report } = await rig.try(command, rig.workspace());
    expect({ stdout, files: report.files }).toEqual({ stdout: "deep\n", files: [] });
  });

  test("a commit of every kind of change equals the native run, and undo reverses it", async () => {
    const many = Array.from({ length: 200 }, (_, n) => [`tree/${n % 40}/${n}`, `${n}\n`]);
    const files = { ...Object.fromEntries(many), edited: "one\n", gone: "gone\n", "old/inner/file": "moves\n" };
    const command = `set -e; echo two >> edited; chmod 600 edited; rm gone; mv old new; ln -s new/inner link
      grep -r 7 tree | sort > found; cp -a tree copy; rm -r tree/1*; mkfifo pipe; touch -d 2001-02-03 $'odd\\xff'
      python3 -c 'import os
os.setxattr("edited", "user.note", bytes(range(256)))
unnamed = os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o644); os.write(unnamed, b"named")
os.link(f"/proc/self/fd/{unnamed}", "named", dst_dir_fd=os.open(".", os.O_PATH))'`;
    const [project, twin] = [rig.workspace(files), rig.workspace(files)];
    const before = rig.native(LISTING, project);
    const staged = await rig.run(command, project);
    rig.native(command, twin);
    expect(rig.native(LISTING, project)).toBe(rig.native(LISTING, twin));
    expect(await rig.undo(staged)).toMatchObject({ kind: "undone" });
    expect(rig.native(LISTING, project)).toBe(before);
  });

  test("a file that another program has open is written in place", async () => {
    const project = rig.workspace({ log: "one\n" });
    const holder = rig.program(["bash", "-c", HOLDER], project);
    expect(await holder.ask("")).toBe("one");
    await rig.run("echo two >> log", project);
    expect(await holder.ask("")).toBe("two");
  });

  test("a write reaches every name of a hard-linked file", async () => {
    const project = rig.workspace({ first: "one\n" });
    rig.native("mkdir far; ln first far/second", project);
    const staged = await rig.run("echo two >> first; cat far/second", project);
    expect([staged.stdout, read(project, "far/second")]).toEqual(["one\ntwo\n", "one\ntwo\n"]);
    expect(statSync(join(project, "first")).nlink).toBe(2);
    await rig.undo(staged);
    expect(read(project, "far/second")).toBe("one\n");
  });

  test("a live SQLite database is read, and a closed one is changed", async () => {
    const project = rig.workspace();
    rig.native("sqlite3 app.db 'pragma journal_mode=wal; create table t (x)'", project);
    const app = rig.program(["python3", "-c", DATABASE_APP], project);
    await app.ask("insert into t values (1)");
    expect((await rig.run("sqlite3 app.db 'select count(*) from t'", project)).stdout).toBe("1\n");
    await app.finish();
    await rig.run("sqlite3 app.db 'insert into t values (2)'", project);
    expect(rig.native("sqlite3 app.db 'select sum(x) from t'", project)).toBe("3\n");
  });

  test("input, shell state, leftovers and a timeout pass through", async () => {
    const project = rig.workspace();
    await rig.run("read -r KEPT; export KEPT; sleep 60 &", project, { session: "one", stdin: Buffer.from("value\n") });
    const { stdout, report } = await rig.try("echo $KEPT; sleep 60", project, { session: "one", timeoutMs: 2000 });
    expect([stdout, report.ending]).toEqual(["value\n", "timeout"]);
  });

  test("a job's watchers hear of a burst of edits, and are let go", async () => {
    const project = rig.workspace({ "src/a": "" });
    const watch = `const seen = new Set(), watcher = fs.watch("src", (_, name) => {
      if (seen.add(name).size === 2000) watcher.close(), console.log("all seen") }); console.log("watching")`;
    const id = randomUUID();
    const job = rig.stage(`${process.execPath} -e '${watch}'`, project, { id, background: true });
    await until("the job watches", () => rig.progress.get(id)?.stdout.includes("watching"));
    rig.native("cd src && touch $(seq 2000)", project);
    expect((await job).stdout).toBe("watching\nall seen\n");
  });

  test("the relay carries bytes both ways through the gate", async () => {
    const command = `exec 3< <(python3 server.py); read -r port <&3
      seq 50000 | ${RELAY_PATH} relay $CAPER_GATE_PORT 127.0.0.1 $port | cmp - <(seq 50000) && echo same`;
    const staged = await rig.try(command, rig.workspace({ "server.py": ECHO_SERVER }));
    expect(staged).toMatchObject({ stdout: "same\n", stderr: "" });
  });
});

test.each(["", "HTTP/1.1 403 Forbidden\r\n\r\n", "x".repeat(5000)])("the relay reports refusal %#", async (answer) => {
  const gate = createServer((socket) =>
    socket
      .on("error", () => {})
      .end(answer)
      .resume(),
  );
  await once(gate.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => gate.close());
  const port = `${(gate.address() as AddressInfo).port}`;
  await expect(promisify(execFile)(helper.program, ["relay", port, "fixture.test", "22"])).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Caper's network gate refused fixture.test:22: .*\n$/),
  });
});

test.each([[[]], [["volume"]], [["user", "0"]], [["exec", "0", "/"]], [["if-present"]], [["unknown"]]])(
  "a plan with the step %j is refused",
  async (step: string[]) => {
    const run = spawn(helper.program, ["enter", helper.program, "run"], {
      stdio: ["ignore", "ignore", "ignore", "pipe"],
    });
    const failures: number[] = [];
    const control = run.stdio[3] as Duplex;
    control.on(
      "data",
      frameReader((kind, id) => String.fromCharCode(kind) === Frame.failed && failures.push(id)),
    );
    control.write(encodeFields(step));
    await once(run, "close");
    expect({ reports: helper.reports(), failures }).toEqual({ reports: "", failures: [constants.errno.EINVAL] });
  },
);
