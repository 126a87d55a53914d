import { beforeAll, expect, test } from "vitest";
import { startCaper, type TestCaper } from "../support/caper";
import { BORDERLINE, makeProject, SAFE } from "../support/project";
import { until } from "../support/until";

const LONG = "echo early | tee made; sleep 600";

let caper: TestCaper;

beforeAll(async () => {
  caper = await startCaper();
});

test("a long command says that it runs and how to cancel it, and its output stays withheld", async () => {
  const project = makeProject();
  const cli = caper.startCli(["run", "--", LONG], { cwd: project.path });
  const [, id = ""] = await until("it says so", () => /caper cancel (\w+)/.exec(cli.output()));
  expect(cli.output()).toMatch(new RegExp(`^caper: ${id} is still running.*\`caper wait ${id}\``));
  expect(await caper.cli(["cancel", id])).toMatchObject({ code: 0, stderr: expect.stringContaining("rolled back") });
  expect((await (await caper.client()).get(id)).state).toBe("rolled_back");
  expect(await cli.done).toMatchObject({ code: 77, stdout: "", stderr: expect.stringContaining("Cancelled") });
  expect(project.exists("made")).toBe(false);
});

test("--max-wait gives the same advice, and a command that is queued behind can be cancelled too", async () => {
  const { path } = makeProject();
  const leave = async (state: string): Promise<string> => {
    const { code, stdout, stderr } = await caper.cli(["run", "--session", "line", "--max-wait", "2", "--", LONG], {
      cwd: path,
    });
    expect({ code, stdout }).toEqual({ code: 75, stdout: "" });
    expect(stderr).toMatch(new RegExp(`^caper: (\\w+) is still ${state}.*caper wait \\1.*caper cancel \\1.*\n$`));
    return stderr.split(" ")[1] ?? "";
  };
  const [running, queued] = [await leave("running"), await leave("queued")];
  for (const id of [queued, running]) {
    const { code, stdout } = await caper.cli(["cancel", id, "--json"]);
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { id, state: "rolled_back", cause: "cancelled" }]);
  }
});

test("a short command gets no word of Caper's, and is too late to cancel", async () => {
  const project = makeProject();
  const result = await caper.cli(["run", "--session", "short", "--", SAFE], { cwd: project.path });
  expect(result).toMatchObject({ code: 0, stdout: "built it\n", stderr: "a warning\n" });
  const [{ id = "" } = {}] = (await (await caper.client()).list({ session: "short" })).commands;
  expect(await caper.cli(["cancel", id])).toMatchObject({
    code: 69,
    stderr: `caper: too late to cancel: ${id} was committed. A reviewer can undo it.\n`,
  });
  expect(project.read("build/runs")).toBe("run\n");
});

test("a held command is cancelled by its own agent, twice over, and by no stranger", async () => {
  const project = makeProject();
  const { id } = await caper.run(BORDERLINE, { cwd: project.path });
  const stranger = (await caper.cli(["token", "create", "--role", "agent"])).stdout.trim();
  const notYours = { code: 69, stderr: expect.stringContaining("You have no command with this id") };
  expect(await caper.cli(["cancel", id], { env: { CAPER_TOKEN: stranger } })).toMatchObject(notYours);
  expect(await caper.cli(["cancel", "unknown"])).toMatchObject(notYours);
  expect(await caper.cli(["cancel"])).toMatchObject({ code: 69, stderr: expect.stringContaining("caper cancel ID") });
  expect((await (await caper.client()).get(id)).state).toBe("held");

  expect([(await caper.cli(["cancel", id])).code, (await caper.cli(["cancel", id])).code]).toEqual([0, 0]);
  expect([project.exists("notes.txt"), project.exists("build")]).toEqual([true, false]);
});
