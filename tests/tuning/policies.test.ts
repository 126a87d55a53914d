import { beforeAll, expect, test } from "vitest";
import { DEFAULT_POLICY } from "@/lib/domain/policy";
import { CONSOLE } from "@/lib/server/audit/append";
import { db } from "@/lib/server/db";
import { diffPolicies, forkPolicy, saveThresholdsOf } from "@/lib/server/policies/edit";
import { policyFor } from "@/lib/server/policies/in-force";
import { revertPolicy, savePolicy } from "@/lib/server/policies/save";
import { activeVersions, findVersion, governing } from "@/lib/server/policies/versions";
import { useDatabase } from "../support/database";

beforeAll(useDatabase);

const save = (yaml, rest = {}) => savePolicy(CONSOLE, { workspace: "", yaml, ...rest });

test("a change is a new version with its author, reason and audit row, and saving it again is none", async () => {
  const version = await save("observeOnly: true\n", { comment: "Roll-out" });
  expect(await save("observeOnly: true\r\n")).toBe(version);
  expect(await policyFor("/any")).toEqual({ version, workspace: "", policy: { ...DEFAULT_POLICY, observeOnly: true } });
  expect(await findVersion(version)).toMatchObject({ authorName: CONSOLE.name, comment: "Roll-out" });
  expect(await db.auditEvent.findMany()).toMatchObject([
    { kind: "policy.changed", reason: "Roll-out", data: expect.stringContaining('"changed":["observeOnly"]') },
  ]);
});

test("a bad file changes nothing", async () => {
  const before = await policyFor(null);
  await expect(save("text: a\nthresholds: 4\n")).rejects.toThrow("Line 2: thresholds");
  await expect(save(null)).rejects.toThrow("cannot be removed");
  expect(await policyFor(null)).toEqual(before);
});

test("of two people who edit one version, one wins and the other is told", async () => {
  const { version: basedOn } = await policyFor(null);
  const results = await Promise.allSettled(["text: a", "text: b"].map((yaml) => save(yaml, { basedOn })));
  expect(results.filter(({ status }) => status === "rejected")).toMatchObject([{ reason: { code: "conflict" } }]);
});

test("moving a threshold keeps the author's comments, and the diff shows only that", async () => {
  const basedOn = await save("# Ours\nthresholds:\n  hold: 40 # agreed in review\n  rollback: 80\n");
  const saved = await findVersion(await saveThresholdsOf(CONSOLE, { basedOn, hold: 55, rollback: 80 }));
  expect(saved.yaml).toBe("# Ours\nthresholds:\n  hold: 55 # agreed in review\n  rollback: 80\n");
  expect(diffPolicies(DEFAULT_POLICY, saved.policy).filter(({ kind }) => kind !== "same")).toMatchObject([
    { kind: "removed", text: "  hold: 40" },
    { kind: "added", text: "  hold: 55" },
  ]);
});

test("a revert, even to the built-in default, is a new version", async () => {
  const before = await policyFor(null);
  expect(await revertPolicy(CONSOLE, 0, {})).toBeGreaterThan(before.version);
  expect((await policyFor(null)).policy).toEqual(DEFAULT_POLICY);
});

test("the pages and the approver agree on which policy covers a folder, also after a removal", async () => {
  await forkPolicy(CONSOLE, "/srv//app/");
  await save("text: inner", { workspace: "/srv/app/inner" });
  const covering = async (folder) => {
    const shown = governing(await activeVersions(), folder);
    expect((await policyFor(folder)).version).toBe(shown.version);
    return shown.workspace;
  };
  const folders = ["/srv/app", "/srv/app/inner/x", "/srv/application"];
  expect(await Promise.all(folders.map(covering))).toEqual(["/srv/app", "/srv/app/inner", ""]);
  await save(null, { workspace: "/srv/app/inner" });
  expect(await covering("/srv/app/inner/x")).toBe("/srv/app");
});
