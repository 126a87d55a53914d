import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { DAY_MS, isoDay } from "@/lib/domain/history/days";
import { pathTerm, pathTerms, wordTerms } from "@/lib/domain/history/search-terms";
import { appendAudit, CONSOLE } from "@/lib/server/audit/append";
import { hashAuditEvent } from "@/lib/server/audit/chain";
import { verifyAudit } from "@/lib/server/audit/verify";
import { db } from "@/lib/server/db";
import { exportAudit, toStream } from "@/lib/server/history/export";
import { indexHistory } from "@/lib/server/history/indexer";
import { termKey } from "@/lib/server/history/keys";
import { applyRetention, setRetention } from "@/lib/server/history/retention";
import { timelineOf } from "@/lib/server/history/timeline";
import { pageOfEntries } from "@/lib/server/history/views";
import { useDatabase } from "../support/database";
import { type Seeded, seedAll, workspaceOf } from "./seed";

let history: Seeded[];

beforeAll(async () => {
  await useDatabase();
  history = await seedAll(600, 20);
  await Promise.all([1, 2, 3].map(() => indexHistory(Number.POSITIVE_INFINITY)));
});

async function everyPage(filter) {
  const entries = [];
  for (let page = await pageOfEntries(filter, {}); ; ) {
    entries.push(...page.entries);
    if (!page.hasOlder) return entries;
    page = await pageOfEntries(filter, { before: BigInt(entries.at(-1).seq) });
  }
}

const exported = (filter, format) => new Response(toStream(exportAudit(filter, format))).text();
const parseLines = (text) => text.trimEnd().split("\n").map(JSON.parse);
const daysAgo = (days) => isoDay(new Date(Date.now() - days * DAY_MS));

describe("search", () => {
  test("finds exactly the commands that match every filter, newest first, across pages", async () => {
    const sometimes = (values) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });
    const seldom = (values) => fc.oneof(fc.constant(undefined), sometimes(values));
    const anyFilter = fc.record({
      q: seldom(["NPM", "npm test", "deploy.sh"]),
      path: seldom(["src/", "./SRC", `${workspaceOf(3)}/src`]),
      person: seldom(["person3"]),
      agent: seldom(["agent3"]),
      workspace: seldom([workspaceOf(3)]),
      verdict: seldom(["commit", "hold", "rollback"]),
      minScore: seldom([0, 5, 50]),
      maxScore: seldom([0, 60]),
      from: seldom([daysAgo(18), daysAgo(4)]),
      to: seldom([daysAgo(15), daysAgo(2)]),
    });
    await fc.assert(
      fc.asyncProperty(anyFilter, async (filter) => {
        const expected = history.filter(
          ({ text, score, team, verdict, at }) =>
            text.includes(filter.q?.toLowerCase() ?? "") &&
            (!filter.path || score > 0) &&
            (team === 3 || !(filter.person || filter.agent || filter.workspace || filter.path?.startsWith("/"))) &&
            verdict === (filter.verdict ?? verdict) &&
            score >= (filter.minScore ?? 0) &&
            score <= (filter.maxScore ?? 100) &&
            isoDay(at) >= (filter.from ?? "") &&
            isoDay(at) <= (filter.to ?? "9"),
        );
        const found = await everyPage({ ...filter, type: "command" });
        expect(found.map(({ command }) => command.id)).toEqual(expected.map(({ id }) => id).reverse());
      }),
      { seed: 6, numRuns: 40 },
    );
  });

  test("pages back to the same rows that it paged past", async () => {
    const first = await pageOfEntries({}, {});
    const second = await pageOfEntries({}, { before: BigInt(first.entries.at(-1).seq) });
    expect(await pageOfEntries({}, { after: BigInt(second.entries[0].seq) })).toEqual(first);
  });

  test("finds a decision by the reviewer, and a role change by the person it was about", async () => {
    const decisions = await everyPage({ type: "decision", person: "person0", verdict: "rollback" });
    expect(decisions).toHaveLength(history.filter((one) => (one.decided ?? one.labelled) === "rollback").length);
    await appendAudit(db, { kind: "user.role_changed", actor: CONSOLE, data: { userId: "person7", role: "admin" } });
    await indexHistory();
    expect(await everyPage({ person: "person7", q: "role admin" })).toMatchObject([{ kind: "user.role_changed" }]);
  });

  test("finds a path that only an earlier version's index knows, as it was spelt", async () => {
    const { seq } = await db.historyEntry.findFirstOrThrow({ where: { commandId: history[0].id } });
    await db.historyTerm.create({ data: { term: BigInt(termKey("path:README.md")), seq } });
    expect(await everyPage({ path: "README.md" })).toMatchObject([{ command: { id: history[0].id } }]);
  });

  test("knows a path by its name and its folders, and Chinese by its characters", () => {
    const files = [{ path: "/w/src/a b.ts" }, { path: "/h/.ssh/config", from: "/etc/old" }];
    const terms = pathTerms({ workspace: "/w", home: "/h", files, folds: [], secrets: [] });
    const spellings = ["a b.ts", "src/a b.ts", "./src/", "/w/src", "~/.ssh", "Config", "/etc"];
    expect(terms).toEqual(expect.arrayContaining(spellings.map(pathTerm)));
    expect(wordTerms("清理build目录")).toEqual(expect.arrayContaining(wordTerms("目录", "Build")));
  });
});

test("a session's timeline has each command in order, with every audit row about it", async () => {
  const { commands } = await timelineOf("session1");
  expect(commands.map(({ id }) => id)).toEqual(history.slice(40, 80).map(({ id }) => id));
  expect(commands.flatMap(({ steps }) => steps)).toHaveLength(
    await db.auditEvent.count({ where: { commandId: { in: commands.map(({ id }) => id) } } }),
  );
  expect(await timelineOf("no\0such")).toBeNull();
});

describe("export", () => {
  test("holds the whole chain, which can be verified from the file alone", async () => {
    const rows = parseLines(await exported({}, "jsonl"));
    expect(rows).toHaveLength(await db.auditEvent.count());
    for (const [index, row] of rows.entries()) {
      expect(hashAuditEvent({ ...row, at: new Date(row.at) })).toBe(rows[index + 1]?.previousHash ?? row.hash);
    }
  });

  test("with a filter, holds each row about a matching command once", async () => {
    const ids = history.filter(({ score }) => score <= 60).map(({ id }) => id);
    const rows = parseLines(await exported({ maxScore: 60 }, "jsonl"));
    expect(new Set(rows.map(({ seq }) => seq)).size).toBe(rows.length);
    expect(rows).toHaveLength(await db.auditEvent.count({ where: { commandId: { in: ids } } }));
  });

  test("gives a person's decision that person's verdict, and a held command its deciders", async () => {
    const answers = parseLines(await exported({ type: "decision", verdict: "rollback" }, "jsonl"));
    const shown = new Set(answers.map(({ verdict, outcome }) => `${verdict}: ${outcome}`));
    expect(shown).toEqual(new Set(["rollback: Roll back"]));
    const held = history.filter(({ verdict }) => verdict === "hold");
    const rows = parseLines(await exported({ type: "command", verdict: "hold" }, "jsonl"));
    const ofKind = (wanted) => rows.filter(({ kind }) => kind === wanted);
    expect(ofKind("command.submitted")).toMatchObject(
      held.map(({ decided }) => ({ verdict: "hold", decision: decided, decidedBy: "Developer 0" })),
    );
    expect(ofKind("command.decision")).toMatchObject(held.map(({ decided }) => ({ verdict: decided })));
  });

  test("with days, holds only those days", async () => {
    const rows = parseLines(await exported({ from: daysAgo(4), to: daysAgo(3) }, "jsonl"));
    expect(new Set(rows.map(({ at }) => at.slice(0, 10)))).toEqual(new Set([daysAgo(4), daysAgo(3)]));
  });

  test("as CSV, gives a spreadsheet no formula", async () => {
    await appendAudit(db, { kind: "token.created", actor: { ...CONSOLE, name: "=1+1" }, reason: "@SUM(A1)" });
    const [, row] = (await exported({ type: "token" }, "csv")).split("\r\n");
    expect(row).toContain(`"'=1+1",,"'@SUM(A1)"`);
  });
});

test("retention drops old reports, and leaves the chain whole and their paths searchable", async () => {
  const oldest = history.find(({ score }) => score > 0);
  const { state } = await db.command.findUniqueOrThrow({ where: { id: history[5].id } });
  await db.command.update({ where: { id: history[5].id }, data: { state: "held", finishedAt: null } });
  expect(await applyRetention()).toBe(0);
  await setRetention(CONSOLE, 10);
  expect(await applyRetention()).toBe(299);
  expect(await db.commandReport.count({ where: { commandId: { in: [history[5].id, history[300].id] } } })).toBe(2);
  await db.command.update({ where: { id: history[5].id }, data: { state } });
  expect(await verifyAudit()).toMatchObject({ faults: [], uncovered: { commands: 600, firstSeq: 1 } });
  const found = await everyPage({ path: oldest.path });
  expect(found.map(({ command }) => command.id)).toContain(oldest.id);
});
