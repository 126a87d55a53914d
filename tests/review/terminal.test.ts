import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, expect, test } from "vitest";
import { startHttp } from "../gate/support/servers";
import { startCaper, type TestCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { BORDERLINE, makeProject } from "../support/project";
import { query } from "../support/sql";
import { until } from "../support/until";
import { writeFiles } from "../support/workspace";
import { caperInTerminal, PASSPHRASE, signInAtTerminal } from "./pty";

let caper: TestCaper;
let token: string;

const holds = async () => (await (await caper.client()).list({ state: "held" })).commands;

beforeAll(async () => {
  caper = await startCaper();
  token = await signInAtTerminal(caper);
});
afterEach(async () => {
  for (const { id } of await holds()) await (await caper.client()).cancel(id);
});

test("the reviewer's token is stored nowhere in the clear, and an agent's token signs nobody in", async () => {
  const files = readdirSync(caper.home).filter((name) => name.endsWith(".json"));
  expect(files).toEqual(expect.arrayContaining(["reviewer.json", "prompt-key.json"]));
  for (const name of files) expect(readFileSync(join(caper.home, name), "utf8")).not.toContain(token);

  const terminal = caperInTerminal(caper, ["review", "--sign-in"]);
  await terminal.enter("Paste it here:", await caper.token());
  await terminal.shows("role is agent, which cannot decide");
  expect(await terminal.exitCode()).toBe(69);
  expect(terminal.screen()).not.toContain(await caper.token());
  expect(await caper.cli(["review"])).toMatchObject({ code: 69, stderr: expect.stringContaining("at a terminal") });
});

test("caper review shows findings and diffs, takes one key for each hold, and waits for more", async () => {
  const [first, second] = [makeProject(), makeProject()];
  const held = await caper.run(BORDERLINE, { cwd: first.path });
  const terminal = caperInTerminal(caper, ["review"]);
  await terminal.enter("Passphrase for Terminal (Admin):", PASSPHRASE);
  for (const text of ["Findings", "-The only copy of some notes.", "formatted it", "Not recoverable: notes.txt", "[c]"])
    await terminal.shows(text);
  await terminal.press("c");
  await terminal.shows("Committed.");
  await terminal.shows("Nothing is waiting");
  expect(first.exists("notes.txt")).toBe(false);
  const [decision] = await query(caper.databaseUrl, "SELECT decider_name FROM decisions WHERE command_id = $1", [
    held.id,
  ]);
  expect(decision).toEqual({ decider_name: "Terminal (Admin)" });

  const agent = caper.cli(["run", "--", `${BORDERLINE} # \x1b[2J`], { cwd: second.path });
  await terminal.shows("\\u{1b}[2J");
  await terminal.shows("[c]");
  // Neither a paste nor a word that is being typed is an answer.
  await terminal.press("correct");
  await terminal.press("c", 1200);
  for (const letter of "lear") await terminal.press(letter, 10);
  await terminal.press("m", 1300);
  await terminal.enter("Comment for the agent:", "nx\x7fo");
  await terminal.press("r");
  expect(await agent).toMatchObject({ code: 77, stderr: expect.stringContaining("the reviewer says: no\n") });
  expect(second.exists("notes.txt")).toBe(true);
  await terminal.shows("Nothing is waiting");
  terminal.type("q");
  expect(await terminal.exitCode()).toBe(0);
});

test("caper run asks the person who typed it, and without the passphrase shows no content and decides nothing", async () => {
  const project = makeProject();
  const terminal = caperInTerminal(caper, ["run", "--", BORDERLINE], { cwd: project.path });
  await terminal.shows("Not recoverable: notes.txt");
  await terminal.shows("[c] commit");
  await terminal.press("c");
  for (const guess of ["yes", await caper.token(), "c"]) await terminal.enter("Passphrase for", guess);
  await terminal.shows("You are not signed in");
  expect(terminal.screen()).not.toMatch(/formatted it|The only copy/);
  expect(await holds()).toHaveLength(1);

  await terminal.press("c");
  await terminal.enter("Passphrase for", PASSPHRASE);
  await terminal.shows("formatted it");
  expect([await terminal.exitCode(), project.exists("notes.txt")]).toEqual([0, false]);
  expect(terminal.screen()).not.toContain(PASSPHRASE);
});

test("when the queue answers first, the terminal's next question needs a fresh look, and then ends by itself", async () => {
  const [project, server] = [makeProject(), await startHttp()];
  const command = `curl -s -d x ${server.url}/deploy; ${BORDERLINE}`;
  const terminal = caperInTerminal(caper, ["run", "--", command], { cwd: project.path });
  await terminal.shows("[c] allow once");
  const files = await caper.decide(
    await until("it is held", async () => (await holds())[0]),
    "commit",
    "Only staging.",
  );
  await terminal.shows("The question has changed");
  await terminal.press("c");
  await terminal.press("\r", 1300);
  await terminal.shows("[c] commit");
  expect(terminal.screen()).not.toContain("Passphrase");

  expect(await caper.decide(files, "rollback")).toMatchObject({ state: "rolled_back", comment: null });
  expect(await terminal.exitCode()).toBe(77);
  expect(terminal.screen()).toContain("A reviewer allowed a connection, and said about it: Only staging.");
  expect(terminal.screen()).not.toContain("the reviewer says");
});

test("the desktop is told of a hold once, with the command as plain text", async () => {
  const folder = tempFolder("desktop");
  writeFiles(folder, { "notify-send": `#!/bin/sh\nprintf '%s|' "$@" >> ${folder}/shown\n` });
  const env = { PATH: `${folder}:${process.env.PATH}`, DBUS_SESSION_BUS_ADDRESS: `unix:path=${folder}/bus` };
  await caper.cli(["run", "--no-wait", "--", `${BORDERLINE} # <b>&`], { cwd: makeProject().path, env });
  const [held] = await holds();
  await caper.cli(["wait", held?.id ?? "", "--max-wait", "0.5"], { env });
  const shown = await until(
    "it is shown",
    () => readdirSync(folder).includes("shown") && readFileSync(join(folder, "shown"), "utf8"),
  );
  expect(shown).toMatch(/^--app-name=Caper\|--\|Caper: [^|]+\|make format # &lt;b&gt;&amp;\n[^|]*notes\.txt[^|]*\|$/);
});
