import { beforeAll, describe, expect, test } from "vitest";
import {
  type CommandList,
  type CommandReport,
  commandObjectSchema,
  MAX_COMMAND_BYTES,
  MAX_STDIN_BYTES,
} from "@/lib/domain/command";
import { db } from "@/lib/server/db";
import { useDatabase } from "@/tests/support/database";
import { type App, startApp } from "./support/app";
import { databaseText } from "./support/database-text";
import { addDeveloper, addPerson, apiAs, auditKinds, HOLD_ALL, ROLL_BACK_ALL } from "./support/developer";
import { created } from "./support/protocol-worker";

let app: App;
beforeAll(async () => {
  await useDatabase();
  app = await startApp({ CAPER_LOG_LEVEL: "debug" });
});

describe("a submission", () => {
  test("returns with the command's output once it is committed, and every step is in the audit history", async () => {
    const dev = await addDeveloper(app.url);
    const answer = dev.submit({ task: "build it", stdinBase64: "aGk=" }, 30);
    const run = await dev.worker.nextRun();
    expect(run).toMatchObject({ command: "make", task: "build it", stdinBase64: "aGk=", carryState: false });
    await dev.worker.finish(run, { output: "built\n", exitCode: 3 });
    const command = commandObjectSchema.parse((await answer).body);
    expect(command).toMatchObject({ state: "committed", stdout: "built\n", stderr: "", exitCode: 3, masked: 0 });
    expect(await auditKinds(run.id)).toEqual(
      ["submitted", "running", "reported", "verdict", "committed"].map((kind) => `command.${kind}`),
    );
  });

  test("with large input and output arrives whole", async () => {
    const dev = await addDeveloper(app.url);
    const [stdinBase64, output] = [Buffer.alloc(MAX_STDIN_BYTES, "i").toString("base64"), "é".repeat(1_000_000)];
    const run = await dev.start({ stdinBase64 });
    await dev.worker.finish(run, { output });
    expect([run.stdinBase64 === stdinBase64, (await dev.read(run.id)).stdout === output]).toEqual([true, true]);
  });

  test("gets output that is not UTF-8 back byte for byte", async () => {
    const output = Buffer.from([0, 0xff, 0xfe, 10]);
    const command = await (await addDeveloper(app.url)).run({ output });
    expect(Buffer.from(command.stdoutBase64 ?? "", "base64")).toEqual(output);
  });

  test.each([
    ["an empty command", { command: " " }, "command is empty"],
    ["an oversized command", { command: "x".repeat(MAX_COMMAND_BYTES + 1) }, "put it in a script"],
    ["a NUL byte", { command: "a\0b" }, "NUL byte"],
    ["a relative folder", { cwd: "src" }, "absolute path"],
    ["no folder", { cwd: undefined }, "cwd"],
    ["a negative timeout", { timeoutMs: -1 }, "timeoutMs"],
  ])("with %s is refused with the cause, and nothing is queued", async (_, submission, cause) => {
    const dev = await addDeveloper(app.url);
    const { status, headers, body } = await dev.submit(submission);
    expect([status, headers["content-type"]]).toEqual([400, "application/problem+json"]);
    expect(body.detail).toContain(cause);
    expect(await dev.worker.poll()).toEqual([]);
  });

  test("with malformed JSON or a bad wait is refused without quoting it", async () => {
    const dev = await addDeveloper(app.url);
    const { status, body } = await dev.agent.post("/commands", '{"command": hunter2');
    expect([status, body.detail]).toEqual([400, expect.stringMatching(/^(?!.*hunter2).*not valid JSON/)]);
    expect((await dev.agent.post("/commands?wait=soon", { command: "ls", cwd: "/" })).body.detail).toContain("seconds");
    expect(await dev.worker.poll()).toEqual([]);
  });

  test("for a folder that the worker refuses is a 422 with the worker's words", async () => {
    const dev = await addDeveloper(app.url);
    const answer = dev.submit({}, 30);
    await dev.worker.outcome((await dev.worker.nextRun()).id, { kind: "refused", message: "No such folder." });
    expect(await answer).toMatchObject({ status: 422, body: { code: "refused", detail: "No such folder." } });
  });

  test("with no worker is a 503, and nothing is queued", async () => {
    const { id, email } = await addPerson("reviewer");
    const { status, body } = await (await apiAs(app.url, "agent", email)).post("/commands", {
      command: "ls",
      cwd: "/w",
    });
    expect([status, body.code]).toEqual([503, "no-worker"]);
    expect(await db.command.count({ where: { ownerId: id } })).toBe(0);
  });

  test("retried with its key, even at the same moment, runs once; the key with another command is an error", async () => {
    const dev = await addDeveloper(app.url);
    const keyed = dev.agent.with({ "idempotency-key": "k" });
    const answers = await Promise.all([1, 2, 3, 4].map(() => keyed.post("/commands", { command: "ls", cwd: dev.cwd })));
    expect(new Set(answers.map(({ status, body }) => `${status} ${body.id}`)).size).toBe(1);
    expect(await keyed.post("/commands", { command: "pwd", cwd: dev.cwd })).toMatchObject({ status: 422 });
    expect(await dev.worker.poll()).toMatchObject([{ id: answers[0]?.body.id }]);
  });

  test("keeps a secret that was typed in it out of the database and the log", async () => {
    const dev = await addDeveloper(app.url);
    const shaped = `ghp_${"aB3dE6gH9".repeat(4)}`;
    const piped = Buffer.from("piped-canary").toString("base64");
    const run = await dev.start({ command: `deploy ${shaped} plaincanary`, task: `use ${shaped}`, stdinBase64: piped });
    expect(run.command).toContain(shaped);
    const before = await databaseText();
    // Only the sandbox knows that the second word is a value from a secret file.
    await dev.worker.finish(run, { command: "deploy *** ***", task: "use ***" });
    const after = (await databaseText()) + app.output();
    for (const [text, secrets] of [
      [before, [shaped, piped]],
      [after, [shaped, piped, "plaincanary"]],
    ] as const) {
      for (const secret of secrets) {
        expect(text).not.toContain(secret);
        expect(text).not.toContain(Buffer.from(secret).toString("hex"));
      }
    }
    expect(await db.$queryRaw`SELECT sealed FROM commands WHERE id = ${run.id}`).toEqual([{ sealed: null }]);
  });
});

describe("an agent", () => {
  test.each([
    ["held", HOLD_ALL],
    ["rolled_back", ROLL_BACK_ALL],
  ])("gets no output or content of a command that is %s, and a reviewer does", async (state, policy) => {
    const dev = await addDeveloper(app.url, policy);
    const { id } = await dev.run({
      ...created(`${dev.cwd}/a`, "@@ -0,0 +1 @@\n+WITHHELD\n"),
      output: "WITHHELD",
      finalCwd: "/WITHHELD",
      environment: [{ name: "A", value: "WITHHELD" }],
      processes: [{ id: "p1", pid: 2, executable: "/bin/echo", args: ["echo", "WITHHELD"] }],
    });
    const report = await dev.agent.get<CommandReport>(`/commands/${id}/report`);
    const seen = [await dev.read(id), report.body, (await dev.agent.get("/commands")).body];
    expect(JSON.stringify(seen)).not.toContain("WITHHELD");
    expect(seen[0]).toMatchObject({ state, exitCode: null, stdout: null });
    expect(report.body).toMatchObject({ withheld: true, report: { files: [{ path: `${dev.cwd}/a` }] } });
    expect((await dev.reviewer.get(`/commands/${id}`)).body.stdout).toBe("WITHHELD");
    expect(JSON.stringify((await dev.reviewer.get(`/commands/${id}/report`)).body)).toContain("+WITHHELD");
  });

  test("can neither see nor cancel someone else's command", async () => {
    const [dev, other] = [await addDeveloper(app.url), await addDeveloper(app.url)];
    const { id } = await dev.start();
    for (const path of ["", "/report"]) expect((await other.agent.get(`/commands/${id}${path}`)).status).toBe(404);
    expect((await other.agent.post(`/commands/${id}/cancel`)).status).toBe(404);
    expect((await other.agent.get<CommandList>("/commands")).body.commands).toEqual([]);
  });

  test("lists its commands newest first, by page and by filter", async () => {
    const dev = await addDeveloper(app.url);
    const ids = [(await dev.run()).id, (await dev.run({}, { session: "s" })).id, (await dev.submit()).body.id];
    const list = async (query: string) => (await dev.agent.get<CommandList>(`/commands?${query}`)).body;
    const first = await list("limit=2");
    const second = await list(`limit=2&before=${first.next}`);
    expect([...first.commands, ...second.commands].map(({ id }) => id)).toEqual(ids.toReversed());
    expect(second.next).toBeNull();
    expect((await list("session=s")).commands).toMatchObject([{ id: ids[1] }]);
    expect((await list("open=true")).commands).toMatchObject([{ id: ids[2] }]);
    expect((await list("background=true")).commands).toEqual([]);
  });

  test("can cancel a command that is queued, running or held, but not one that is committed", async () => {
    const dev = await addDeveloper(app.url, HOLD_ALL);
    const queued = (await dev.submit()).body;
    expect((await dev.agent.post(`/commands/${queued.id}/cancel`)).body.state).toBe("rolled_back");
    for (const { id } of [await dev.run(), await dev.start()]) {
      const cancelled = dev.agent.post(`/commands/${id}/cancel?wait=30`);
      const instruction = await dev.worker.next();
      expect(instruction).toEqual({ kind: "rollback", id });
      await dev.worker.obey(instruction);
      expect((await cancelled).body).toMatchObject({ state: "rolled_back", cause: "cancelled" });
    }
    const committed = await dev.run({}, { cwd: "/elsewhere" });
    expect((await dev.agent.post(`/commands/${committed.id}/cancel`)).status).toBe(409);
  });

  test("is told which paths conflict when the commit changed nothing", async () => {
    const dev = await addDeveloper(app.url);
    const run = await dev.start();
    await dev.worker.report(run, { output: "x" });
    await dev.worker.outcome(run.id, { kind: "conflict", paths: ["/w/a.txt"] });
    const reason = expect.stringContaining("/w/a.txt");
    expect(await dev.read(run.id)).toMatchObject({
      state: "rolled_back",
      conflicts: ["/w/a.txt"],
      stdout: null,
      reason,
    });
  });
});

test("a job's output is released only while the rules would commit it, and the job is judged when stopped", async () => {
  const dev = await addDeveloper(app.url);
  const started = dev.submit({ background: true, session: "s" }, 30);
  const job = await dev.worker.nextRun();
  await dev.worker.progress(job, { output: "listening" });
  expect((await started).body).toMatchObject({ state: "running", stdout: "listening" });
  expect((await dev.run({}, { session: "s" })).state).toBe("committed");

  await dev.worker.progress(job, { output: "listening, and more", gaps: ["The trace overflowed."] });
  expect(await dev.read(job.id)).toMatchObject({ stdout: null, notes: [expect.stringContaining("withheld")] });

  await dev.agent.post(`/commands/${job.id}/stop`);
  expect(await dev.worker.next()).toEqual({ kind: "stop", id: job.id });
  await dev.worker.finish(job, { ending: "stopped", output: "bye" });
  expect(await dev.read(job.id)).toMatchObject({ state: "committed", stdout: "bye" });
});

test("an undo waits for its result: a conflict is a 409 with the paths and can be tried again", async () => {
  const dev = await addDeveloper(app.url);
  const { id } = await dev.run();
  const first = dev.reviewer.post(`/commands/${id}/undo`);
  expect(await dev.worker.next()).toEqual({ kind: "undo", id });
  await dev.worker.outcome(id, { kind: "conflict", paths: ["/w/a"] });
  expect(await first).toMatchObject({ status: 409, body: { code: "conflict", paths: ["/w/a"] } });
  expect((await dev.read(id)).state).toBe("committed");

  const second = dev.reviewer.post(`/commands/${id}/undo`);
  await dev.worker.obey(await dev.worker.next());
  expect((await second).body.state).toBe("undone");
  expect((await dev.reviewer.post(`/commands/${id}/undo`)).status).toBe(409);
  expect(await auditKinds(id)).toEqual(expect.arrayContaining(["command.undo_failed", "command.undone"]));
});
