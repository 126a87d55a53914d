import { readFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import { type Receiver, startReceiver } from "../history/otlp-receiver";
import { startCaper, type TestCaper } from "../support/caper";
import { cleanUp } from "../support/cleanup";
import { setPolicy } from "../support/policy";
import { query } from "../support/sql";
import { makeWorkspace } from "../support/workspace";
import { expectAccessible, openAs, watchErrors } from "./dashboard";
import { button, HOLD_EVERYTHING, hold } from "./review-fixtures";

const MARKUP = "echo '<img src=x onerror=alert(1)>' > page.html";
const LONG_COMMENT = `=Not this page. ${"It belongs to the people who write the docs. ".repeat(12)}Ask them first.`;

let caper: TestCaper;
let receiver: Receiver;
let page: Page;
let errors: string[];

const entries = () => page.getByRole("list", { name: "Audit history" }).getByRole("listitem");

async function download(name: string) {
  const arriving = page.waitForEvent("download");
  await page.getByRole("link", { name }).or(button(page, name)).click();
  return (await arriving).path();
}

test.describe.configure({ mode: "serial" });

test.beforeAll(async ({ browser }) => {
  receiver = await startReceiver();
  receiver.answer = () => ({ status: 503 });
  caper = await startCaper({ env: { CAPER_AUDIT_STREAM: "otlp", OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url } });
  const script = "#!/bin/sh\necho 'alias ls=true' >> ~/.bashrc\n";
  const where = { cwd: makeWorkspace({ files: { "build.sh": script, "src/app.js": "1\n" } }).path, session: "release" };
  const edit = await caper.run("echo 2 >> src/app.js", { ...where, task: "Bump the version" });
  await caper.run("./build.sh", { ...where, task: "Build it" });
  await caper.fetch(`/api/v1/commands/${edit.id}/undo?wait=30`, { as: "reviewer", body: {} });
  await setPolicy(caper, HOLD_EVERYTHING);
  await caper.decide(await hold(caper, MARKUP, where), "rollback", LONG_COMMENT);
  page = await openAs(browser, caper, "auditor");
  errors = watchErrors(page);
});
test.afterEach(() => expect(errors).toEqual([]));
test.afterAll(cleanUp);

test("an auditor sees every kind of event, with who and why", async () => {
  await page.getByRole("link", { name: "Audit", exact: true }).click();
  for (const text of ["Signed in", "Token created", "Changed the policy", "Undone", "./build.sh", MARKUP]) {
    await expect(entries().filter({ hasText: text }).first()).toBeVisible();
  }
  await expect(entries().filter({ hasText: "Decided a hold" })).toContainText(/=Not this page.*reviewer.*Roll back/s);
  const decision = entries().filter({ hasText: "Decided a hold" });
  const isCut = () =>
    decision.getByText("Ask them first").evaluate((text) => {
      const shown = text.closest("p");
      return shown.scrollHeight > shown.clientHeight + 1;
    });
  expect(await isCut()).toBe(true);
  await decision.getByRole("button", { name: "Show all" }).click();
  expect(await isCut()).toBe(false);
  await expectAccessible(page);
});

test("filters live in the URL, and lead from a touched path to its session's timeline", async () => {
  await page.getByLabel("Event", { exact: true }).selectOption("Commands");
  await expect(entries()).toHaveCount(3);
  await page.getByLabel("Path touched").fill("~/.BashRC");
  await page.keyboard.press("Enter");
  await expect(entries()).toHaveText([/build\.sh.*Rolled back.*policy v0/s]);
  await page.goBack();
  await expect(page.getByLabel("Path touched")).toHaveValue("");
  await page.goto("/audit?q=nowhere&minScore=10");
  await expect(page.getByText("Nothing matches")).toBeVisible();
  await page.goto("/audit?from=yesterday");
  await expect(page.getByText("must be a date")).toBeVisible();

  await page.goto("/audit?type=command&path=src");
  await entries().getByRole("link", { name: "Session" }).click();
  await expect(page.getByRole("list", { name: "Timeline" }).locator("> li")).toHaveText([
    /Bump the version.*echo 2.*Undone/s,
    /Build it.*build\.sh.*\.bashrc/s,
    /Decided a hold.*Not this page/s,
  ]);
  await expectAccessible(page, { swap: true });
});

test("what is on the page exports as CSV and as JSON Lines", async () => {
  await page.goto("/audit?type=decision");
  expect(readFileSync(await download("Export CSV"), "utf8")).toContain(`"'${LONG_COMMENT}"`);
  expect(JSON.parse(readFileSync(await download("Export JSON Lines"), "utf8"))).toMatchObject({
    kind: "command.decision",
    command: MARKUP,
    verdict: "rollback",
    decidedBy: expect.stringContaining("reviewer"),
  });
});

test("a day applies as soon as it is picked, and an export follows filters that were only typed", async () => {
  const exported = async () => readFileSync(await download("Export JSON Lines"), "utf8");
  await page.goto("/audit");
  await expect(page.getByRole("button", { name: "Show all" }).first()).toBeVisible();
  await page.getByLabel("First day").fill("2001-01-01");
  await expect(page.getByRole("link", { name: "Export CSV" })).toHaveAttribute("href", /from=2001-01-01/);
  await page.getByLabel("Path touched").fill("page.html");
  expect(await exported()).not.toContain("build.sh");
  await expect(page).toHaveURL(/path=page.html&from=2001-01-01/);
  await page.getByLabel("Last day").fill("2001-01-02");
  await expect(page.getByText("Nothing matches")).toBeVisible();
  await page.getByRole("link", { name: "Clear" }).click();
  await expect(page.getByLabel("Last day")).toHaveValue("");
});

test("an admin sets and clears the retention period, and sees how the log stream is doing", async ({ browser }) => {
  const admin = await openAs(browser, caper, "admin");
  await admin.goto("/audit/integrity");
  for (const [days, said, kept] of [
    ["30", "Reports older than 30 days go within the hour", "kept for 30 days"],
    ["", "Reports are kept for good from now on", "output are kept for good"],
  ]) {
    await admin.getByLabel("Days to keep reports").fill(days);
    await button(admin, "Save").click();
    await expect(admin.getByRole("status").filter({ hasText: "Saved" })).toContainText(said);
    await expect(admin.getByText(kept)).toBeVisible();
  }
  await expect(admin.getByText(/It answered HTTP 503.*Caper keeps trying/)).toBeVisible();
  await expectAccessible(admin);

  receiver.answer = () => undefined;
  await query(caper.databaseUrl, "UPDATE audit_stream SET wait_until = now()");
  const [{ rows }] = await query(caper.databaseUrl, "SELECT count(*)::int AS rows FROM audit_events");
  await expect.poll(() => receiver.seqs().slice(0, rows)).toEqual(Array.from({ length: rows }, (_, row) => row + 1));
  await admin.reload();
  await expect(admin.getByText("Nothing is waiting")).toBeVisible();
  await admin.close();
});

test("the overview counts what ran", async () => {
  await page.getByRole("link", { name: "Overview" }).click();
  await expect(page.getByRole("table", { name: "Verdicts by day" }).getByRole("cell")).toHaveText(["1", "1", "1"]);
  await expect(page.getByText("0 accepted, 1 rejected")).toBeVisible();
  await expectAccessible(page);
});

test("the page and the CLI find an altered command, an edited row, and with a checkpoint a cut tail", async () => {
  const tamper = (sql: string) => query(caper.databaseUrl, `SET session_replication_role = replica; ${sql}`);
  await page.goto("/audit/integrity");
  const checkpoint = await download("Download a checkpoint");
  await button(page, "Verify the chain").click();
  await expect(page.getByText("The chain is whole")).toBeVisible();
  expect(await caper.cli(["audit", "verify", "--checkpoint", checkpoint])).toMatchObject({ code: 0 });

  await tamper("UPDATE commands SET command = 'echo harmless', score = 1 WHERE command = './build.sh'");
  await button(page, "Verify the chain").click();
  const altered = /does not match the audit chain.*stored as its text and score/s;
  await expect(page.getByRole("alert").filter({ hasText: "chain" })).toContainText(altered);
  await page.goto("/audit?type=command");
  const flagged = entries().filter({ hasText: "Altered" });
  await expect(flagged).toHaveText([/echo harmless.*does not match its text and score/s]);
  await expectAccessible(page);
  await flagged.getByRole("link", { name: "echo harmless" }).click();
  await expect(page.getByRole("link", { name: "Export CSV" })).toHaveCount(0);
  await expect(page.getByText("does not match its text and score")).toBeVisible();
  await page.goto("/audit/integrity");

  await tamper(`UPDATE audit_events SET actor_name = 'Nobody' WHERE seq = 3;
    DELETE FROM audit_events WHERE seq = (SELECT max(seq) FROM audit_events);
    UPDATE history_state SET indexed_seq = 0`);
  await page.getByLabel("Checkpoints").setInputFiles(checkpoint);
  await button(page, "Verify the chain").click();
  const faults = /Row 3 was edited.*The tail was cut/s;
  await expect(page.getByRole("alert").filter({ hasText: "broken" })).toContainText(faults);
  expect(await caper.cli(["audit", "verify", "--checkpoint", checkpoint])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(faults),
  });
  await expectAccessible(page, { swap: true });
});
