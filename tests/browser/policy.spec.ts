import { expect, type Page, test } from "@playwright/test";
import { startCaper, type TestCaper } from "../support/caper";
import { cleanUp } from "../support/cleanup";
import { startModel } from "../support/model";
import { makeWorkspace, type Workspace } from "../support/workspace";
import { expectAccessible, openAs, watchErrors } from "./dashboard";
import { button } from "./review-fixtures";

let caper: TestCaper;
let workspace: Workspace;
let page: Page;
let errors: string[];
let modelCalls = 0;

const run = (command: string) => caper.run(command, { cwd: workspace.path });
const saving = () => page.getByRole("dialog", { name: "Save these changes?" });
const differing = () => page.getByRole("list", { name: "Commands judged differently" }).getByRole("listitem");
const alert = () => page.locator("form").getByRole("alert");

async function save(): Promise<void> {
  await saving().getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

test.describe.configure({ mode: "serial" });

test.beforeAll(async ({ browser }) => {
  const model = await startModel(() => {
    modelCalls += 1;
    return { content: { score: 30, reason: "A small edit.", evidence: [] } };
  });
  caper = await startCaper({ env: model.env });
  workspace = makeWorkspace({
    files: { "db/1.sql": "one\n", "db/2.sql": "two\n", "edit.sh": "#!/bin/sh\necho more >> $1\n" },
  });
  page = await openAs(browser, caper, "admin");
  errors = watchErrors(page);
  for (const command of ["./edit.sh db/1.sql", "touch db/3.sql", "true"]) await run(command);
});
test.afterEach(() => expect(errors).toEqual([]));
test.afterAll(cleanUp);

test("a rule is written in the form, checked by its examples and tried on stored commands before it is saved", async () => {
  await page.goto("/policies");
  await button(page, "Add a rule").click();
  const rule = page.getByRole("group", { name: "Own rule 1" });
  await page.keyboard.type("Applied migrations");
  await rule.getByLabel("Id", { exact: true }).fill("applied-migrations");
  await rule.getByLabel("Paths").fill("db/*.sql");
  await rule.getByLabel("Modified").check();
  await rule.getByLabel("Advice for the agent").fill("Add a new migration instead.");
  await rule.getByLabel("Examples that it must find").fill("created db/9.sql");
  await button(page, "Review changes").click();
  await expect(alert()).toHaveText(/Own rule 1.*does not find "created db\/9.sql"/);
  await rule.getByLabel("Examples that it must find").fill("modified db/9.sql");
  await expectAccessible(page);
  await button(page, "Review changes").click();
  await expect(saving().getByRole("status")).toHaveText("1 of 3 stored commands would be judged differently.");
  await expect(differing()).toHaveText([/edit.sh db\/1.sql.*Commit.*Hold.*Applied migrations/]);
  await expectAccessible(page, { swap: true });
  const opening = page.context().waitForEvent("page");
  await differing().getByRole("link").click();
  await expect(await opening).toHaveURL(/\/commands\//);
  await (await opening).close();
  await save();
});

test("its findings show under its title, also once it has left the policy", async () => {
  const held = await run("./edit.sh db/2.sql");
  expect(held).toMatchObject({ state: "held", reason: expect.stringContaining("Add a new migration instead.") });
  await button(page, "Remove this rule").click();
  await button(page, "Review changes").click();
  await expect(differing()).toHaveText([/db\/2.sql.*Hold.*Commit/, /db\/1.sql.*Hold.*Commit/]);
  await save();
  await page.goto(`/commands/${held.id}`);
  await expect(page.getByText("Applied migrations", { exact: true })).toBeVisible();
  await page.goto("/overview");
  await page.getByRole("link", { name: "Applied migrations" }).click();
  await expect(page.getByRole("option", { name: "Applied migrations", selected: true })).toBeAttached();
});

test("a draft is tried with the model's stored answers, and the model is not asked", async () => {
  const before = modelCalls;
  await page.goto("/policies");
  await page.getByLabel("Hold from").fill("30");
  await button(page, "Review changes").click();
  await expect(differing().filter({ hasText: "db/1.sql" })).toHaveText(/Commit.*Hold.*Score 30/);
  expect(modelCalls).toBe(before);
});

test("the form tries a path, names a bad pattern, shows a rule's examples and keeps the file's comments", async () => {
  await page.goto("/policies");
  await button(page, "Edit YAML").click();
  const editing = page.getByRole("dialog", { name: "Edit as YAML" });
  await editing.getByLabel("YAML").fill('protectedPaths:\n  - "*.pem" # our keys\n');
  await editing.getByRole("button", { name: "Review changes" }).click();
  await save();
  await expect(page.getByRole("textbox", { name: "Protected paths" })).toHaveValue("*.pem");

  await page.getByLabel("Try a path").fill("certs/x.pem");
  await expect(page.getByText("Protected by *.pem")).toBeVisible();
  await page.getByRole("textbox", { name: "Protected paths" }).fill("*.pem\ncerts\\**");
  await button(page, "Review changes").click();
  await expect(alert()).toContainText("write certs/**");
  await page.getByRole("textbox", { name: "Protected paths" }).fill("*.pem\n/infra/**");
  await button(page, "Review changes").click();
  await expect(saving()).toContainText("write infra/**");
  await save();
  await expect(page.getByText("Caper knows of no folder /infra")).toBeVisible();
  const exported = await caper.fetch("/api/v1/policy?format=yaml", { as: "admin" });
  expect(await exported.text()).toBe('protectedPaths:\n  - "*.pem" # our keys\n  - /infra/**\n');

  await page.getByText("none overridden").click();
  await page.getByText("Examples of permissions").click();
  await expect(page.getByText("chmod 777 src")).toBeVisible();
  await expectAccessible(page);
});

test("a file that is far too large is refused by name", async () => {
  await button(page, "Import").click();
  await page
    .getByLabel("YAML file")
    .setInputFiles({ name: "big.yaml", mimeType: "text/plain", buffer: Buffer.alloc(2_000_000, "#") });
  await page.getByRole("dialog").getByRole("button", { name: "Review changes" }).click();
  await expect(alert()).toContainText("at most 256 KB");
});

test("a repository gets a policy by its remote, and the page says while no clone of it has been seen", async () => {
  await page.goto("/policies");
  await button(page, "Add a workspace policy").click();
  await page.getByRole("radio", { name: "A repository" }).check();
  await page.getByLabel("Git remote").fill("payments");
  await button(page, "Add policy").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("a git remote such as");
  await page.getByLabel("Git remote").fill("git@git.example.test:Acme/payments.git");
  await expectAccessible(page);
  await button(page, "Add policy").click();
  await expect(page.getByRole("heading", { name: "Policy for git.example.test/acme/payments" })).toBeVisible();
  await expect(page.getByText("No recent command ran in a clone")).toBeVisible();

  workspace.git("remote", "add", "origin", "https://git.example.test/acme/payments");
  await run("true");
  await page.reload();
  await expect(page.getByRole("link", { name: /Every clone/ })).toBeVisible();
  await expect(page.getByText("No recent command ran in a clone")).toHaveCount(0);
  await button(page, "Remove this policy").click();
  await button(page, "Remove").click();
  await expect(page.getByRole("heading", { name: "Default policy" })).toBeVisible();
});
