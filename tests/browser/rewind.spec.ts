import { expect, test } from "@playwright/test";
import { startCaper } from "../support/caper";
import { cleanUp } from "../support/cleanup";
import { makeWorkspace } from "../support/workspace";
import { agentIn, write } from "../tools/agent";
import { expectAccessible, signIn, watchErrors } from "./dashboard";

test.afterEach(cleanUp);

test("a session's page rewinds to before a prompt, through a preview, and the rewind can be undone", async ({
  page,
}) => {
  const caper = await startCaper();
  const workspace = makeWorkspace();
  const agent = await agentIn(caper, workspace, "Add a licence");
  const first = await agent.edit([write("LICENSE", "All rights reserved.\n")]);
  const before = agent.tree();
  agent.prompt("Write the manual");
  await agent.edit([write("README.md", "# Fixture\n\nSee the manual.\n")]);
  await agent.run("mkdir docs && echo '# Manual' > docs/index.md");
  await agent.call("mcp__wiki__publish", { kind: "mcp", server: "wiki", name: "publish", input: '{"page":"Manual"}' });
  const after = agent.tree();

  const errors = watchErrors(page);
  await signIn(page, caper);
  await page.goto(`${caper.url}/commands/${first.id}`);
  await page.locator('a[href^="/sessions/"]').first().click();
  const second = page.getByRole("listitem").filter({ hasText: "Task Write the manual" });
  await expect(second).toBeVisible();
  await expectAccessible(page);
  await second.getByRole("button", { name: "Rewind to here" }).click();
  await expect(page.getByText("on its MCP server cannot be taken back")).toBeVisible();
  expect(agent.tree()).toEqual(after);

  const preview = page.url();
  await page.getByRole("button", { name: /^Commit/ }).click();
  await expect.poll(agent.tree).toEqual(before);
  await page.goto(preview);
  await page.getByRole("button", { name: "Undo" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Undo" }).click();
  await expect.poll(agent.tree).toEqual(after);
  expect(errors).toEqual([]);
});
