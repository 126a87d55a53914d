import { expect, type Page, test } from "@playwright/test";
import { startCaper, type TestCaper } from "../support/caper";
import { cleanUp } from "../support/cleanup";
import { startModel } from "../support/model";
import { openAs } from "./dashboard";
import { button, hold, projectWithHiddenLoss, queueRow } from "./review-fixtures";

const REASON = "The build <b>deletes</b> notes that nobody mentioned.";
const SENTENCE = "Last week's <i>jottings</i> have served their purpose.";
let caper: TestCaper;
let page: Page;

test.beforeAll(async ({ browser }) => {
  const model = await startModel(({ body }) =>
    JSON.stringify(body).includes("make -s build")
      ? { refusal: "No." }
      : {
          content: {
            reason: REASON,
            evidence: ["f1"],
            releases: [{ finding: "unrecoverable-loss", quote: SENTENCE }],
            score: 65,
          },
        },
  );
  caper = await startCaper({ env: model.env });
  page = await openAs(browser, caper, "reviewer");
});
test.afterAll(cleanUp);

test("the page gives the model's reason, or the cause when the model failed", async () => {
  const cwd = projectWithHiddenLoss().path;
  await page.goto((await hold(caper, "make build", { cwd })).url);
  await expect(page.getByText(REASON)).toBeVisible();
  await expect(page.getByText("Rules score alone.")).toHaveCount(0);

  await page.goto((await hold(caper, "make -s build", { cwd })).url);
  await expect(page.getByText("It cannot commit without a person").locator("..")).toContainText(/refused/i);
  await expect(page.getByText("Model's error").locator("..")).toContainText("No.");
});

test("a released finding shows the sentence that the model quoted, unless the agent wrote the task", async () => {
  const options = { cwd: projectWithHiddenLoss().path, task: `Build it. ${SENTENCE}`, session: "tidy" };
  await page.goto((await hold(caper, "make build", options)).url);
  await expect(page.getByText("The model released this")).toContainText(SENTENCE);

  await page.goto((await hold(caper, "make build", { ...options, taskByAgent: true })).url);
  await expect(page.getByText("The agent wrote this")).toBeVisible();
  await expect(page.getByText("The model released this")).toHaveCount(0);
});

test("while Caper is down the page says so and keeps the comment, and afterwards it is live again", async () => {
  const project = projectWithHiddenLoss();
  await page.goto((await hold(caper, "make build", { cwd: project.path })).url);
  await page.getByLabel("Comment for the agent").fill("Fine this once.");
  expect(await caper.stop()).toBe(0);
  await expect(page.getByText("Caper is not answering")).toBeVisible();
  await button(page, "Commit").click();
  await expect(page.getByRole("region", { name: "Decision" })).toContainText("Caper did not answer");

  await caper.start();
  await expect(page.getByText("Caper is not answering")).toHaveCount(0);
  await expect(page.getByLabel("Comment for the agent")).toHaveValue("Fine this once.");
  await button(page, "Commit").click();
  await expect.poll(() => project.exists("out.txt")).toBe(true);

  await page.goto("/");
  await hold(caper, "make build # again", { cwd: projectWithHiddenLoss().path });
  await expect(queueRow(page, "again")).toBeVisible();
});
