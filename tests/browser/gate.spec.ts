import { expect, test } from "@playwright/test";
import { makeRemote, serveOverHttp } from "../gate/support/git-server";
import { RUNTIMES, startCaper } from "../support/caper";
import { cleanUp } from "../support/cleanup";
import { makeWorkspace } from "../support/workspace";
import { expectAccessible, signIn } from "./dashboard";

test.afterEach(cleanUp);

for (const runtime of RUNTIMES) {
  test(`git push is held, an admin allows it for the project, and it arrives exactly once (${runtime})`, async ({
    page,
  }) => {
    test.setTimeout(900_000);
    const caper = await startCaper({ runtime });
    const remote = makeRemote();
    const server = await serveOverHttp(remote);
    const cwd = makeWorkspace().path;
    const push = caper.startCli(["run", "--", `git push ${server.url}/ main:feature`], { cwd });

    await signIn(page, caper);
    const queued = page.getByRole("link", { name: /git push/ });
    await expect(page.getByText("Live connection").first()).toBeVisible();
    await queued.click();
    await expect(page.getByText(`${server.url}/info/refs?service=git-receive-pack`).first()).toBeVisible();
    expect(server.connections()).toBe(0);

    await expect(page.getByText("Pushes feature").first()).toBeVisible();
    await expect(page.getByRole("button", { name: "Allow once" })).toContainText("Writing, until this command ends");
    await expect(page.getByRole("button", { name: "Allow for session" })).toContainText("Writing, for 24 hours");
    if (runtime === "local") await expectAccessible(page);

    await page.getByRole("button", { name: "Always allow for this project" }).click();
    expect(await push.done).toMatchObject({ code: 0, stderr: expect.stringContaining("main -> feature") });
    expect(remote.pushes()).toEqual(["refs/heads/feature"]);
    expect(server.requests.filter(({ method }) => method === "POST")).toHaveLength(1);
    const again = await caper.run(`git push ${server.url}/ main:another`, { cwd, session: "tomorrow" });
    expect(again).toMatchObject({ state: "committed", exitCode: 0 });
  });
}
