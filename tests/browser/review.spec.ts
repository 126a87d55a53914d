import { createHash } from "node:crypto";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, type Page, test } from "@playwright/test";
import { startHttp } from "../gate/support/servers";
import { startCaper, type TestCaper } from "../support/caper";
import { cleanUp, onCleanUp } from "../support/cleanup";
import { setPolicy } from "../support/policy";
import { makeWorkspace } from "../support/workspace";
import { expectAccessible, openAs, watchErrors } from "./dashboard";
import {
  button,
  emptyQueue,
  HOLD_EVERYTHING,
  hold,
  projectWithHiddenLoss,
  queueRow,
  readCommand,
} from "./review-fixtures";

let caper: TestCaper;
let page: Page;
let colleague: Page;
let errors: string[];

test.beforeAll(async ({ browser }) => {
  caper = await startCaper();
  [page, colleague] = await Promise.all([
    openAs(browser, caper, "reviewer", { name: "First reviewer" }),
    openAs(browser, caper, "reviewer", { name: "Second reviewer" }),
  ]);
  errors = watchErrors(page);
  await setPolicy(caper, HOLD_EVERYTHING);
});
test.afterEach(async () => {
  await emptyQueue(caper);
  expect(errors.splice(0)).toEqual([]);
});
test.afterAll(cleanUp);

const stateOf = async (command: { id: string }) => (await readCommand(caper, command)).state;

test("a hold can be judged without scrolling, and each finding leads to its evidence", async () => {
  const project = projectWithHiddenLoss();
  await caper.decide(await hold(caper, "echo 1 > first.txt", { cwd: project.path, session: "build" }), "commit");
  const held = await hold(caper, "make build", { cwd: project.path, task: "Build the project", session: "build" });
  await page.goto(held.url);

  const row = (label: string) => page.locator(`dt:text-is("${label}") + dd`);
  const top = [
    row("Task").getByText("Build the project"),
    row("Command").getByText("make build"),
    row("Findings").getByRole("link", { name: "notes.txt" }),
    row("Not recoverable").getByText("deleted, with no copy"),
    page.getByText(`${held.score} risk score`),
    page.getByText("Rules score alone."),
    button(page, "Commit"),
  ];
  for (const part of top) await expect(part).toBeInViewport({ ratio: 1 });

  await expect(button(page, "Commit")).toBeEnabled();
  await row("Findings").getByRole("link", { name: "notes.txt" }).click();
  await expect(page.locator("#files li").first()).toBeFocused();
  await expect(page.locator("#files li").first()).toContainText("A week of notes");
  await expect(page.locator("#processes li", { hasText: "rm notes.txt" })).toContainText("deleted notes.txt");
  await expect(page.locator("#output .text-ok")).toHaveText("Build done");
  await expect(page.locator("#session")).toContainText("echo 1 > first.txt");

  await page.keyboard.press("s");
  await expect(page.locator("#files tr", { hasText: "workers = 2" })).toContainText("workers = 4");
  await expectAccessible(page);
  await page.keyboard.press("s");
  await expectAccessible(page, { swap: true });

  const report = await (await page.request.get(`${held.url}/download?part=report`)).body();
  const hash = createHash("sha256").update(report).digest("hex");
  await expect(page.getByRole("region", { name: "Decision" })).toContainText(`Report ${hash.slice(0, 8)}`);
});

test("the queue can be worked through by keyboard alone", async () => {
  const { path: cwd } = makeWorkspace();
  const [first, second] = [await hold(caper, "echo 1 > a", { cwd }), await hold(caper, "echo 2 > b", { cwd })];
  await page.goto("/");
  await expect(button(page, "Run a command")).toBeEnabled();
  await expect(queueRow(page, "echo 1")).toContainText(/Waiting \d+s · expires in/);
  await expectAccessible(page);

  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toBeVisible();
  await page.keyboard.press("Escape");
  for (const key of ["j", "j", "k", "Enter"]) await page.keyboard.press(key);
  await expect(page).toHaveURL(first.url);

  await expect(button(page, "Commit")).toBeEnabled();
  await page.keyboard.down("c");
  await expect(page).toHaveURL(second.url);
  await expect(button(page, "Commit")).toBeEnabled();
  // The key is still down, so this is its repeat.
  await page.keyboard.down("c");
  await page.keyboard.up("c");
  await page.keyboard.press("m");
  await page.keyboard.type("correct it first");
  for (const key of ["Enter", "r"]) await page.keyboard.press(key);

  await expect
    .poll(() => readCommand(caper, second))
    .toMatchObject({ state: "rolled_back", comment: "correct it first" });
  expect(await stateOf(first)).toBe("committed");
});

test("keys do nothing until the report has loaded", async () => {
  const { path: cwd } = makeWorkspace();
  const [first, second] = [await hold(caper, "echo 1 > a", { cwd }), await hold(caper, "echo 2 > b", { cwd })];
  await page.goto(first.url);
  await expect(button(page, "Commit")).toBeEnabled();
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(`**/commands/${second.id}?*`, (route) => released.then(() => route.continue()));

  await page.keyboard.press("j");
  await expect(button(page, "Commit")).toBeDisabled();
  await page.keyboard.press("c");
  release();
  await expect(page).toHaveURL(second.url);
  await expect(button(page, "Commit")).toBeEnabled();
  expect([await stateOf(first), await stateOf(second)]).toEqual(["held", "held"]);
});

test("reviewers see who else is looking, and of two who decide at once one wins and the other is told", async () => {
  const project = makeWorkspace();
  const held = await hold(caper, "echo 1 > contested", { cwd: project.path });
  await Promise.all([page.goto("/"), colleague.goto(held.url)]);
  await expect(queueRow(page, "contested")).toContainText("Second reviewer is looking");
  await queueRow(page, "contested").click();
  await expect(colleague.getByText("First reviewer is looking")).toBeVisible();

  // The first reviewer's verdict is on its way when the second one's arrives.
  const overtaken = page.route(
    held.url,
    async (route) => {
      await button(colleague, "Roll back").click();
      await expect.poll(() => stateOf(held)).toBe("rolled_back");
      await route.continue();
    },
    { times: 1 },
  );
  await overtaken;
  await button(page, "Commit").click();
  await expect(page.getByRole("region", { name: "Decision" })).toContainText(
    "Second reviewer already decided to roll back",
  );
  await expect(page.getByText("Rolled back by Second reviewer")).toBeVisible();
  expect(project.exists("contested")).toBe(false);
});

test("a commit that policy gives to two reviewers waits for the second", async () => {
  const project = makeWorkspace();
  await setPolicy(caper, { ...HOLD_EVERYTHING, secondReviewerFrom: 0 }, project.path);
  const held = await hold(caper, "echo 1 > shared", { cwd: project.path });
  await Promise.all([page.goto(held.url), colleague.goto(held.url)]);
  await page.getByLabel("Comment for the agent").fill("Fine by me.");
  await button(page, "Commit").click();
  await expect(colleague.getByText("wrote what the agent has not been given: “Fine by me.”")).toBeVisible();
  await expect(page.getByText("You approved this. It waits for a second reviewer.")).toBeVisible();
  await expect(colleague.getByText("First reviewer approved this.")).toBeVisible();
  expect(project.exists("shared")).toBe(false);
  await button(colleague, "Commit").click();
  await expect(page.getByText("Committed by First reviewer and Second reviewer")).toBeVisible();
  expect(project.read("shared")).toBe("1\n");
  await expect(page.getByText("First reviewer chose Commit, and told the agent: “Fine by me.”")).toBeVisible();
  await expect(page.locator("#history")).toContainText(/First approvalFirst reviewer.*CommitSecond reviewer/);
});

test("typing never becomes shortcuts when someone else decides meanwhile, and the draft survives", async () => {
  const { path: cwd } = makeWorkspace();
  const [first, second] = [await hold(caper, "echo 1 > a", { cwd }), await hold(caper, "echo 2 > b", { cwd })];
  const [start, rest] = ["Please do not delete notes in this pro", "ject, they belong to the docs people"];
  const field = page.getByLabel("Comment for the agent");
  await page.goto(first.url);
  await expect(button(page, "Commit")).toBeEnabled();
  // She has missed the field.
  await page.keyboard.type("can you correct the project");
  await field.click();
  const scrolled = await page.evaluate(() => scrollY);
  await page.keyboard.type(start);
  expect([await stateOf(first), await page.evaluate(() => scrollY)]).toEqual(["held", scrolled]);
  await caper.decide(first, "rollback");
  await expect(page.getByText("reviewer token answered this hold.")).toBeVisible();
  await page.keyboard.type(rest);
  await expect(page.getByText("Your comment has not been sent.")).toBeVisible();
  await page.reload();
  await expect(field).toHaveValue(start + rest);

  // Any field may vanish, as the filter does with a newer report.
  await page.goto(second.url);
  await expect(button(page, "Commit")).toBeEnabled();
  await page.getByLabel("Filter files").click();
  await page.getByLabel("Filter files").evaluate((filter) => filter.remove());
  await page.keyboard.type("cr");
  for (const key of ["Escape", "m"]) await page.keyboard.press(key);
  await expect(field).toBeFocused();
  expect(await stateOf(second)).toBe("held");
  expect((await readCommand(caper, first)).comment).toBeNull();
});

test("when a connection's hold turns into a hold on files, nothing is decided before a fresh look", async () => {
  const [project, server] = [makeWorkspace(), await startHttp()];
  const held = await hold(caper, `curl -s -d x ${server.url}/deploy; echo 1 > made`, { cwd: project.path });
  await page.goto(held.url);
  await page.getByLabel("Comment for the agent").fill("Only this request.");
  await page.getByRole("button", { name: "Allow once" }).click();
  await expect(page.getByText("The question has changed.")).toBeVisible();
  await expectAccessible(page);
  await page.keyboard.press("c");
  await expect(button(page, "Commit")).toBeDisabled();
  expect(await stateOf(held)).toBe("held");

  await page.getByRole("button", { name: "Look at the new question" }).click();
  await button(page, "Roll back").click();
  await expect(page.getByText("Rolled back by First reviewer")).toBeVisible();
  await expect(page.locator("#history")).toContainText(/Allow onceFirst reviewer.*Roll backFirst reviewer/);
  expect(await readCommand(caper, held)).toMatchObject({
    comment: null,
    notes: ["A reviewer allowed a connection, and said about it: Only this request."],
  });
  expect(project.exists("made")).toBe(false);
});

test("two reviewers grant a connection only what both chose, and a denial is shown as a person's", async () => {
  const [{ path: cwd }, server] = [makeWorkspace(), await startHttp()];
  await setPolicy(caper, { secondReviewerFrom: 0 }, cwd);
  const send = () => caper.run(`curl -s -d x ${server.url}/deploy`, { cwd, session: "scopes" });
  const choice = (who: Page, name: string) => who.getByRole("button", { name });
  async function allow(first: string): Promise<void> {
    const held = await send();
    await Promise.all([page.goto(held.url), colleague.goto(held.url)]);
    await choice(page, first).click();
    await expect(colleague.getByText("the narrower of the two applies")).toBeVisible();
    await choice(colleague, "Allow for session").click();
    await expect(page.getByText("Committed automatically")).toBeVisible();
  }

  await allow("Allow once");
  await expect(page.locator("#history")).toContainText("Allow onceSecond reviewer");
  const asksAgain = await send();
  expect(asksAgain.hold).toBe("connection");
  await page.goto(asksAgain.url);
  await page.getByLabel("Comment for the agent").fill("no");
  await choice(page, "Deny and roll back").click();
  await expect(page.getByText("Connection denied and rolled back by First reviewer")).toBeVisible();
  await expect(page.getByText("First reviewer chose Deny, and told the agent: “no”")).toBeVisible();
  expect(server.requests).toHaveLength(1);

  await allow("Allow for session");
  expect((await send()).state).toBe("committed");
  expect(server.requests).toHaveLength(3);
});

test("the filter finds a file that is folded", async () => {
  const held = await hold(caper, "mkdir data && cd data && seq -f 'row-%g.csv' 3000 | xargs touch", {
    cwd: makeWorkspace().path,
  });
  await page.goto(held.url);
  await expect(button(page, "Commit")).toBeEnabled();
  await page.getByLabel("Filter files").fill("ROW-2718.");
  await expect(page.locator("#files li")).toHaveText(["Foldeddata/row-2718.csv"]);
  await page.getByLabel("Filter files").fill("row-9999");
  await expect(page.getByText("No path in the report contains that text.")).toBeVisible();
});

test("a tool's call is reviewed like a command, without the parts that only a run has", async () => {
  const project = makeWorkspace({ untracked: { "notes.txt": "A week of notes\n" } });
  const effect = { kind: "edit" as const, changes: [{ kind: "delete" as const, path: `${project.path}/notes.txt` }] };
  const agent = await caper.client();
  const held = await agent.call({ tool: "Delete", cwd: project.path, effect }, { untilHeld: true });
  await page.goto(held.url);
  await expect(page.locator('dt:text-is("Tool call") + dd')).toContainText("notes.txt");
  await expect(page.locator("#files")).toContainText("A week of notes");
  await expect(page.locator('dt:text-is("Run")')).toHaveCount(0);
  await button(page, "Commit").click();
  await expect(page.getByText("Committed by First reviewer")).toBeVisible();
  expect(project.exists("notes.txt")).toBe(false);
});

test("the terminal's page gives a reviewer a token that decides in their name", async () => {
  await page.goto("/");
  await page.getByRole("link", { name: "Review in a terminal" }).click();
  await button(page, "Create a token").click();
  const token = await page.getByLabel("Your token").innerText();
  const status = await fetch(`${caper.url}/api/v1/status`, { headers: { authorization: `Bearer ${token}` } });
  expect((await status.json()).caller).toEqual({ name: "Terminal (First reviewer)", role: "reviewer" });
  await expectAccessible(page);
});

test("a conflict keeps the reviewer on the command and names the path", async () => {
  const project = makeWorkspace();
  const held = await hold(caper, "echo agent >> README.md", { cwd: project.path });
  await hold(caper, "echo 1 > next", { cwd: project.path });
  project.write({ "README.md": "A person's edit\n" });
  await page.goto(held.url);
  await button(page, "Commit").click();
  await expect(page.getByText("Not committed, because of a conflict")).toBeVisible();
  await expect(page.getByText("Someone else changed or is using these paths").locator("..")).toContainText("README.md");
  await expect(page).toHaveURL(held.url);
  expect(project.read("README.md")).toBe("A person's edit\n");
});

test("a hold says when a file that it read has changed, and lists the functions that it leaves", async () => {
  const project = makeWorkspace();
  const held = await hold(caper, "cp README.md copy; ls() { :; }", { cwd: project.path, session: "reads" });
  await page.goto(held.url);
  await expect(page.locator("#functions")).toContainText("in place of the program");
  project.write({ "README.md": "A person's edit\n" });
  await expect(page.getByText("Files that this command read have changed").locator("..")).toContainText("README.md");
  await expectAccessible(page);
});

test("a running command's output shows live, with secrets masked", async () => {
  const secret = "fixture4secret8value2for6tests";
  const project = makeWorkspace({ untracked: { ".env": `API_KEY=${secret}\n` } });
  const agent = await caper.client();
  const build = "cat .env; for step in $(seq 600); do echo step $step done; sleep 0.5; done";
  const running = await agent.run(build, { cwd: project.path, maxWaitMs: 200 });
  await page.goto(running.url);
  await expect(page.getByText("step 12 done")).toBeVisible();
  await expect(page.locator("main")).toContainText("API_KEY=[masked]");
  await expect(page.locator("main")).not.toContainText(secret);
  await expect(page.getByText("Files are listed when it ends.")).toBeVisible();

  await button(page, "Cancel").click();
  await button(page, "Cancel the command").click();
  expect(await agent.wait(running.id)).toMatchObject({ state: "rolled_back", cause: "cancelled" });
  await expect(page.getByText("Cancelled, and its changes were discarded.").first()).toBeVisible();
});

test("the undo button restores the files, unless one has changed since", async () => {
  const project = makeWorkspace({ files: { a: "a\n", b: "b\n" } });
  const commit = async (command: string) => caper.decide(await hold(caper, command, { cwd: project.path }), "commit");
  const [editedSince, untouched] = [await commit("echo 1 >> a"), await commit("rm b")];
  project.write({ a: "newer\n" });

  for (const { url } of [untouched, editedSince]) {
    await page.goto(url);
    await button(page, "Undo").click();
    await button(page, "Undo the changes").click();
    if (url === untouched.url) await expect(page.getByText("Undone. Its changes")).toBeVisible();
  }
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText(/\ba\b/);
  expect([project.read("a"), project.read("b")]).toEqual(["newer\n", "b\n"]);
});

test("a live connection waits in the same queue, and gets through once when it is allowed", async () => {
  const received: string[] = [];
  const server = createServer((request, response) => response.end(String(received.push(request.url ?? ""))));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onCleanUp(() => server.close());
  const destination = `host.caper.internal:${(server.address() as AddressInfo).port}`;
  await page.goto("/");
  await hold(caper, `curl -s -d x http://${destination}/deploy`, { cwd: makeWorkspace().path });

  await queueRow(page, "Live connection").click();
  const request = page.locator('dt:text-is("Wants to reach") + dd');
  await expect(request).toContainText(`POST http://${destination}/deploy`);
  await expect(request.getByRole("list", { name: "Process chain" })).toContainText("curl");
  await expect(page.getByRole("button", { name: "Allow for session" })).toBeEnabled();
  await expectAccessible(page);
  expect(received).toEqual([]);

  await page.getByRole("button", { name: "Allow once" }).click();
  await expect(page.locator("#network")).toContainText("Irreversible");
  expect(received).toEqual(["/deploy"]);
});

test("markup stays text, and hidden characters are shown, in every field", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  const hostile = `${markup}\u202e\u200b`;
  const shown = `${markup}U+202EU+200B`;
  const command = `echo '${hostile}' | tee '${hostile}'; printf 'safe\\rhidden\\033[2K'`;
  const held = await hold(caper, command, { cwd: makeWorkspace().path, task: hostile, session: hostile });
  await page.goto("/");
  await expect(queueRow(page, markup)).toContainText(shown);
  await page.goto(held.url);
  for (const name of ["Task", "Command", "stdout"])
    await expect(page.getByRole("region", { name })).toContainText(shown);
  for (const part of ["#files li button", "#files table", "#processes"])
    await expect(page.locator(part)).toContainText(shown);
  await expect(page.getByRole("region", { name: "stdout" })).toContainText("safeCRhidden␛[2K");

  await page.getByLabel("Comment for the agent").fill(hostile);
  await button(page, "Roll back").click();
  await expect(page.getByText("told the agent")).toContainText(shown);
  expect(await page.locator("body").innerText()).not.toMatch(/[\u202e\u200b]/);
  await expect(page.locator("img")).toHaveCount(0);
});

test("a report of 50,000 files puts the one loss first, and draws only a page of the rest", async () => {
  const project = projectWithHiddenLoss();
  const held = await hold(caper, "mkdir data && (cd data && seq 50000 | xargs touch) && make build", {
    cwd: project.path,
  });
  await page.goto(held.url);
  await expect(button(page, "Commit")).toBeEnabled();
  await expect(page.getByText(/\+50,00\d created/).first()).toBeVisible();
  await expect(page.locator("#files li").first()).toContainText("notes.txt");
  expect(await page.locator("body *").count()).toBeLessThan(3000);

  await page.keyboard.press("f");
  await page.keyboard.type("app.ini");
  await expect(page.locator("#files li")).toHaveCount(1);
  await expect(page.locator("#files")).toContainText(/counts [\d,]+ files in data without naming them/);
});

test("a long list of files comes a page at a time, and a link reaches a file that is not on it yet", async () => {
  const files = Object.fromEntries(Array.from({ length: 70 }, (_, index) => [`page-${index + 10}.txt`, "old\n"]));
  const command = "sed -i s/old/new/ page-[1-6]?.txt; echo new | tee -a page-7?.txt";
  await page.goto((await hold(caper, command, { cwd: makeWorkspace({ files }).path })).url);
  await expect(button(page, "Commit")).toBeEnabled();
  const rows = page.locator("#files li");
  await expect(rows).toHaveCount(50);
  await expect(rows.filter({ hasText: "page-70.txt" })).toHaveCount(0);

  await page.locator("#processes").getByRole("link", { name: "page-70.txt" }).click();
  await expect(rows.filter({ hasText: "page-70.txt" }).first()).toBeFocused();
  await page.getByRole("button", { name: "Show more (20 files left)" }).click();
  await expect(rows).toHaveCount(70);
});

test("a new hold raises a browser notification, on any page", async () => {
  await page.goto("/team");
  await expect(button(page, "New token")).toBeEnabled();
  const notified = await page.evaluateHandle(() => {
    const bodies: unknown[] = [];
    // A headless browser has nowhere to show one.
    class Recorded {
      static permission = "granted";
      constructor(_: string, options: NotificationOptions) {
        bodies.push(options.body);
      }
    }
    Object.assign(window, { Notification: Recorded });
    return bodies;
  });
  await hold(caper, "echo 1 > noticed", { cwd: makeWorkspace().path });
  await expect.poll(() => notified.jsonValue()).toEqual(["echo 1 > noticed"]);
});

test("a hold that nobody decides is shown as expired", async () => {
  const project = makeWorkspace();
  await setPolicy(caper, { ...HOLD_EVERYTHING, holdExpiryMinutes: 0.02 }, project.path);
  const held = await caper.run("echo 1 > late", { cwd: project.path });
  await page.goto(held.url);
  await expect(page.getByText("Rolled back, because nobody decided in time")).toBeVisible();
  await expect(button(page, "Commit")).toHaveCount(0);
});
