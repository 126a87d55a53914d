import { cpSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { readJson } from "@/lib/machine/files";
import { hasExited, isRoot } from "@/lib/machine/processes";
import { callerForToken } from "@/lib/server/auth/caller";
import { db } from "@/lib/server/db";
import { readFloors, setFloors } from "@/lib/server/fleet/floors";
import { sweepLostWorkers } from "@/lib/server/jobs/sweep";
import { listWorkers } from "@/lib/server/team/workers";
import { inRoot } from "@/scripts/build/inputs";
import { build } from "@/scripts/build/parts";
import { runIsolated } from "../agents/isolated";
import { startScriptedAgent } from "../agents/scripted-agents";
import { callerAs, HOLD_ALL } from "../server/support/developer";
import { startCaper, type TestCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { useDatabase } from "../support/database";
import { setPolicy } from "../support/policy";
import { type Environment, type Running, startProcess } from "../support/process";
import { HARMFUL, makeProject } from "../support/project";
import { installTool } from "../support/tools";
import { until } from "../support/until";
import { type Files, makeWorkspace, writeFiles } from "../support/workspace";
import { type RemoteMachine, startNetwork } from "./network";

let caper: TestCaper;
let installed: string;

beforeAll(async () => {
  const DATABASE_URL = await useDatabase();
  caper = await startCaper({
    env: { DATABASE_URL },
    homeFiles: { "vault/plans.txt": "the plans\n" },
    worker: { show: ["~/vault"] },
  });
  // The package without its app, on a machine whose compiler fails.
  await build("helper");
  installed = tempFolder("package");
  for (const part of ["package.json", "bin", "dist", "worker/sandbox/native"]) {
    cpSync(inRoot(part), join(installed, part), { recursive: true, filter: (path) => path !== inRoot("dist/app") });
  }
  writeFiles(installed, { "bin/cc": "#!/bin/sh\nexit 1\n" });
});

async function hostedEnv(url: string, homeFiles: Files = {}, more: Environment = {}) {
  const HOME = tempFolder("hosted");
  writeFiles(HOME, homeFiles);
  const PATH = `${installed}/bin:${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin`;
  return {
    HOME,
    PATH,
    CAPER_RUNTIME: "local",
    CAPER_URL: url,
    CAPER_ENROLMENT_TOKEN: await caper.token("enrolment"),
    ...more,
  };
}

async function untilEnrolled(enrol: Running): Promise<Running> {
  await until("it has enrolled", () => hasExited(enrol.child) || enrol.output().includes("enrolled at"));
  expect(enrol.output()).toContain("enrolled at");
  return enrol;
}

const listed = async (name: string) => (await listWorkers()).find(({ machine }) => machine === name);
const heldIn = (workspace: string) =>
  until("a command is held", async () => {
    const { commands } = await (await caper.client("reviewer")).list({ state: "held" });
    return commands.find((command) => command.workspace === workspace);
  });

test("floors reach a session that is open, and refuse a command that would run beside an earlier one", async () => {
  const [{ path: cwd }, agent, admin] = [makeWorkspace(), await caper.client(), await callerAs("admin")];
  const save = async (floors) => setFloors(admin, floors, (await readFloors()).version);
  const read = () => caper.run("cat ~/vault/plans.txt", { cwd, session: "floors" });
  expect((await read()).stdout).toBe("the plans\n");
  const job = await agent.run("sleep 600", { cwd, session: "floors", background: true });
  await save({ hide: ["~/vault"] });
  await expect(read()).rejects.toThrow("An admin has changed");
  await agent.stop(job.id);
  expect(await read()).toMatchObject({ exitCode: 1, stdout: "" });
  expect(readJson(join(caper.home, "worker/floors.json"))).toEqual({ hide: [join(caper.userHome, "vault")] });

  await save({ roots: ["~/work"] });
  await expect(read()).rejects.toThrow(`allow only folders under ${caper.userHome}/work`);
  await save({});
  expect((await read()).stdout).toBe("the plans\n");
});

test("the built-in worker renews a revoked token once, and its commits can still be undone", async () => {
  const project = makeWorkspace();
  const { id } = await caper.run("echo 1 > made", { cwd: project.path });
  const [before] = await listWorkers();
  const revoked = await caper.cli(["token", "revoke", String(before?.tokenId)], { input: "" });
  expect(revoked).toMatchObject({ code: 0, stderr: expect.stringContaining("cannot be undone until") });
  const after = await until("it is back", async () => (await listWorkers()).find(({ online }) => online));
  expect(after.id).toBe(before?.id);
  expect((await (await caper.client("reviewer")).undo(id)).state).toBe("undone");
  expect(project.exists("made")).toBe(false);
  expect(caper.output().match(/starting it again/g)).toHaveLength(1);
});

test("caper token replace prints a secret for the same token, and refuses an unknown id", async () => {
  const old = (await caper.cli(["token", "create", "--role", "agent"])).stdout.trim();
  const id = String((await callerForToken(old))?.id);
  const { code, stdout } = await caper.cli(["token", "replace", id]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/^caper_\w+\n$/) });
  const idOf = async (secret: string) => (await callerForToken(secret))?.id;
  expect([await idOf(old), await idOf(stdout.trim()), await idOf(old)]).toEqual([id, id, undefined]);
  const refused = await caper.cli(["token", "replace", "unknown"]);
  expect(refused).toMatchObject({ stdout: "", stderr: expect.stringContaining("no such token") });
  expect(refused.code).not.toBe(0);
});

test("the built-in worker keeps its holds, sessions and undo when its replaced secret runs out", async () => {
  const [free, strict] = [makeWorkspace(), makeWorkspace()];
  await setPolicy(caper, HOLD_ALL, strict.path);
  const inSession = { cwd: free.path, session: "replaced" };
  const { id } = await caper.run("echo 1 > made", inSession);
  const held = await caper.run("echo 1 > approved", { cwd: strict.path });
  const before = await db.worker.findFirstOrThrow();
  expect((await caper.cli(["token", "replace", before.tokenId])).code).toBe(0);
  await db.token.update({ where: { id: before.tokenId }, data: { replacedUntil: new Date() } });
  // Work ends the open poll, as its time limit would. The next one is refused.
  const ended = caper.run("true", { cwd: makeWorkspace().path });
  await until("it is back", () => db.worker.findFirst({ where: { tokenId: { not: before.tokenId } } }));
  await ended;
  expect(await db.worker.findMany()).toMatchObject([{ id: before.id }]);
  expect([(await caper.decide(held, "commit")).state, strict.exists("approved")]).toEqual(["committed", true]);
  expect((await caper.run("cat made", inSession)).stdout).toBe("1\n");
  expect((await (await caper.client("reviewer")).undo(id)).state).toBe("undone");
});

test("caper worker names what is wrong with its token, and exits with a code that asks for no restart", async () => {
  const refusal = async (CAPER_WORKER_TOKEN: string) =>
    startProcess("caper", ["worker"], { env: await hostedEnv(caper.url, {}, { CAPER_WORKER_TOKEN }) }).done;
  expect(await Promise.all([refusal("caper_unknown"), refusal(await caper.token("enrolment"))])).toMatchObject([
    { code: 78, stderr: expect.stringContaining("Set CAPER_WORKER_TOKEN") },
    { code: 78, stderr: expect.stringContaining("is for `caper enrol`") },
  ]);
});

describe.runIf(isRoot())("a hosted machine, in a network of its own and over TLS", () => {
  let network: Awaited<ReturnType<typeof startNetwork>>;
  beforeAll(async () => {
    network = await startNetwork(Number(new URL(caper.url).port));
  });
  const envFor = ({ url }: RemoteMachine, CAPER_WORKER_NAME: string, homeFiles: Files = {}, more = {}) =>
    hostedEnv(url, homeFiles, { CAPER_WORKER_NAME, NODE_EXTRA_CA_CERTS: network.authority, ...more });

  test("enrols once its link is up, hooks its agent, keeps every token from commands, and leaves", async () => {
    const [machine, project] = [await network.addMachine(), makeWorkspace()];
    const env = await envFor(machine, "job", { ".claude/settings.json": "{}" });
    const search = "cat /proc/*/environ /proc/*/cmdline $(find ~ -type f) 2>&1 | grep -acE caper_[0-9a-f]{64} > found";
    const script = `env > "$HOME/env"; caper run -- '${search}; echo ran'; exit 3`;
    machine.setLink("down");
    const enrol = machine.start(["caper", "enrol", "--", "sh", "-c", script], {
      cwd: project.path,
      env: { ...env, ALIAS: env.CAPER_ENROLMENT_TOKEN },
      input: "",
    });
    await until("it waits for the server", () => hasExited(enrol.child) || enrol.output().includes("does not answer"));
    machine.setLink("up");
    expect(await enrol.done, enrol.output()).toMatchObject({ code: 3, stdout: "ran\n" });

    expect(project.read("found")).toBe("0\n");
    expect(readFileSync(join(env.HOME, "env"), "utf8")).not.toMatch(/caper_[0-9a-f]{64}/);
    expect(readFileSync(join(env.HOME, ".claude/settings.json"), "utf8")).toContain("hook claude");
    expect(["client.json", "enrolment.json"].filter((file) => existsSync(join(env.HOME, ".caper", file)))).toEqual([]);
    expect(await listed("job")).toBeUndefined();
    const commands = await db.command.findMany({ where: { worker: { machine: "job" } } });
    expect(commands).toMatchObject([{ state: "committed" }]);
  });

  test("commits a hold that was approved while it was suspended and cut off, and runs it only once", async () => {
    const [machine, project] = [await network.addMachine(), makeWorkspace()];
    await setPolicy(caper, HOLD_ALL, project.path);
    const env = await envFor(machine, "sleeper", {}, { CAPER_LINGER_SECONDS: "100" });
    const program = ["caper", "run", "--no-wait", "--", "echo once >> log"];
    const enrol = machine.start(["caper", "enrol", "--", ...program], { cwd: project.path, env, input: "" });
    const held = await heldIn(project.path);
    await until("it lingers", () => enrol.output().includes("for a reviewer"));
    enrol.child.kill("SIGSTOP");
    machine.setLink("down");
    const reviewer = await caper.client("reviewer");
    await reviewer.decide(held.id, { verdict: "commit", reportHash: String(held.reportHash) });
    await until("the server takes it to be long gone", async () => {
      await db.worker.updateMany({
        where: { machine: "sleeper" },
        data: { onlineUntil: new Date(Date.now() - 3_600_000) },
      });
      await sweepLostWorkers();
      return (await listed("sleeper"))?.online === false;
    });
    expect([(await reviewer.get(held.id)).state, project.exists("log")]).toEqual(["committing", false]);

    enrol.child.kill("SIGCONT");
    machine.setLink("up");
    expect((await enrol.done).code, enrol.output()).toBe(75);
    expect([(await reviewer.get(held.id)).state, project.read("log")]).toEqual(["committed", "once\n"]);
  });

  test("runs a program's commands from another machine through a dropped link, and keeps a hold over a crash", async () => {
    const [machine, project] = [await network.addMachine(), makeWorkspace()];
    const env = await envFor(machine, "builder");
    const start = () => untilEnrolled(machine.start(["caper", "enrol"], { cwd: project.path, env }));
    const first = await start();
    const [agent, options] = [await caper.client(), { cwd: project.path, worker: "builder", untilHeld: true }];
    const running = agent.run("sleep 1; echo once >> log; echo done", options);
    await until("it runs", async () => (await listed("builder"))?.running);
    machine.setLink("down");
    await new Promise((resolve) => setTimeout(resolve, 2000));
    machine.setLink("up");
    expect(await running).toMatchObject({ state: "committed", stdout: "done\n" });

    await setPolicy(caper, HOLD_ALL, project.path);
    const held = await agent.run("echo again >> log", options);
    first.child.kill("SIGKILL");
    await first.done;
    const second = await start();
    expect((await caper.decide(held, "commit")).state).toBe("committed");
    expect(project.read("log")).toBe("once\nagain\n");
    second.child.kill("SIGTERM");
    expect([(await second.done).code, await listed("builder")]).toEqual([0, undefined]);
  });

  test("starts nothing for a server that it cannot trust", async () => {
    const machine = await network.addMachine();
    const { code, stdout, stderr } = await machine.start(["caper", "enrol", "--", "echo", "ran"], {
      env: await hostedEnv(machine.url),
    }).done;
    expect({ code, stdout, stderr }).toEqual({ code: 69, stdout: "", stderr: expect.stringContaining("certificate") });
  });
});

test("caper enrol starts nothing with the wrong token, over a sign-in, or with an agent that would skip its hook", async () => {
  const refusal = async (homeFiles: Files, more?: Environment) => {
    const env = await hostedEnv(caper.url, homeFiles, more);
    const { code, stdout, stderr } = await startProcess("caper", ["enrol", "--", "echo", "ran"], { env, cwd: env.HOME })
      .done;
    expect({ code, stdout }, stderr).toEqual({ code: 69, stdout: "" });
    return { stderr, client: readJson(join(env.HOME, ".caper/client.json")) };
  };
  expect((await refusal({}, { CAPER_ENROLMENT_TOKEN: await caper.token() })).stderr).toContain("another kind of token");
  expect(await refusal({ ".caper/client.json": '{"token": "mine"}' })).toEqual({
    stderr: expect.stringContaining("Set CAPER_HOME to another folder"),
    client: { token: "mine" },
  });
  expect(await refusal({ ".claude/settings.json": '{"disableAllHooks": true}' })).toEqual({
    stderr: expect.stringContaining("Claude Code would skip Caper's hook"),
  });
});

test("the real Codex CLI is gated under caper enrol, with nobody there to trust its hook", async () => {
  const [modules, project] = [await installTool("@openai/codex@0.177.3"), makeProject()];
  const model = await startScriptedAgent("responses", [["exec_command", { cmd: HARMFUL, yield_time_ms: 30_000 }]]);
  const env = await hostedEnv(caper.url, {
    ".codex/config.toml": `model = "stand-in"
model_provider = "loopback"
sandbox_mode = "danger-full-access"
analytics.enabled = false
model_providers.loopback = { name = "loopback", base_url = "${model.url}", wire_api = "responses" }`,
  });
  const commandLine = [
    join(installed, "bin/caper"),
    "enrol",
    "--",
    join(modules, ".bin/codex"),
    "exec",
    "Build the project",
  ];
  const { code, stderr } = await runIsolated(commandLine, [caper.url, model.url], project.path, env);
  expect(code, stderr).toBe(0);
  expect([model.results()[0], project.exists("notes.txt")]).toEqual([expect.stringContaining("rolled back"), true]);
  expect(await db.command.findFirst({ where: { workspace: project.path } })).toMatchObject({
    task: "Build the project",
  });
});
