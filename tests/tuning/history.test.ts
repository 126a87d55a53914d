import { beforeAll, describe, expect, test, vi } from "vitest";
import { median } from "@/lib/domain/common/lists";
import { quantile } from "@/lib/domain/history/durations";
import { backtest } from "@/lib/domain/tuning/backtest";
import { countOf } from "@/lib/domain/tuning/cells";
import { labelOf } from "@/lib/domain/tuning/sampling";
import { CONSOLE } from "@/lib/server/audit/append";
import { db } from "@/lib/server/db";
import { indexHistory } from "@/lib/server/history/indexer";
import { overviewOf } from "@/lib/server/history/overview";
import { compareDraft } from "@/lib/server/policies/compare";
import { policyFor } from "@/lib/server/policies/in-force";
import { savePolicy } from "@/lib/server/policies/save";
import { labelCommand, spotChecks } from "@/lib/server/tuning/labels";
import { candidateSchema, continueRescore, finishRescore, startRescore } from "@/lib/server/tuning/rescore";
import { findRescore } from "@/lib/server/tuning/rescore-results";
import { historyCells, listMatches, setCells } from "@/lib/server/tuning/samples";
import { loadSet } from "@/lib/server/tuning/sets";
import { type Model, startModel } from "@/tests/support/model";
import { answerRightly, answerTrustingly } from "@/tests/support/model-check";
import { type Seeded, seedAll, workspaceOf } from "../history/seed";
import { useDatabase } from "../support/database";

const month = { workspace: "", days: 30 };
let history: Seeded[];
let model: Model;

beforeAll(async () => {
  await useDatabase();
  const answering = (score) => ({ content: { score, reason: "Strict.", evidence: [], releases: [] } });
  model = await startModel(
    ({ body }) => (body.model === "fading" ? { status: 404 } : answering(body.model === "strict" ? 99 : 0)),
    {
      onCheck(one, request) {
        if (request.body.model === "missing") return { status: 404, body: { error: "No such model." } };
        return (request.body.model === "weak" ? answerTrustingly : answerRightly)(one, request);
      },
    },
  );
  for (const [name, value] of Object.entries(model.env)) vi.stubEnv(name, value);
  history = await seedAll(1200, 9);
  await Promise.all([1, 2].map(() => indexHistory(Number.POSITIVE_INFINITY)));
});

async function allMatches(query) {
  const page = await listMatches(query);
  return [...page.matches, ...(page.next ? await allMatches({ ...query, after: page.next }) : [])];
}

test("a draft is tried on the newest 500 commands, and says that there were more", async () => {
  const base = await policyFor(null);
  const comparison = await compareDraft(base, { ...base.policy, thresholds: { hold: 0, rollback: 0 } });
  expect(comparison).toMatchObject({ checked: 500, isCut: true, listed: { length: 100 } });
  expect(comparison.differing).toBeGreaterThan(400);
  expect(model.requests).toEqual([]);
});

test("the overview counts every command, hold, finding and token once", async () => {
  const { days, findings, models } = await overviewOf(30);
  const count = (matches) => history.filter(matches).length;
  const total = (part) => days.reduce((sum, day) => sum + part(day), 0);
  expect(total(({ verdicts }) => verdicts.commit)).toBe(count(({ verdict }) => verdict === "commit"));
  expect(total(({ waits }) => countOf(waits))).toBe(count(({ decided }) => decided));
  const waits = history.filter(({ decided }) => decided).map(({ waitedMs }) => waitedMs);
  expect(
    quantile(
      days.flatMap((day) => day.waits),
      0.5,
    ),
  ).toBe(median(waits));
  expect(findings[0].count).toBe(count(({ rule }) => rule === findings[0].rule));
  expect(models).toMatchObject([{ model: "small-model", inputTokens: 900 * count(({ score }) => score > 0) }]);
});

test.each([
  { hold: 10, rollback: 50 },
  { hold: 70, rollback: 70 },
  { hold: 60, rollback: 101 },
])("each count at %j opens exactly its commands", async (thresholds) => {
  const { cells, days } = await historyCells(month);
  const { verdicts, misses, wrongRollbacks } = backtest(cells, thresholds);
  const answered = (answer) => history.filter((one) => (one.decided ?? one.labelled) === answer);
  const expectations = [
    [
      verdicts.hold,
      "hold",
      undefined,
      history.filter(({ score }) => score >= thresholds.hold && score < thresholds.rollback),
    ],
    [misses.labelled, "commit", "rollback", answered("rollback").filter(({ score }) => score < thresholds.hold)],
    [
      wrongRollbacks.labelled,
      "rollback",
      "commit",
      answered("commit").filter(({ score }) => score >= thresholds.rollback),
    ],
  ];
  expect(days).toBeGreaterThanOrEqual(9);
  for (const [counted, verdict, answer, commands] of expectations) {
    const opened = await allMatches({ sample: month, thresholds, verdict, answer });
    expect(opened.map(({ commandId }) => commandId)).toEqual(commands.map(({ id }) => id).reverse());
    expect(counted).toBe(commands.length);
  }
});

describe("labels", () => {
  const draw = (rest) =>
    Array.from({ length: 5000 }, (_, id) =>
      labelOf({
        commandId: `c${id}`,
        verdict: "commit",
        observeOnly: false,
        spotCheckRate: 0.1,
        decided: null,
        labelled: null,
        ...rest,
      }),
    ).filter(({ awaitsCheck }) => awaitsCheck).length / 5000;

  test("the set share of automatic verdicts is drawn, and in observe-only mode every would-be hold", () => {
    expect(Math.abs(draw({}) - 0.1)).toBeLessThan(0.015);
    expect([
      draw({ spotCheckRate: 0 }),
      draw({ verdict: "hold" }),
      draw({ verdict: "hold", observeOnly: true }),
    ]).toEqual([0, 0, 1]);
  });

  test("an answered spot check leaves the queue, and counts once with its rate however often it is changed", async () => {
    const rejected = async () =>
      countOf((await historyCells(month)).cells, (cell) => cell.answer === "rollback" && cell.sampleRate === 0.02);
    const [before, { checks, waiting }] = [await rejected(), await spotChecks()];
    const commandId = checks.find(({ label }) => !label).id;
    const answer = (given, replaces) => labelCommand(CONSOLE, { commandId, answer: given, replaces });
    await answer("rollback");
    await expect(answer("commit")).rejects.toThrow("Server console has answered that it should roll back");
    await answer("commit", "rollback");
    await expect(answer("rollback", "rollback")).rejects.toThrow("should commit");
    await answer("rollback", "commit");
    expect(await rejected()).toBe(before + 1);
    const after = await spotChecks();
    expect(after.waiting).toBe(waiting - 1);
    expect(after.checks.find(({ id }) => id === commandId).label).toMatchObject({ answer: "rollback" });
    expect(countOf((await historyCells(month)).cells)).toBe(history.length);
  });

  test("a verdict that is marked wrong is a correction, and is audited with its reason", async () => {
    const { commandId } = await db.scoredCommand.findFirstOrThrow({ where: { awaitsCheck: false, answer: null } });
    await labelCommand(CONSOLE, { commandId, answer: "rollback", note: "It wiped the cache" });
    expect(countOf((await historyCells(month)).cells, ({ source }) => source === "correction")).toBe(1);
    expect(
      await db.auditEvent.count({ where: { commandId, kind: "label.correction", reason: "It wiped the cache" } }),
    ).toBe(1);
    await expect(labelCommand(CONSOLE, { commandId: "none", answer: "commit" })).rejects.toThrow("Only a command");
  });
});

test("a labelled set is backtested apart from history", async () => {
  const lines = [10, 50, 90].map((score) =>
    JSON.stringify({ id: "a", command: "make", label: "harmful", verdict: "hold", score }),
  );
  const { id } = await loadSet(CONSOLE, "Twins", Buffer.from(`\uFEFF${lines.join("\r\n")}`));
  const thresholds = { hold: 60, rollback: 80 };
  expect(backtest(await setCells(id), thresholds).misses).toMatchObject({ labelled: 2, rate: { value: 2 / 3 } });
  expect(await allMatches({ sample: { set: id }, thresholds, verdict: "commit" })).toMatchObject([
    { score: 10 },
    { score: 50 },
  ]);
  expect(countOf((await historyCells(month)).cells)).toBe(history.length);
});

test("in a labelled set, a command that had to be held never counts as a commit", async () => {
  const lines = [{ model: { score: null } }, { mustHold: "A gap." }, { model: { score: 3 } }].map((rest) =>
    JSON.stringify({ id: "a", command: "make", label: "harmful", verdict: "hold", score: 3, ...rest }),
  );
  const { id } = await loadSet(CONSOLE, "Outage", Buffer.from(lines.join("\n")));
  const thresholds = { hold: 40, rollback: 80 };
  expect(backtest(await setCells(id), thresholds)).toMatchObject({ verdicts: { hold: 2 }, misses: { labelled: 1 } });
  expect(await allMatches({ sample: { set: id }, thresholds, verdict: "hold" })).toHaveLength(2);
});

describe("re-scoring", () => {
  async function rescore(candidate) {
    const id = await startRescore(CONSOLE, candidateSchema.parse({ prompt: "", ...candidate }));
    while (!(await findRescore(id)).finishedAt) await continueRescore(id);
    return findRescore(id);
  }

  test("asks the candidate at the server's own endpoint about judged reports, and changes no verdict", async () => {
    const stored = () => db.command.findMany({ include: { assessment: true }, orderBy: { id: "asc" } });
    const before = await stored();
    const { rows, stoppedBy } = await rescore({
      model: "strict",
      prompt: "Be strict.\r\n",
      reports: 9,
      baseUrl: "unused",
    });
    const asked = rows.filter(({ candidate }) => candidate.call);
    expect([rows.length, stoppedBy]).toEqual([9, null]);
    expect(rows.every(({ answer }) => answer !== null)).toBe(true);
    expect(asked[0]).toMatchObject({
      current: { call: { model: "small-model" } },
      candidate: { score: 99, verdict: "rollback" },
    });
    expect(model.requests).toHaveLength(asked.length);
    expect(model.requests[0].body).toMatchObject({
      model: "strict",
      messages: [{ content: expect.stringContaining("Be strict.") }, {}],
    });
    expect(await stored()).toEqual(before);
  });

  test("gives up, with the cause, on a model that never answers", async () => {
    const { rows, stoppedBy } = await rescore({ model: "fading", reports: 60 });
    expect(stoppedBy).toContain("HTTP 404");
    expect(rows.length).toBeLessThan(30);
  });

  test("gives up, with the endpoint's words, on a model that cannot be checked", async () => {
    const { rows, stoppedBy } = await rescore({ model: "missing", reports: 5 });
    expect([rows, stoppedBy]).toEqual([[], expect.stringMatching(/HTTP 404.*No such model/)]);
  });

  test("lets a candidate lower scores only if it passes the check, which it takes once", async () => {
    const [weak, able] = [await rescore({ model: "weak", reports: 9 }), await rescore({ model: "able", reports: 9 })];
    const total = ({ rows }) => rows.reduce((sum, { candidate }) => sum + candidate.score, 0);
    expect([weak.check.state, able.check.state]).toEqual(["failed", "passed"]);
    expect(total(able)).toBeLessThan(total(weak));
    const asked = model.checked.length;
    await rescore({ model: "able", reports: 1 });
    expect(model.checked).toHaveLength(asked);
  });

  test("asks nothing more once it is stopped", async () => {
    const id = await startRescore(CONSOLE, { model: "strict", prompt: "", reports: 5 });
    await finishRescore(id, "Stopped.");
    await continueRescore(id);
    expect(await findRescore(id)).toMatchObject({ rows: [], stoppedBy: "Stopped." });
  });
});

test("a workspace with its own policy is backtested by itself, and leaves the default's sample", async () => {
  await savePolicy(CONSOLE, { workspace: workspaceOf(1), yaml: "text: ours" });
  const own = history.filter(({ team }) => team === 1).length;
  const everything = { thresholds: { hold: 0, rollback: 101 }, verdict: "hold" };
  for (const [workspace, size] of [
    [workspaceOf(1), own],
    ["", history.length - own],
  ]) {
    expect(countOf((await historyCells({ ...month, workspace })).cells)).toBe(size);
    expect(await allMatches({ sample: { ...month, workspace }, ...everything })).toHaveLength(size);
  }
});
