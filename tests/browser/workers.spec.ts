import { mkdirSync } from "node:fs";
import { hostname } from "node:os";
import { expect, type Page, test } from "@playwright/test";
import { CaperClient } from "@/sdk/client";
import { startCaper, type TestCaper } from "../support/caper";
import { cleanUp, tempFolder } from "../support/cleanup";
import { setPolicy } from "../support/policy";
import { makeWorkspace } from "../support/workspace";
import { expectAccessible, openAs, watchErrors } from "./dashboard";
import { button, HOLD_EVERYTHING, hold } from "./review-fixtures";

let caper: TestCaper;
let page: Page;
let errors: string[];

test.beforeAll(async ({ browser }) => {
  // The worker looks at its agents twice in an idle period.
  caper = await startCaper({ worker: { idleMinutes: 0.02 }, homeFiles: { ".claude/settings.json": "{}" } });
  page = await openAs(browser, caper, "admin");
  errors = watchErrors(page);
});
test.afterEach(() => expect(errors).toEqual([]));
test.afterAll(cleanUp);

const row = (name: string) => page.getByRole("row", { name });

async function press(rowName: string, name: string, confirm: string): Promise<void> {
  await row(rowName).getByRole("button", { name, exact: true }).click();
  await button(page, confirm).click();
}

async function takeSecret(advice: string): Promise<string> {
  const secret = await page.getByRole("status", { name: "Token" }).innerText();
  await expect(page.getByRole("dialog")).toContainText(advice);
  await button(page, "Done").click();
  return secret;
}

async function createToken(name: string, role: string, advice: string): Promise<string> {
  await page.goto("/team");
  await button(page, "New token").click();
  await page.getByLabel("Name").fill(name);
  await page.getByRole("dialog").getByLabel("Role").selectOption(role);
  await button(page, "Create the token").click();
  return takeSecret(advice);
}

test("a hosted worker is listed, shared and removed, and a phone shows all of its row", async () => {
  const CAPER_ENROLMENT_TOKEN = await createToken("CI", "enrolment", "caper enrol");
  const home = tempFolder("hosted");
  const enrol = caper.startCli(["enrol"], {
    env: {
      HOME: home,
      CAPER_HOME: `${home}/.caper`,
      CAPER_URL: caper.url,
      CAPER_WORKER_NAME: "job-7",
      CAPER_ENROLMENT_TOKEN,
    },
  });
  await expect.poll(enrol.output, { timeout: 60_000 }).toContain("enrolled at");
  await page.goto("/workers");
  await expect(row("job-7")).toContainText("Hosted");
  await press("job-7", "Share", "Share the worker");
  await expect(row("job-7")).toContainText("By name: Everyone");
  await expectAccessible(page);
  await page.setViewportSize({ width: 360, height: 800 });
  for (const cell of await row("job-7").getByRole("cell").all()) await expect(cell).toBeInViewport({ ratio: 1 });
  await press("job-7", "Stop sharing", "Stop sharing the worker");
  await expect(row("job-7")).toContainText("By name: admin");

  await press("job-7", "Remove", "Remove the worker");
  await expect(row("job-7")).toHaveCount(0);
  expect(await enrol.done).toMatchObject({ code: 69, stderr: expect.stringContaining("was removed") });
});

test("a worker token says where it goes and what revoking it costs, and can be replaced", async () => {
  const first = await createToken("spare", "worker", "CAPER_WORKER_TOKEN");
  await press("spare", "Replace", "Replace the token");
  const second = await takeSecret("caper worker");
  const status = (token: string) => new CaperClient({ url: caper.url, token }).status();
  expect((await status(second)).caller.name).toBe("spare (admin)");
  await expect(status(first)).rejects.toThrow("revoked");

  const { path: cwd } = makeWorkspace();
  await setPolicy(caper, HOLD_EVERYTHING, cwd);
  await hold(caper, "echo 1 > a", { cwd });
  await page.reload();
  await row(`${hostname()} worker`).getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByRole("dialog")).toContainText("It ends 1 held command, whose changes are discarded");
  await expectAccessible(page);
  await button(page, "Not now").click();
});

test("an admin sets floors that bind the next command, and an auditor only reads them", async ({ browser }) => {
  await page.goto("/workers/floors");
  await page.getByLabel("Roots").fill("~/work/*");
  await page.getByLabel("Memory (MiB)").fill("4,096");
  await button(page, "Save the floors").click();
  await expect(page.getByRole("main").getByRole("alert")).toContainText("~/work/* is a pattern");
  await expectAccessible(page);
  await page.getByLabel("Roots").fill("~/work");
  await button(page, "Save the floors").click();
  await expect(page.getByText("Saved by admin")).toBeVisible();
  mkdirSync(`${caper.userHome}/work/app`, { recursive: true });
  expect((await caper.run("true", { cwd: `${caper.userHome}/work/app` })).state).toBe("committed");
  await expect(caper.run("true", { cwd: makeWorkspace().path })).rejects.toThrow("allow only folders under");

  const auditor = await openAs(browser, caper, "auditor");
  await auditor.goto("/workers/floors");
  await expect(auditor.getByLabel("Memory (MiB)")).toHaveValue("4096");
  await expect(button(auditor, "Save the floors")).toHaveCount(0);
});

test("coverage shows a hook that is installed and then goes missing, until an admin dismisses that", async () => {
  const claude = page.getByRole("listitem").filter({ hasText: "Claude Code" });
  const expectShown = (text: string) =>
    expect(async () => {
      await page.goto("/workers/coverage");
      await expect(claude).toContainText(text, { timeout: 200 });
    }).toPass();
  await expectShown("Not hooked");
  await expect(page.getByRole("region", { name: "People without a worker" })).toContainText("admin");
  await caper.cli(["install", "claude", "--scope", "user"]);
  await expectShown("Hooked");
  await caper.cli(["uninstall", "claude", "--scope", "user"]);
  await expectShown("Went missing");
  await expect(page.getByRole("heading", { name: "A hook is missing on 1 of 1 machine" })).toBeVisible();
  await expectAccessible(page);
  await press(hostname(), "Dismiss", "Dismiss it");
  await expect(claude).toContainText("Not hooked");
});
