import { expect, type Page, test } from "@playwright/test";
import { entraToken, type OidcProvider, startOidcProvider } from "../server/support/oidc-provider";
import { startCaper, type TestCaper } from "../support/caper";
import { cleanUp } from "../support/cleanup";
import { setPolicy } from "../support/policy";
import { makeWorkspace } from "../support/workspace";
import { expectAccessible, openAs, signIn, watchErrors } from "./dashboard";
import { button, HOLD_EVERYTHING, queueRow } from "./review-fixtures";

const PASSWORD = "a long enough password";
let caper: TestCaper;
let provider: OidcProvider;

test.beforeAll(async () => {
  provider = await startOidcProvider();
  caper = await startCaper({ env: provider.env });
});
test.afterAll(cleanUp);

const alert = (page: Page) => page.getByRole("main").getByRole("alert");

async function signInWith(page: Page, email: string, password: string) {
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(password);
  await button(page, "Sign in").click();
}

async function invite(page: Page, email: string) {
  await page.goto(`${caper.url}/team`);
  await button(page, "Invite someone").click();
  await page.getByLabel("Email").fill(email);
  await button(page, "Create the invitation").click();
  return page.getByLabel("Invitation link").innerText();
}

test("the demo button shows a newcomer one command of each verdict", async ({ page }) => {
  const errors = watchErrors(page);
  await signIn(page, caper);
  await expect(page.getByText("No commands yet")).toBeVisible();
  await expectAccessible(page, { swap: true });
  await button(page, "Run the demo").click();
  await expect(page.getByRole("list", { name: "Held commands" }).getByRole("link")).toHaveCount(1);
  for (const state of ["Committed", "Rolled back"]) {
    await expect(page.getByRole("link").filter({ hasText: state }).first()).toBeVisible();
  }
  expect(errors).toEqual([]);
});

test("the form runs a command, and keeps what was typed when the folder is wrong", async ({ page }) => {
  const project = makeWorkspace();
  await signIn(page, caper);
  await button(page, "Run a command").click();
  const command = page.getByRole("textbox", { name: "Command" });
  await command.fill("echo one > made.txt\necho two >> made.txt");
  await page.getByLabel("Folder").fill(`${project.path}/missing`);
  await button(page, "Run").click();
  await expect(alert(page)).toContainText("missing");
  await expect(command).toHaveValue(/^echo one/);

  await page.getByLabel("Folder").fill(project.path);
  await button(page, "Run").click();
  await expect(page.getByText("Committed automatically")).toBeVisible();
  expect(project.read("made.txt")).toBe("one\ntwo\n");
});

test("a link signs in once, and a password set afterwards leads back to the page that was asked for", async ({
  page,
}) => {
  const link = await caper.signInLink();
  await page.goto(link);
  await page.getByTitle("Your account").click();
  await page.getByLabel("Email").fill("admin@example.test");
  await button(page, "Save profile").click();
  await expect(page.getByText("Your profile is saved.")).toBeVisible();
  await page.getByLabel("New password").fill(PASSWORD);
  await button(page, "Set password").click();
  await expect(page.getByText("Your password is saved.")).toBeVisible();
  await expect(page.getByLabel("Email")).toHaveValue("admin@example.test");
  await expectAccessible(page);
  await button(page, "Sign out").click();
  await expect(page).toHaveURL(/sign-in$/);

  await page.goto(link);
  await expect(alert(page)).toContainText("used already");
  await expectAccessible(page);
  await page.goto(`${caper.url}/workers`);
  await signInWith(page, "admin@example.test", "not the password");
  await expect(alert(page)).toHaveText("Wrong email or password.");
  await signInWith(page, "admin@example.test", PASSWORD);
  await expect(page.getByRole("heading", { name: "1 of 1 worker online" })).toBeVisible();
  await expectAccessible(page);
});

test("an admin invites someone, changes their role and disables them, and each takes effect", async ({
  page,
  browser,
}) => {
  await signIn(page, caper);
  const link = await invite(page, "newcomer@example.test");
  await button(page, "Done").click();
  await expectAccessible(page);

  const newcomer = await browser.newPage();
  await newcomer.goto(link);
  await newcomer.getByLabel("Name").fill("Newcomer");
  await newcomer.getByLabel("Password").fill(PASSWORD);
  await button(newcomer, "Join").click();
  await expect(button(newcomer, "Run a command")).toBeVisible();

  await newcomer.goto(`${caper.url}/team`);
  await button(newcomer, "New token").click();
  await newcomer.getByLabel("Name").fill("desk worker");
  await newcomer.getByLabel("Role").selectOption("worker");
  await button(newcomer, "Create the token").click();
  await button(newcomer, "Done").click();
  await newcomer.goto(caper.url);

  await page.reload();
  const row = page.getByRole("row", { name: /^Newcomer/ });
  await row.getByRole("button", { name: "Change role" }).click();
  await page.getByRole("radio", { name: "Auditor" }).check();
  await expect(page.getByRole("dialog")).toContainText("This revokes, for good:The worker token “desk worker”");
  await expectAccessible(page);
  await button(page, "Save").click();
  await expect(row.getByRole("cell", { name: "Auditor", exact: true })).toBeVisible();
  await newcomer.reload();
  await expect(newcomer.getByRole("heading", { name: "Queue" })).toBeVisible();
  await expect(button(newcomer, "Run a command")).toHaveCount(0);

  const unused = await caper.signInLink("newcomer@example.test");
  await row.getByRole("button", { name: "Disable" }).click();
  await button(page, "Disable the account").click();
  await expect(row).toContainText("Disabled");
  await newcomer.goto(link);
  await expect(newcomer.getByText("This invitation is not valid")).toBeVisible();
  await newcomer.goto(caper.url);
  await expect(newcomer).toHaveURL(/sign-in$/);
  await newcomer.goto(unused);
  await expect(alert(newcomer)).toHaveText("This account is disabled. Ask an admin.");

  await row.getByRole("button", { name: "Enable" }).click();
  await button(page, "Enable the account").click();
  await expect(row).not.toContainText("Disabled");
  await signInWith(newcomer, "newcomer@example.test", PASSWORD);
  await expect(newcomer.getByRole("heading", { name: "Queue" })).toBeVisible();
  await newcomer.close();
});

test("an invitation can be revoked, and disabling an admin revokes theirs", async ({ page, browser }) => {
  const leaving = await openAs(browser, caper, "admin", { name: "Leaving admin" });
  const links = [await invite(leaving, "first@example.test"), await invite(leaving, "second@example.test")];
  await signIn(page, caper);
  await page.goto(`${caper.url}/team`);
  await page.getByRole("row", { name: "first@example.test" }).getByRole("button", { name: "Revoke" }).click();
  await button(page, "Revoke the invitation").click();
  await expect(page.getByRole("row", { name: "first@example.test" })).toHaveCount(0);
  await page
    .getByRole("row", { name: /^Leaving admin/ })
    .getByRole("button", { name: "Disable" })
    .click();
  await expect(page.getByRole("dialog")).toContainText("open invitations (1) are revoked");
  await button(page, "Disable the account").click();
  await expect(page.getByRole("row", { name: "second@example.test" })).toHaveCount(0);
  for (const link of links) {
    await leaving.goto(link);
    await expect(leaving.getByText("This invitation is not valid")).toBeVisible();
  }
});

/** The provider's own sign-in page, which sends the browser straight back. */
const answerAs = (page: Page, claims: Record<string, unknown>) =>
  page.route("**/authorize?*", (route) =>
    route.fulfill({ status: 302, headers: { location: provider.authorize(route.request().url(), claims) } }),
  );

test("someone who was invited joins through Entra ID, and is told apart from a namesake", async ({ page, browser }) => {
  const namesake = await openAs(browser, caper, "admin", { name: "Single sign-on" });
  const link = await invite(namesake, "single@example.test");
  await answerAs(page, entraToken("single@example.test", { name: "Single sign-on" }));
  await page.goto(caper.url);
  await button(page, "Continue with single sign-on").click();
  await expect(alert(page)).toContainText("Start from your invitation's link");
  await page.goto(link);
  await expectAccessible(page);
  await button(page, "Continue with single sign-on").click();
  await expect(page.getByTitle("Your account")).toContainText("Single sign-on (single@example.test)");
  await namesake.goto("/account");
  await expect(namesake.getByTitle("Your account")).toContainText("Single sign-on (admin-");
  await expect(namesake.getByLabel("Name")).toHaveValue("Single sign-on");
});

test("a member connects the provider on the account page, and then signs in with it", async ({ browser }) => {
  const page = await openAs(browser, caper, "reviewer", { name: "Connecting reviewer" });
  await answerAs(page, entraToken("unverified@example.test"));
  await page.goto("/account");
  await button(page, "Connect single sign-on").click();
  await expect(page.getByText("You can sign in with single sign-on.")).toBeVisible();
  await button(page, "Sign out").click();
  await button(page, "Continue with single sign-on").click();
  await expect(page.getByTitle("Your account")).toContainText("Connecting reviewer");
});

test("a token is shown once, works, and stops working when it is revoked", async ({ browser }) => {
  const page = await openAs(browser, caper, "reviewer");
  await page.goto("/team");
  await button(page, "New token").click();
  await page.getByLabel("Name").fill("laptop agent");
  await button(page, "Create the token").click();
  const token = await page.getByRole("status", { name: "Token" }).innerText();
  const status = async () =>
    (await fetch(`${caper.url}/api/v1/status`, { headers: { authorization: `Bearer ${token}` } })).status;
  expect(await status()).toBe(200);

  await page.reload();
  expect(await page.content()).not.toContain(token);
  await page.getByRole("row", { name: "laptop agent" }).getByRole("button", { name: "Revoke" }).click();
  await button(page, "Revoke the token").click();
  await expect(page.getByRole("row", { name: "laptop agent" })).toContainText("Revoked");
  expect(await status()).toBe(401);
});

test("policy can bar a reviewer from committing their own command, but not from rolling it back", async ({ page }) => {
  const project = makeWorkspace();
  await setPolicy(caper, { ...HOLD_EVERYTHING, forbidSelfApproval: true }, project.path);
  await signIn(page, caper);
  await button(page, "Run a command").click();
  await page.getByRole("textbox", { name: "Command" }).fill("echo 1 > mine");
  await page.getByLabel("Folder").fill(project.path);
  await button(page, "Run").click();
  await expect(button(page, "Roll back")).toBeEnabled();
  await expect(page.getByText("only someone else approve it")).toBeVisible();
  await expect(button(page, "Commit")).toBeDisabled();
  await page.keyboard.press("q");
  await expect(queueRow(page, "mine")).toBeVisible();
});

test("every page says that rules score alone, and that observe-only mode is on", async ({ browser }) => {
  await setPolicy(caper, { observeOnly: true });
  const page = await openAs(browser, caper, "auditor");
  const errors = watchErrors(page);
  for (const link of await page.getByRole("navigation", { name: "Main" }).getByRole("link").all()) {
    await link.click();
    await expect(link).toHaveAttribute("aria-current", "page");
    await expect(page.getByText("Rules score alone.")).toBeVisible();
    await expect(page.getByText("Observe-only mode is on.")).toBeVisible();
  }
  expect(errors).toEqual([]);
});
