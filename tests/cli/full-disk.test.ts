import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAlive, isRoot } from "@/lib/machine/processes";
import { inRoot } from "@/scripts/build/inputs";
import { prepareCaper, startCaper, type TestCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { provideHelper } from "../support/helper";
import { type Result, startProcess } from "../support/process";
import { BORDERLINE, makeProject, SAFE } from "../support/project";
import { query } from "../support/sql";
import { until } from "../support/until";
import { appendUntilFull, mountSmallDisk, type SmallDisk } from "./small-disk";

async function startOnSmallDisk(privateDatabase: boolean): Promise<{ caper: TestCaper; disk: SmallDisk }> {
  // At this level the app has something to log for as long as its database is away.
  const caper = await prepareCaper({ privateDatabase, env: { CAPER_LOG_LEVEL: "debug" } });
  const disk = mountSmallDisk(caper.home, "160m");
  await provideHelper(caper.home, "local");
  await caper.start();
  return { caper, disk };
}

function namesDisk({ home }: TestCaper): unknown {
  return expect.stringContaining(`The disk at ${home}, which holds CAPER_HOME (${home}), is `);
}

async function health(caper: TestCaper, scope = ""): Promise<Record<string, unknown>> {
  const response = await fetch(`${caper.url}/api/health${scope}`);
  return { ...(await response.json()), status: response.status };
}

function untilHealthy(caper: TestCaper): Promise<true> {
  const isWell = async (): Promise<boolean> => (await health(caper)).status === 200;
  return until("Caper is healthy", () => isWell().catch(() => false));
}

function childrenOfUp(caper: TestCaper): string[] {
  const up = /PPid:\s+(\d+)/.exec(readFileSync(`/proc/${caper.pid("app")}/status`, "utf8"))?.[1];
  return readFileSync(`/proc/${up}/task/${up}/children`, "utf8").trim().split(" ").sort();
}

describe.runIf(isRoot())("with CAPER_HOME's disk full", () => {
  test("the app names the disk, outlives its log, and works again when space returns", async () => {
    const { caper, disk } = await startOnSmallDisk(false);
    const [project, app, log] = [makeProject(), caper.identity("app"), join(caper.home, "app.log")];
    const loseConnections = (): Promise<unknown> =>
      query(
        caper.databaseUrl,
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()",
      );
    const long = await (await caper.client()).run("sleep 600", { cwd: makeProject().path, maxWaitMs: 2000 });
    disk.fill();
    appendUntilFull(log);
    // The app logs each one.
    await loseConnections();

    expect(await health(caper)).toMatchObject({ status: 503, code: "disk-full", detail: namesDisk(caper) });
    await until("the app has a connection again", async () => (await health(caper, "?scope=app")).status === 200);
    expect((await health(caper, "?scope=app")).warning).toEqual(namesDisk(caper));
    // The worker's reserve lets one more command run, so that an `rm` can.
    project.write({ junk: "junk\n" });
    const removed = await caper.cli(["run", "--task", "Delete the file junk.", "--", "rm junk"], { cwd: project.path });
    expect([removed.code, project.exists("junk")]).toEqual([0, false]);
    disk.fill();
    expect(await caper.cli(["run", "--", SAFE], { cwd: project.path })).toMatchObject({
      code: 69,
      stdout: "",
      stderr: namesDisk(caper),
    });
    expect(project.exists("build")).toBe(false);
    expect(await caper.cli(["wait", long.id, "--max-wait", "0.2"])).toMatchObject({
      code: 75,
      stderr: namesDisk(caper),
    });

    disk.free();
    await untilHealthy(caper);
    expect(await caper.cli(["run", "--", SAFE], { cwd: project.path })).toMatchObject({
      code: 0,
      stdout: "built it\n",
    });
    expect((await caper.cli(["cancel", long.id])).code).toBe(0);
    expect([caper.identity("app"), project.read("build/runs")]).toEqual([app, "run\n"]);
    await loseConnections();
    await until("the log admits its gap", () => /"lost":[1-9]/.test(readFileSync(log, "utf8")));
    await caper.stop();
  });

  test("the private database dies of it and comes back, once, with a held command intact", async () => {
    const { caper, disk } = await startOnSmallDisk(true);
    const project = makeProject();
    const held = await caper.run(BORDERLINE, { cwd: project.path });
    const [database, app] = [caper.identity("database"), caper.identity("app")];
    disk.fill();
    // As a busy day would, this uses up the write-ahead log that it has room for.
    const write = "SELECT pg_logical_emit_message(true, 'test', repeat('x', 1000000)) FROM generate_series(1, 64)";
    await expect(query(caper.databaseUrl, write)).rejects.toThrow(/No space left|terminated|ECONNRESET/);
    await until("the database is dead", () => !isAlive(database));
    disk.fill();
    await until("caper up names the disk", () => caper.output().includes(`The disk at ${caper.home},`));

    for (const scope of ["", "?scope=app"]) {
      expect(await health(caper, scope)).toMatchObject({ status: 503, detail: namesDisk(caper) });
    }
    const refused = await caper.cli(["run", "--", SAFE], { cwd: project.path });
    expect(refused).toMatchObject({ code: 69, stderr: namesDisk(caper) });
    expect(refused.stderr).toContain("queued nothing");
    expect(await caper.cli(["cancel", held.id])).toMatchObject({ code: 69, stderr: namesDisk(caper) });

    // A part that ends now cannot be recorded, and must still be started only once.
    process.kill(caper.pid("app"), "SIGKILL");
    await until("the app is dead", () => !isAlive(app));
    await until("another app answers", () => health(caper).catch(() => undefined));

    disk.free();
    await untilHealthy(caper);
    const parts = ["app", "database", "worker"] as const;
    await until("every part is on record", () => parts.every((part) => isAlive(caper.identity(part))));
    expect(childrenOfUp(caper)).toEqual(parts.map((part) => String(caper.pid(part))).sort());
    expect(caper.output().match(/the app ended/g)).toHaveLength(1);
    expect(await caper.decide(held, "commit")).toMatchObject({ state: "committed", stdout: "formatted it\n" });
    expect(project.read("build/runs")).toBe("run\n");
    expect(readdirSync(caper.home).filter((name) => name.endsWith(".tmp"))).toEqual([]);

    await caper.stop();
    disk.fill();
    expect(await caper.cli(["up"])).toMatchObject({ code: 69, stderr: namesDisk(caper) });
  });
});

describe.runIf(isRoot())("with the disk of its own output full", () => {
  function redirected(caper: TestCaper, redirection: string, args: string[], cwd?: string): Promise<Result> {
    const cli = [process.execPath, inRoot("dist/caper.cjs"), ...args];
    const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "ls" } });
    return startProcess("sh", ["-c", `exec "$@" ${redirection}`, "sh", ...cli], { cwd, env: caper.env, input }).done;
  }

  test("`caper run` does not pass cut output for a result, and a hook blocks", async () => {
    const [caper, project, folder] = [await startCaper(), makeProject(), tempFolder()];
    mountSmallDisk(folder, "16k");
    const cut = await redirected(caper, `> ${folder}/out`, ["run", "--", `${SAFE}; seq 10000`], project.path);
    expect(cut).toMatchObject({ code: 69, stderr: expect.stringMatching(/no space left.*do not run it again/) });
    expect(project.read("build/runs")).toBe("run\n");
    expect(await redirected(caper, `2> ${folder}/err`, ["run", "--", SAFE], project.path)).toMatchObject({
      code: 0,
      stdout: "built it\n",
    });
    expect((await redirected(caper, `> ${folder}/answer`, ["hook", "claude"], project.path)).code).toBe(2);
    await caper.stop();
  });

  test("`caper up` runs commands all the same", async () => {
    const [caper, project, folder] = [await prepareCaper(), makeProject(), tempFolder()];
    mountSmallDisk(folder, "16k").fill();
    await provideHelper(caper.home, "local");
    void redirected(caper, `> ${folder}/log 2>&1`, ["up"]);
    await untilHealthy(caper);
    expect(await caper.cli(["run", "--", SAFE], { cwd: project.path })).toMatchObject({
      code: 0,
      stdout: "built it\n",
    });
  });
});
