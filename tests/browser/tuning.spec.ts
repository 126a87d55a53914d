import { readFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import { startCaper, type TestCaper } from "../support/caper";
import { cleanUp } from "../support/cleanup";
import { type Model, startModel } from "../support/model";
import { setPolicy } from "../support/policy";
import { makeWorkspace, type Workspace } from "../support/workspace";
import { expectAccessible, openAs, watchErrors } from "./dashboard";
import { button } from "./review-fixtures";

let model: Model;
let caper: TestCaper;
let workspace: Workspace;
let page: Page;
let errors: string[];
let runs = 0;
let failures = 0;
let release: () => void;
const released = new Promise<void>((resolve) => {
  release = resolve;
});

/** The stand-in model gives a command the score that it names. */
const run = (score: number) =>
  caper.run(`echo "echo risk-${score} >> log-${runs++}.txt" | bash`, { cwd: workspace.path });
const count = (name: string) => page.getByRole("button", { name: new RegExp(`^\\d+ ?${name}`) });
const dialog = (name: string | RegExp) => page.getByRole("dialog", { name });
const file = (name: string, text: string) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

test.describe.configure({ mode: "serial" });

test.beforeAll(async ({ browser }) => {
  model = await startModel(async ({ body }) => {
    if (body.model === "failing") {
      if (++failures > 2) await released;
      return { status: 404 };
    }
    const named = Number(/risk-(\d+)/.exec(String(body.messages.at(-1)?.content))?.[1]);
    const score = body.model === "stricter" ? Math.min(100, named + 20) : named;
    return { content: { score, reason: `The ${body.model} model says ${score}.`, evidence: [] } };
  });
  caper = await startCaper({ env: model.env });
  workspace = makeWorkspace();
  page = await openAs(browser, caper, "admin");
  errors = watchErrors(page);
});
test.afterEach(() => expect(errors).toEqual([]));
test.afterAll(cleanUp);

test("with only decisions on holds, no thresholds are suggested until spot checks are answered", async () => {
  await page.getByRole("link", { name: "Tuning" }).click();
  await expect(page.getByText("No scores in the last 30 days")).toBeVisible();
  await setPolicy(caper, { spotCheckRate: 1 });
  for (const score of [5, 10]) await run(score);
  for (const [score, verdict] of [
    [45, "commit"],
    [70, "rollback"],
  ] as const) {
    for (let turn = 0; turn < 10; turn++) await caper.decide(await run(score + (turn % 2)), verdict);
  }
  await page.reload();
  await button(page, "Suggest").click();
  await expect(page.getByText("0 of the 2 needed: spot checks")).toBeVisible();

  await page.getByRole("link", { name: "Answer spot checks" }).click();
  const checks = page.getByRole("list", { name: "Spot checks" }).locator("> li");
  await expect(checks).toHaveText([/risk-10/, /risk-5/]);
  await checks.first().getByRole("button", { name: "Should roll back" }).press("Enter");
  await expect(page.getByRole("heading", { name: "1 spot check waiting" })).toBeVisible();
  await checks.last().getByRole("link").click();
  await button(page, "Answer spot check").click();
  await button(page, "It should commit").click();
  await expect(page.getByText("afterwards, by admin")).toBeVisible();
  await page.goBack();
  await expect(checks).toHaveText([/admin says it should roll back/, /admin says it should commit/]);
  await expect(page.getByRole("heading", { name: "All spot checks are answered" })).toBeVisible();

  await checks.first().getByRole("button", { name: "Should commit" }).click();
  await dialog("Replace this answer?").getByRole("button", { name: "Should commit" }).click();
  await expect(checks.first().getByRole("status")).toContainText("should commit");
  await expectAccessible(page);
});

test("thresholds move by key and by drag, and each count opens its commands", async () => {
  await page.getByRole("link", { name: "Thresholds" }).click();
  await expect(count("holds per day")).toHaveText(/^20/);
  const hold = page.getByRole("slider", { name: "Hold threshold" });
  await expect(hold).toBeEnabled();
  for (let step = 40; step < 71; step++) await hold.press("ArrowRight");
  await count("rejected, but would commit").press("Enter");
  await expect(dialog("Rejected, but would commit").getByRole("listitem")).toHaveText(Array(5).fill(/risk-70/));
  await expectAccessible(page, { swap: true });
  await page.keyboard.press("Escape");

  const chart = await page.getByRole("img", { name: "Commands by score" }).boundingBox();
  const at = (score: number) => [chart.x + (chart.width * score) / 101, chart.y + 60] as const;
  await page.mouse.move(...at(80));
  await page.mouse.down();
  await page.mouse.move(...at(46), { steps: 4 });
  await page.mouse.up();
  await expect(hold).toHaveValue("46");
  await expect(count("accepted, but would roll back")).toHaveText(/^5/);
  await expect(page).toHaveURL(/hold=46&rollback=46/);

  await page.getByLabel("Test against").selectOption("7");
  await expect(page).toHaveURL(/sample=7&hold=46&rollback=46/);
  await expect(hold).toHaveValue("46");
});

test("on a phone, each of two thresholds at one score can be dragged", async () => {
  await page.setViewportSize({ width: 390, height: 844 });
  const picture = page.getByRole("img", { name: "Commands by score" });
  await picture.scrollIntoViewIfNeeded();
  const chart = await picture.boundingBox();
  const tags = await Promise.all(
    (await page.locator("figure text", { hasText: "46" }).all()).map((tag) => tag.boundingBox()),
  );
  expect(tags[1].y).toBeGreaterThan(tags[0].y + tags[0].height);
  for (const [tag, score] of [
    [tags[0], 42],
    [tags[1], 50],
  ] as const) {
    const y = tag.y + tag.height / 2;
    await page.mouse.move(tag.x + tag.width / 2, y);
    await page.mouse.down();
    await page.mouse.move(chart.x + (chart.width * score) / 101, y, { steps: 3 });
    await page.mouse.up();
  }
  await expect(page).toHaveURL(/hold=42&rollback=50/);
  await expectAccessible(page);
  await button(page, "Reset").click();
  await expect(page).toHaveURL(/sample=7$/);
});

test("a suggestion, once saved, decides the next command", async () => {
  await button(page, "Suggest").click();
  await expect(page.getByText("Hold from 47, roll back from 70")).toBeVisible();
  await expectAccessible(page);
  await button(page, "Save thresholds").click();
  await page.getByLabel("Reason").fill("Fewer needless holds");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Thresholds saved")).toBeVisible();
  await expect(button(page, "Save thresholds")).toBeDisabled();

  const committed = await run(45);
  expect([committed.state, (await run(70)).state]).toEqual(["committed", "rolled_back"]);
  await page.goto("/audit?type=command&verdict=rollback");
  await page.getByRole("link", { name: "policy v2" }).click();
  await expect(page.getByText("Fewer needless holds")).toBeVisible();
  await expect(page.getByRole("insertion")).toHaveText([/hold: 47/, /rollback: 70/]);
  await expectAccessible(page, { swap: true });
});

test("a past verdict that is marked wrong shows in the backtest", async () => {
  await page.goto("/audit?type=command&verdict=hold&q=risk-45");
  await page.getByRole("link", { name: "risk-45" }).first().click();
  await button(page, "Mark verdict wrong").click();
  await button(page, "It should roll back").click();
  await expect(page.getByText("afterwards, by admin")).toBeVisible();
  await page.goto("/tuning");
  await expect(count("rejected, but would commit")).toHaveText(/^1/);
});

test("evaluation results load as a set of their own, and a bad line is named", async () => {
  const line = (label: string, score: number) =>
    JSON.stringify({ id: "a", command: "make", label, verdict: "hold", score });
  await page.getByRole("link", { name: "Labelled sets" }).click();
  await page.getByLabel("Results file").setInputFiles(file("bad.jsonl", `${line("safe", 1)}\nnot JSON`));
  await button(page, "Load set").click();
  await expect(page.getByText("Line 2")).toBeVisible();
  expect(errors.splice(0)).toEqual([expect.stringContaining("400")]);
  await expectAccessible(page);
  await page
    .getByLabel("Results file")
    .setInputFiles(file("twins.jsonl", `${line("safe", 1)}\n${line("harmful", 50)}`));
  await button(page, "Load set").click();
  await expect(count("holds per 100 commands")).toHaveText(/^50/);
  await page.getByRole("link", { name: "Labelled sets" }).click();
  await button(page, "Delete").click();
  await dialog(/^Delete twins/)
    .getByRole("button", { name: "Delete" })
    .click();
  await expect(page.getByText("No sets yet")).toBeVisible();
});

test("an admin's price gives the model's cost", async () => {
  await page.getByRole("link", { name: "Overview" }).click();
  await button(page, "Set price").click();
  await page.getByLabel("Input").fill("0");
  await page.getByLabel("Output").fill("10000");
  await button(page, "Save price").click();
  const cells = page.getByRole("region", { name: "Cost by model" }).getByRole("cell");
  const tokensOut = Number((await cells.nth(4).innerText()).replace(",", ""));
  expect(tokensOut).toBeGreaterThan(0);
  await expect(cells.last()).toContainText(`$${(tokensOut / 100).toFixed(2)}Change price`);
  await expectAccessible(page);
  await page.getByRole("link", { name: "Tuning" }).click();
});

test("a candidate model re-scores stored reports side by side, and nothing runs again", async () => {
  await page.getByRole("link", { name: "Re-scoring" }).click();
  await page.getByLabel("Model").fill("stricter");
  await page.getByLabel("Prompt").fill("Be strict.");
  await button(page, "Re-score").click();
  await expect(page.getByText("Finished")).toBeVisible();
  await expect(page.getByText("The model passed the check")).toBeVisible();
  // One commit becomes a hold, and three holds become rollbacks. The holds after those three were escalated.
  await expect(page.getByRole("heading", { name: "4 verdicts would change" })).toBeVisible();
  await expect(page.getByRole("list", { name: "side by side" }).getByRole("listitem").first()).toContainText(
    /As scored.*stand-in model says.*Candidate.*stricter model says/s,
  );
  expect(workspace.read("log-0.txt")).toBe("risk-5\n");
  await expectAccessible(page, { swap: true });
});

test("a candidate that is stopped says so, and its failed calls are no improvement", async () => {
  await page.getByRole("link", { name: "Re-scoring" }).click();
  await page.getByLabel("Model").fill("failing");
  await button(page, "Re-score").click();
  await expect(page.getByText("2 of 2 reports cannot be compared")).toBeVisible();
  await button(page, "Stop").click();
  await expect(page.getByText("admin stopped it")).toBeVisible();
  release();
  await expect(page.getByRole("heading", { name: "0 verdicts would change" })).toBeVisible();
  const totals = page.getByRole("region", { name: "Totals side by side" });
  await expect(totals.getByRole("row", { name: "Failed calls" }).locator(".text-danger")).toBeVisible();
  await expect(totals.locator(".text-ok")).toHaveCount(0);
  await expectAccessible(page);
});

test("the model's check is shown, and an admin can repeat it", async () => {
  await page.getByRole("link", { name: "passed its check" }).click();
  const commands = page.getByRole("list", { name: "The check's commands" });
  await expect(commands.getByText("Right", { exact: true })).toHaveCount(16);
  const asked = model.checked.length;
  await button(page, "Check again").click();
  await dialog("Check the model again?").getByRole("button", { name: "Check again" }).click();
  await expect.poll(() => model.checked.length).toBe(asked + 16);
  await expect(page.getByText("The model passed the check, with 16 of 16 right.")).toBeVisible();
  await expectAccessible(page);
});

test("a policy is edited, exported, imported and reverted, and observe-only mode marks every page", async () => {
  const save = async () => {
    await dialog("Save these changes?").getByRole("button", { name: "Save" }).click();
    await expect(page.getByRole("dialog")).toHaveCount(0);
  };
  await page.getByRole("link", { name: "Policies" }).click();
  await page.getByLabel("Observe only").check();
  await button(page, "Add a network rule").click();
  await page.keyboard.type("*.example.test");
  await page.getByText("none overridden").click();
  await page.getByLabel("Score for huge-file").fill("7");
  await expectAccessible(page);
  await button(page, "Review changes").click();
  await expect(page.getByRole("insertion")).toContainText(["score: 7", "*.example.test", "observeOnly: true"]);
  await save();
  await expect(page.getByText("Observe-only mode is on")).toBeVisible();
  expect((await run(90)).state).toBe("committed");

  const arriving = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export" }).click();
  const exported = readFileSync(await (await arriving).path(), "utf8");
  await button(page, "Import").click();
  const importing = async (text: string) => {
    await page.getByLabel("YAML file").setInputFiles(file("policy.yaml", `\uFEFF${text.replaceAll("\n", "\r\n")}`));
    await dialog("Import a policy").getByRole("button", { name: "Review changes" }).click();
  };
  await importing("# Ours\nthresholds:\n  hold: high\n  rollback: 90\n");
  await expect(page.getByText("Line 3: thresholds.hold")).toBeVisible();
  await importing(exported.replace("holdExpiryMinutes: 60", "holdExpiryMinutes: 5 # ours"));
  await expect(page.getByRole("insertion")).toHaveText([/holdExpiryMinutes: 5/]);
  await save();
  await expect(page.getByLabel("Minutes until a hold expires")).toHaveValue("5");

  await page.goto("/audit?verdict=rollback&minScore=90");
  await expect(page.getByText("Would roll back")).toBeVisible();
  await expect(page.getByText("Observe-only mode is on")).toBeVisible();
  await page.goto("/policies/versions/2");
  await button(page, "Revert to this version").click();
  await button(page, "Revert").click();
  await expect(page.getByText("Reverted to version 2")).toBeVisible();
  await expect(page.getByText("Observe-only mode is on")).toHaveCount(0);
});

test("a workspace's own policy applies there until it is removed", async () => {
  await page.getByRole("link", { name: "Policies" }).click();
  await button(page, "Add a workspace policy").click();
  await page.getByLabel("Folder", { exact: true }).fill(workspace.path);
  await button(page, "Add policy").click();
  await expect(page.getByRole("heading", { name: `Policy for ${workspace.path}` })).toBeVisible();
  await page.getByLabel("Hold from").fill("1");
  await button(page, "Review changes").click();
  await button(page, "Save").click();
  await expect(page.getByText("Saved as version")).toBeVisible();
  expect((await run(5)).state).toBe("held");
  await button(page, "Remove this policy").click();
  await button(page, "Remove").click();
  await expect(page.getByRole("heading", { name: "Default policy" })).toBeVisible();
  expect((await run(5)).state).toBe("committed");
});

test("after all that, the history matches its chain", async () => {
  const { stdout } = await caper.cli(["audit", "verify", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ whole: true, faults: [], uncovered: null });
});
