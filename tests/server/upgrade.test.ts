import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { assess } from "@/lib/approver/assess";
import { policySchema } from "@/lib/domain/policy";
import { startCaper } from "@/tests/support/caper";
import { tempFolder } from "@/tests/support/cleanup";
import { createDatabase, query } from "@/tests/support/sql";
import { makeWorkspace } from "@/tests/support/workspace";

// A release ran a few commands. `.sql` is its database, from `pg_dump --inserts`, and `.json` is what its API then answered.
const stored = (name) => gunzipSync(readFileSync(join(import.meta.dirname, "releases", `${name}.gz`))).toString();

test.each(["ac22d26"])("the database that release %s wrote opens whole, and goes on", async (release) => {
  const answers = JSON.parse(stored(`${release}.json`));
  const url = await createDatabase();
  await query(url, stored(`${release}.sql`));
  const caper = await startCaper({ env: { DATABASE_URL: url, CAPER_SECRET: answers.secret } });
  const admin = await caper.client("admin");
  const text = async (path) => (await caper.fetch(`/api/v1${path}`, { as: "admin" })).text();

  const scores = {};
  for (const { command, report } of answers.commands) {
    expect(await admin.get(command.id)).toMatchObject(command);
    const opened = await admin.report(command.id);
    expect(opened).toMatchObject({ ...report, report: { ...report.report, version: 2 } });
    expect((await caper.fetch(`/commands/${command.id}`, { as: "admin" })).status).toBe(200);
    const again = await assess({ report: opened.report, policy: policySchema.parse({}), history: [], model: null });
    scores[command.command.slice(0, 10)] = again.score;
  }
  expect(scores).toMatchObject({ "echo two >": 3, "sh tidy.sh": 56, "echo kept ": 44 });
  expect(await text("/policy?format=yaml")).toBe(answers.policy);

  expect((await caper.run("echo new > new.txt", { cwd: makeWorkspace().path })).state).toBe("committed");
  const rowsOf = (lines) => lines.trimEnd().split("\n").map(JSON.parse);
  // The release put the approver's verdict beside a person's decision.
  const exported = rowsOf(answers.audit).map(({ verdict, ...row }) =>
    /^label\.|\.decision$/.test(row.kind) ? row : { ...row, verdict },
  );
  expect(rowsOf(await text("/audit/export")).slice(0, exported.length)).toMatchObject(exported);
  const checkpoint = join(tempFolder("checkpoint"), "checkpoints.jsonl");
  writeFileSync(checkpoint, answers.checkpoint);
  expect(await text("/audit/export?verdict=hold")).toContain("sh tidy.sh");
  const verify = () => caper.cli(["audit", "verify", "--checkpoint", checkpoint]);
  const uncovered = expect.stringContaining("7 commands in rows 8 to 46 are covered only in part");
  expect(await verify()).toMatchObject({ code: 0, stdout: uncovered, stderr: "" });
  await query(url, "UPDATE commands SET command = 'echo harmless', score = 1 WHERE command = 'sh tidy.sh'");
  expect(await verify()).toMatchObject({ code: 1, stdout: expect.stringContaining("its text and score") });
});
