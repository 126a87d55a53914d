import { beforeAll, expect, test } from "vitest";
import { submissionSchema } from "@/lib/domain/command";
import { sha256 } from "@/lib/domain/common/sha256";
import { outcomeOf } from "@/lib/domain/history/outcome";
import { REPORT_VERSION } from "@/lib/domain/report";
import { countOf } from "@/lib/domain/tuning/cells";
import { decisionsMatch } from "@/lib/server/audit/answers";
import { APPROVER, appendAudit, CONSOLE } from "@/lib/server/audit/append";
import { readStoredCommands } from "@/lib/server/audit/stored-commands";
import { makeCheckpoint, verifyAudit } from "@/lib/server/audit/verify";
import { COVERED_COLUMNS, markOf } from "@/lib/server/audit/written";
import { cancelCommand } from "@/lib/server/commands/cancel";
import { decideCommand } from "@/lib/server/commands/decide";
import { columnOf, findCommand } from "@/lib/server/commands/record";
import { sessionHistory } from "@/lib/server/commands/session-history";
import { factsSoFar, saveReport } from "@/lib/server/commands/stored-report";
import { submitCommand } from "@/lib/server/commands/submit";
import { transition } from "@/lib/server/commands/transition";
import { db, pool } from "@/lib/server/db";
import { sql } from "@/lib/server/db/sql";
import { exportAudit, toStream } from "@/lib/server/history/export";
import { indexHistory, reindexHistory } from "@/lib/server/history/indexer";
import { setPrice } from "@/lib/server/history/overview";
import { pageOfEntries } from "@/lib/server/history/views";
import { savePolicy } from "@/lib/server/policies/save";
import { labelCommand } from "@/lib/server/tuning/labels";
import { historyCells } from "@/lib/server/tuning/samples";
import { receiveOutcome } from "@/lib/server/workers/outcomes";
import { receiveProgress, receiveReport } from "@/lib/server/workers/reports";
import { addPerson, callerAs, HOLD_ALL } from "../server/support/developer";
import { created } from "../server/support/protocol-worker";
import { useDatabase } from "../support/database";

const TABLES = [
  ...["commands", "assessments", "decisions", "labels", "command_reports", "sessions", "policy_versions"],
  ...["model_prices", "history_state", "history_entries", "history_terms", "history_days", "history_workspaces"],
  ...["scored_commands", "score_tallies", "metric_tallies"],
];
const PASSWORD = "tr0ub4dor";
const worker = { id: "w", bootId: "b", machine: "laptop", actor: { type: "worker", id: "w", name: "laptop" } };
const ids: Record<string, string> = {};
let [agent, first, second] = [];

/** As someone with full rights on the database could. */
const asOwner = (sql) => pool().query(`BEGIN; SET LOCAL session_replication_role = replica; ${sql}; COMMIT`);

async function faultsAfter(change) {
  await asOwner(change);
  const { faults } = await verifyAudit();
  const touched = TABLES.filter((table) => change.includes(table));
  await asOwner(touched.map((table) => `DELETE FROM ${table}; INSERT INTO ${table} TABLE saved_${table}`).join("; "));
  return faults.map(({ message }) => message).join("\n");
}

async function start(command, cwd = "/work") {
  const submission = submissionSchema.parse({ command, cwd, task: "Tidy up", session: "tidy" });
  const id = await submitCommand(agent, submission);
  await transition({ id, from: "queued", to: "running", actor: worker.actor, set: { startedAt: new Date() } });
  return id;
}

function upload(command, effects = {}) {
  const stream = { bytes: 0, keptBytes: 0, sha256: "" };
  const report = {
    ...{ version: REPORT_VERSION, command, task: "Tidy up", workspace: "/work", home: "/home/dev", cwd: "/work" },
    ...{ finalCwd: "/work", ending: "exited", exitCode: 0, durationMs: 1, stdout: stream, stderr: stream, masked: 0 },
    ...{ files: [], folds: [], relocations: [], processes: [], secrets: [], git: [], network: [], environment: [] },
    ...{ conflicts: [], notes: ["A\0note \ud800"], cuts: [], gaps: [], ...effects },
  };
  return { report: JSON.stringify(report), stdoutBase64: btoa("out"), stderrBase64: btoa("err") };
}

async function run(command, effects) {
  const id = await start(command);
  await receiveReport(worker, id, upload(command, effects));
  return id;
}

async function decide(by, id, verdict, rest) {
  await decideCommand(by, id, { verdict, reportHash: (await findCommand(id)).reportHash, ...rest });
}

async function holdConnection(id, destination) {
  const { report } = upload("curl example.test", { ending: "running", notes: [destination] });
  const reportHash = sha256(report);
  await transition({
    ...{ id, from: "running", to: "held", kind: "network.held", actor: APPROVER, data: { reportHash } },
    set: { ...factsSoFar(JSON.parse(report)), hold: "connection", reportHash, score: 0 },
    also: [saveReport({ report, stdoutBase64: "", stderrBase64: "" })],
  });
}

beforeAll(async () => {
  await useDatabase();
  const person = async (role) => callerAs(role, (await addPerson("reviewer")).email);
  [agent, first, second] = [await person("agent"), await person("reviewer"), await person("reviewer")];
  const about = { clientId: "c", version: "0", runtime: "local", registries: [], onlineUntil: new Date("2999") };
  const { id: tokenId } = await callerAs("worker", (await db.user.findUnique({ where: { id: agent.userId } })).email);
  await db.worker.create({ data: { id: "w", bootId: "b", machine: "laptop", tokenId, ...about } });
  await savePolicy(CONSOLE, { workspace: "/work/infra", yaml: JSON.stringify({ ...HOLD_ALL, secondReviewerFrom: 0 }) });
  await setPrice(CONSOLE, { model: "small", input: 1, output: 2 });

  ids.held = await run("sh make.sh", created("/work/infra/Main.tf"));
  ids.routine = await run("sh other.sh", created("/work/a.txt"));
  await receiveOutcome(worker, ids.routine, { kind: "committed" });
  await decide(first, ids.held, "commit", { comment: "Fine by me" });
  await indexHistory();
  await decide(second, ids.held, "commit");
  await receiveOutcome(worker, ids.held, { kind: "committed", note: "Slowly." });
  await labelCommand(first.actor, { commandId: ids.held, answer: "rollback", note: "In hindsight" });

  ids.denied = await start("curl example.test");
  await holdConnection(ids.denied, "one");
  await decide(first, ids.denied, "commit", { scope: "session" });
  await holdConnection(ids.denied, "two");
  await decide(second, ids.denied, "rollback");
  await receiveOutcome(worker, ids.denied, { kind: "rolled_back" });

  const progress = upload("login -p [masked]", { ending: "running", masked: 1 });
  ids.cancelled = await start(`login -p ${PASSWORD}`);
  await receiveProgress(worker, ids.cancelled, progress);
  await cancelCommand(agent, ids.cancelled);
  await receiveOutcome(worker, ids.cancelled, { kind: "rolled_back" });
  ids.failed = await start("never reported");
  await receiveOutcome(worker, ids.failed, { kind: "failed", message: "No sandbox." });
  ids.running = await start(`login -p ${PASSWORD}`);
  await receiveProgress(worker, ids.running, progress);

  await indexHistory();
  await pool().query(TABLES.map((table) => `CREATE TABLE saved_${table} AS TABLE ${table}`).join("; "));
});

test("commands that ended in every way match the chain, which gives away no secret in their text", async () => {
  expect(await verifyAudit()).toMatchObject({ whole: true, faults: [], commands: 6, uncovered: null });
  const chain = (await db.auditEvent.findMany()).map(({ reason, data }) => `${reason} ${data}`).join();
  for (const giveaway of [PASSWORD, markOf(`login -p ${PASSWORD}`)]) expect(chain).not.toContain(giveaway);
});

test.each([
  ["commands", [...Object.keys(COVERED_COLUMNS), "state", "sessionId", "workerId", "createdAt"].map(columnOf)],
  ["assessments", undefined],
  ["decisions", ["report_hash", "decider_id", "decider_name", "hold", "verdict", "scope", "comment"]],
  ["labels", ["answer", "note", "author_name"]],
  ["command_reports", ["report", "stdout", "stderr"]],
])("a change to any shown column of %s is found", async (table, shown) => {
  const { rows } = await pool().query(
    "SELECT column_name AS name, udt_name AS type FROM information_schema.columns WHERE table_name = $1",
    [table],
  );
  const columns = rows.filter(({ name }) => shown?.includes(name) ?? !["command_id", "objection"].includes(name));
  expect(columns.length).toBe(shown?.length ?? 21);
  for (const { name, type } of columns) {
    const other = {
      text: `concat(${name}, 'x')`,
      _text: `${name} || 'x'::text`,
      int4: `coalesce(${name}, 0) + 1`,
      bool: `${name} IS NOT TRUE`,
      timestamptz: `${name} + '1 s'`,
      verdict: `CASE ${name} WHEN 'commit' THEN 'rollback' ELSE 'commit' END::verdict`,
      jsonb: "'[1]'",
      bytea: "''",
      state: "'rolled_back'",
      hold: "'connection'",
    }[type];
    const key = table === "commands" ? "id" : "command_id";
    const faults = await faultsAfter(`UPDATE ${table} SET ${name} = ${other} WHERE ${key} = '${ids.held}'`);
    expect(faults, name).toContain(`Command ${ids.held} was altered`);
  }
});

test.each([
  ["UPDATE commands SET command = 'x' WHERE id = :failed", "its text does not"],
  ["UPDATE commands SET workspace = '/x' WHERE id = :cancelled", "its workspace does not"],
  ["UPDATE command_reports SET report = '{}' WHERE command_id = :cancelled", "its report does not"],
  ["UPDATE commands SET comment = 'Looks fine' WHERE id = :routine", "its comment does not"],
  ["UPDATE sessions SET name = 'x'", "its session does not"],
  ["DELETE FROM commands WHERE id = :denied", "was removed"],
  ["UPDATE commands SET id = 'new' WHERE id = :failed", "Command new was added"],
  ["DELETE FROM command_reports WHERE command_id = :routine", "its report and output"],
  ["DELETE FROM assessments WHERE command_id = :routine", "its assessment"],
  ["DELETE FROM decisions WHERE comment = 'Fine by me'", "its decision"],
  ["DELETE FROM labels", "its label"],
  ["UPDATE policy_versions SET source = 'text: x'", "Policy version 1 was altered"],
  ["DELETE FROM policy_versions", "Policy version 1 of row"],
  ["UPDATE model_prices SET input = 0", "The price of small was altered"],
  ["UPDATE history_state SET retention_days = 1", "The retention period was set with no audit row"],
  ["DELETE FROM history_entries WHERE command_id = :denied", "is wrong about row"],
  ["UPDATE history_entries SET verdict = 'commit' WHERE command_id = :held", "is wrong about row"],
  [
    "DELETE FROM history_terms WHERE term = ('x' || left(encode(sha256('path:main.tf'), 'hex'), 16))::bit(64)::bigint",
    "is wrong about row",
  ],
  ["UPDATE history_days SET last_seq = 2", "is wrong about row"],
  ["DELETE FROM history_workspaces", "is wrong about row"],
  ["UPDATE scored_commands SET answer = NULL", "is wrong about row"],
  ["UPDATE score_tallies SET count = 0", "does not add up"],
  ["UPDATE score_tallies SET verdict = 'rollback' WHERE verdict = 'hold'", "does not add up"],
  ["DELETE FROM metric_tallies", "does not add up"],
])("%s is found", async (change, fault) => {
  expect(await faultsAfter(change.replace(/ :(\w+)/, (_, name) => ` '${ids[name]}'`))).toContain(fault);
});

test("the audit page and the export name each answer as its button does", async () => {
  const rows = (await new Response(toStream(exportAudit({ type: "command" }, "jsonl"))).text()).trim().split("\n");
  const answers = rows.map(JSON.parse).filter(({ outcome, actorType }) => outcome && actorType !== "approver");
  const both = `${first.name}, ${second.name}`;
  expect(answers.map(({ outcome, verdict, decision, decidedBy }) => [outcome, verdict, decision, decidedBy])).toEqual([
    ["First approval", null, "commit", both],
    ["Commit", "commit", "commit", both],
    ["Should roll back", "rollback", "commit", both],
    ["Allow for session", null, "rollback", second.name],
    ["Deny", "rollback", "rollback", second.name],
  ]);
  const { entries } = await pageOfEntries({ verdict: "commit" }, {});
  expect(entries.map(({ kind }) => kind)).toEqual(["command.decision", "command.submitted"]);
  expect(outcomeOf({ kind: "command.decision", data: { verdict: "commit" } }).label).toBe("First approval");
});

test("a command is tuned with the policy that judged it, not that of its workspace", async () => {
  const verdicts = async (workspace) =>
    (await historyCells({ workspace, days: 7 })).cells.map(({ verdict }) => verdict);
  expect([await verdicts("/work/infra"), await verdicts("")]).toEqual([["hold"], ["commit"]]);
});

test("a re-scored command's history has no decision that was made after it was scored", async () => {
  const { sessionId } = await findCommand(ids.held);
  expect(await sessionHistory(sessionId, ids.routine)).toMatchObject([{ verdict: "hold" }]);
  expect(await sessionHistory(sessionId)).toMatchObject([{ verdict: "commit" }, { verdict: "commit" }]);
});

test("a wrong index can be made again", async () => {
  await asOwner("DELETE FROM history_entries; DELETE FROM history_terms; UPDATE score_tallies SET count = 7");
  await reindexHistory(CONSOLE);
  expect(await verifyAudit()).toMatchObject({ faults: [] });
  expect(countOf((await historyCells({ workspace: "", days: 7 })).cells)).toBe(1);
});

test("later rows and checkpoints do not cover up an altered command, and its page says so", async () => {
  await asOwner(`UPDATE commands SET command = 'echo harmless', score = 1 WHERE id = '${ids.routine}'`);
  await transition({
    id: ids.routine,
    from: "committed",
    to: "undoing",
    kind: "command.undo_requested",
    actor: CONSOLE,
  });
  const { faults } = await verifyAudit([await makeCheckpoint()]);
  expect(faults).toMatchObject([{ kind: "altered", message: expect.stringContaining("its text and score") }]);
  const { entries } = await pageOfEntries({ type: "command" }, {});
  expect(entries.filter(({ altered }) => altered.length > 0)).toMatchObject([{ altered: ["text", "score"] }]);
});

test("decisions of version 0.1.0 match: a comment that a later answer kept, and two people with one name", async () => {
  /** Writes what that version did. `first` answers with a token, and `second` in a browser. */
  async function stored(answers) {
    const commandId = await start("old");
    for (const [by, verdict, comment, to] of answers) {
      const key = { commandId, reportHash: "h", deciderId: by.userId };
      const update = { deciderName: "Namesake", hold: "report", verdict, comment };
      await db.decision.upsert({
        where: { commandId_reportHash_deciderId: key },
        create: { ...key, ...update },
        update,
      });
      const actor = { ...(by === first ? by.actor : { type: "user", id: by.userId }), name: "Namesake" };
      const data = { verdict, reportHash: "h", to };
      await appendAudit(db, { kind: "command.decision", actor, commandId, reason: comment, data });
    }
    return (await readStoredCommands(sql`WHERE c.id = ${commandId}`, false))[0];
  }
  for (const last of [first, second]) {
    const { decisions, steps } = await stored([
      [first, "commit", "Fine by me"],
      [last, "rollback", undefined, "rolling_back"],
    ]);
    expect(decisionsMatch(decisions, steps)).toBe(true);
    const [commented, ...rest] = decisions.toSorted((one) => (one.comment ? -1 : 1));
    for (const change of [{ comment: null }, { comment: "Other" }, { deciderId: agent.userId }]) {
      expect(decisionsMatch([{ ...commented, ...change }, ...rest], steps)).toBe(false);
    }
    expect(decisionsMatch(rest, steps)).toBe(false);
  }
});
