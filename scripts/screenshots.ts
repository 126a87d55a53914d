// Makes the README's screenshots, from commands that really run in a throwaway Caper.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { chromium, expect, type Page } from "@playwright/test";
import type { CommandObject } from "@/lib/domain/command";
import { installRoot } from "@/lib/machine/install-root";
import { openAs } from "@/tests/browser/dashboard";
import { browserOptions } from "@/tests/support/browser";
import { startCaper } from "@/tests/support/caper";
import { cleanUp, onCleanUp } from "@/tests/support/cleanup";
import { writeFiles } from "@/tests/support/workspace";
import { createProject, RELEASE, type Step, workday } from "./screenshots/sample-project";

const ROUNDS = 30;

async function save(page: Page, name: string): Promise<void> {
  await page.evaluate(() => document.fonts.ready);
  const path = join(installRoot(), "docs/images", name);
  await page.screenshot({ path, animations: "disabled" });
  console.log(`Wrote ${path}`);
}

try {
  const caper = await startCaper();
  const cwd = join(caper.userHome, "code/storefront");
  createProject(cwd);

  function run({ command, task, untracked = {} }: Step, session: string): Promise<CommandObject> {
    rmSync(join(cwd, "scratch"), { recursive: true, force: true });
    writeFiles(cwd, untracked);
    return caper.run(command, { cwd, task, session });
  }

  for (let round = 0; round < ROUNDS; round += 1) {
    for (const step of workday(round)) {
      const result = await run(step, `work-${round}`);
      if (result.state === "held") await caper.decide(result, step.answer ?? "rollback");
    }
  }
  const held = await run(RELEASE, "release-2.4.0");
  expect(held.state, `The release scored ${held.score}`).toBe("held");

  const browser = await chromium.launch(browserOptions());
  onCleanUp(() => browser.close());
  const look = { name: "Admin", viewport: { width: 1360, height: 900 }, deviceScaleFactor: 2 };
  const page = await openAs(browser, caper, "admin", look);
  await page.goto(held.url);
  await expect(page.getByRole("button", { name: "Commit" })).toBeEnabled();
  await save(page, "review.png");

  await page.goto("/tuning?hold=55&rollback=75");
  await expect(page.getByRole("slider").first()).toBeVisible();
  await save(page, "tuning.png");
} finally {
  await cleanUp();
}
