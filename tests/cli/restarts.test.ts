import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { isAlive } from "@/lib/machine/processes";
import { type Part, RUNTIMES, startCaper, type TestCaper } from "../support/caper";
import { BORDERLINE, makeProject } from "../support/project";
import { until } from "../support/until";

const PARTS: Part[] = ["app", "database", "worker"];

describe.each(RUNTIMES)("after kill -9, on the %s runtime", (runtime) => {
  let caper: TestCaper;

  beforeAll(async () => {
    caper = await startCaper({ runtime, privateDatabase: true });
  });

  test.each(["app", "database"] as const)(
    "of the %s, a waiting call still gets its command's one result",
    async (part) => {
      const project = makeProject();
      const cli = caper.startCli(["run", "--session", part, "--", "echo run >> runs; sleep 2; echo done"], {
        cwd: project.path,
      });
      const client = await caper.client();
      await until("it runs", async () =>
        (await client.list({ session: part })).commands.some(({ state }) => state !== "queued"),
      );
      await caper.kill(part);
      expect(await cli.done).toMatchObject({ code: 0, stdout: "done\n" });
      expect(project.read("runs")).toBe("run\n");
      expect((await client.list({ session: part })).commands).toHaveLength(1);
    },
  );

  test("of the worker, a running command fails, changes nothing and is not run again", async () => {
    const project = makeProject();
    const cli = caper.startCli(["run", "--session", "lost", "--", "echo run >> runs; sleep 60"], { cwd: project.path });
    const client = await caper.client();
    await until("it runs", async () => (await client.list({ session: "lost", state: "running" })).commands[0]);
    await caper.kill("worker");
    expect((await cli.done).code).toBe(69);
    expect((await caper.run("ls runs", { cwd: project.path, session: "lost" })).exitCode).toBe(2);
  });

  test.each(PARTS)("of the %s as a commit begins, the commit is completed once", async (part) => {
    const project = makeProject();
    const held = await caper.run(`${BORDERLINE}; cd build; seq 300 | xargs touch`, { cwd: project.path });
    await (await caper.client("reviewer")).decide(held.id, { verdict: "commit", reportHash: held.reportHash ?? "" });
    await caper.kill(part);
    expect(await caper.cli(["wait", held.id])).toMatchObject({ code: 0, stdout: "formatted it\n" });
    expect(project.read("build/runs")).toBe("run\n");
    expect(readdirSync(join(project.path, "build"))).toHaveLength(301);
    expect(project.git("status", "--short")).toBe("");
  });

  test("of `caper up` itself, it starts again, and a held command can still be committed", async () => {
    const project = makeProject();
    const held = await caper.run(BORDERLINE, { cwd: project.path });
    const [earlier, token] = [PARTS.map((part) => caper.identity(part)), await caper.token()];
    await caper.stop("SIGKILL");
    await caper.start();
    expect(earlier.filter(isAlive)).toEqual([]);
    expect(await caper.token()).toBe(token);
    expect(await caper.decide(held, "commit")).toMatchObject({ state: "committed", stdout: "formatted it\n" });
    expect(project.read("build/runs")).toBe("run\n");
  });
});
