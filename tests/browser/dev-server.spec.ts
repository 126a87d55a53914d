import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "@playwright/test";
import { freePort } from "@/lib/machine/ports";
import { RUNTIMES, startCaper } from "../support/caper";
import { cleanUp } from "../support/cleanup";
import { until } from "../support/until";
import { makeWorkspace } from "../support/workspace";
import { signIn } from "./dashboard";

test.afterEach(cleanUp);

const heading = (text: string): string => `document.querySelector("h1").textContent = "${text}";\n`;
const ECHO_COOKIES = `export default { plugins: [{ name: "echo", configureServer({ middlewares }) {
  middlewares.use("/cookies", (request, response) => response.end("Got " + request.headers.cookie));
} }] };\n`;

for (const runtime of RUNTIMES) {
  test(`a job's Vite opens in the browser, follows edits and commits, and never gets Caper's cookie (${runtime})`, async ({
    page,
  }) => {
    test.setTimeout(900_000);
    const caper = await startCaper({ runtime });
    page.setDefaultTimeout(20_000);
    const files = {
      "index.html": '<!doctype html><title>App</title><h1></h1><script type="module" src="/src/main.js"></script>\n',
      "src/main.js": heading("First"),
      "vite.config.mjs": ECHO_COOKIES,
      "package.json": "{}\n",
      ".gitignore": "node_modules\n",
    };
    const cwd = makeWorkspace({ files }).path;
    const client = await caper.client();
    const vite = resolve("node_modules/vite/bin/vite.js");
    const job = await client.run(`NO_COLOR=1 node ${vite} --port ${await freePort()}`, { cwd, background: true });
    await signIn(page, caper);
    const printed = await until("Vite prints its URL", async () =>
      /http:\/\/localhost:\d+\//.exec((await client.get(job.id)).stdout ?? ""),
    );

    // The same host as Caper's, to which the browser sends the same cookies.
    const url = printed[0].replace("localhost", "127.0.0.1");
    await expect(async () => void (await page.goto(printed[0]))).toPass({ timeout: 20_000 });
    await expect(page.getByRole("heading")).toHaveText("First");
    writeFileSync(`${cwd}/src/main.js`, heading("Edited"));
    await expect(page.getByRole("heading")).toHaveText("Edited");
    await caper.run("sed -i s/Edited/Committed/ src/main.js", { cwd });
    await expect(page.getByRole("heading")).toHaveText("Committed");

    await page.context().addCookies([{ name: "theirs", value: "1", url }]);
    expect((await page.context().cookies(url)).map(({ name }) => name)).toContain("caper.session_token");
    await page.goto(`${url}cookies`);
    await expect(page.locator("body")).toHaveText("Got theirs=1");
    expect(await client.stop(job.id)).toMatchObject({ state: "committed" });
  });
}
