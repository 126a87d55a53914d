import { expect, test } from "@playwright/test";
import { RUNTIMES, startCaper } from "../support/caper";
import { cleanUp } from "../support/cleanup";
import { setPolicy } from "../support/policy";
import { makeWorkspace } from "../support/workspace";
import { openAs, watchErrors } from "./dashboard";
import { button, HOLD_EVERYTHING, queueRow } from "./review-fixtures";

test.afterEach(cleanUp);

for (const runtime of RUNTIMES) {
  test(`a reviewer commits one held command and rolls back another, on the ${runtime} runtime`, async ({ browser }) => {
    const caper = await startCaper({ runtime });
    await setPolicy(caper, HOLD_EVERYTHING);
    const project = makeWorkspace({ untracked: { "old.txt": "old\n", "notes.txt": "notes\n" } });
    const page = await openAs(browser, caper, "reviewer");
    const errors = watchErrors(page);

    const tidy = caper.cli(["run", "--", "rm old.txt && echo tidied"], { cwd: project.path });
    await expect(queueRow(page, "rm old.txt")).toBeVisible();
    const wipe = caper.cli(["run", "--", "rm notes.txt && echo wiped"], { cwd: project.path });
    await expect(queueRow(page, "rm notes.txt")).toBeVisible();

    await queueRow(page, "rm old.txt").click();
    await expect(button(page, "Commit")).toBeEnabled();
    expect([project.read("old.txt"), project.read("notes.txt")]).toEqual(["old\n", "notes\n"]);
    await button(page, "Commit").click();
    expect(await tidy).toMatchObject({ code: 0, stdout: "tidied\n" });
    expect(project.exists("old.txt")).toBe(false);

    await expect(page.getByRole("region", { name: "Command" })).toContainText("rm notes.txt");
    await page.getByLabel("Comment for the agent").fill("Keep the notes.");
    await button(page, "Roll back").click();
    expect(await wipe).toMatchObject({ code: 77, stdout: "", stderr: expect.stringContaining("Keep the notes.") });
    expect(project.read("notes.txt")).toBe("notes\n");
    await expect(page.getByText("Rolled back by reviewer")).toBeVisible();
    expect(errors).toEqual([]);
  });
}
