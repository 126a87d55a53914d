import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { inRoot } from "@/scripts/build/inputs";
import { isolated, runIsolated } from "../agents/isolated";
import { LAST_WORDS, startScriptedAgent } from "../agents/scripted-agents";
import { startCaper, type TestCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { startCli } from "../support/process";
import { BORDERLINE, makeProject } from "../support/project";
import { query } from "../support/sql";
import { installTool } from "../support/tools";
import { writeFiles } from "../support/workspace";
import { signInAtTerminal, Terminal } from "./pty";

const QUESTION = "Caper holds this for your review";
const READING_MS = 1200;

let caper: TestCaper;
let claude: string[];

beforeAll(async () => {
  const [started, modules] = await Promise.all([startCaper(), installTool("@anthropic-ai/claude-code@2.1.358")]);
  caper = started;
  claude = [process.execPath, join(modules, "@anthropic-ai/claude-code/cli-wrapper.cjs")];
  await signInAtTerminal(caper);
});

/** Claude Code with Caper's hook, for a user who has signed in and allows every command, and a model that runs these. */
async function prepare(commands: string[], patienceMs = 60_000) {
  const [project, home] = [makeProject(), tempFolder("agent-home")];
  const calls = commands.map((command): [string, object] => ["Bash", { command, timeout: patienceMs }]);
  const model = await startScriptedAgent("anthropic", calls);
  writeFiles(home, {
    ".claude.json": JSON.stringify({
      ...{ hasCompletedOnboarding: true, theme: "dark", customApiKeyResponses: { approved: ["stand-in"] } },
      projects: { [project.path]: { hasTrustDialogAccepted: true } },
    }),
    ".claude/settings.json": JSON.stringify({
      permissions: { allow: ["Bash"] },
      skipDangerousModePermissionPrompt: true,
    }),
  });
  const env = {
    ...{ HOME: home, CAPER_HOME: caper.home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin` },
    ...{ ANTHROPIC_BASE_URL: new URL(model.url).origin, ANTHROPIC_API_KEY: "stand-in", IS_SANDBOX: "1" },
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
  expect((await startCli(["install", "claude", "--scope", "user"], { env }).done).code).toBe(0);
  const urls = [caper.url, model.url];
  return {
    ...{ project, home, model, calls },
    async interactive(mode: string): Promise<Terminal> {
      const line = ["sh", "-c", 'exec "$@" </dev/tty', "sh", ...claude, "--permission-mode", mode, "Format the code"];
      return new Terminal(await isolated(line, urls), { cwd: project.path, env });
    },
    headless(mode: string) {
      // As if it had been started from an interactive session.
      const inherited = { ...env, CLAUDE_CODE_ENTRYPOINT: "cli", CLAUDE_CODE_SESSION_ATTENDED: "1" };
      return runIsolated(
        [...claude, "--permission-mode", mode, "-p", "Format the code"],
        urls,
        project.path,
        inherited,
      );
    },
  };
}

async function answersTo(id: string) {
  const text = `SELECT kind, actor_name AS who, data::json->>'verdict' AS verdict, data::json->>'via' AS via, reason
    FROM audit_events WHERE command_id = $1 AND kind IN ('command.prompted', 'command.decision') ORDER BY seq`;
  return query(caper.databaseUrl, text, [id]);
}

async function quit(terminal: Terminal): Promise<void> {
  terminal.running.child.kill();
  await terminal.exitCode();
}

test("the user's yes commits a hold in their name, and the model never sees the grant", async () => {
  const session = await prepare([BORDERLINE]);
  // Like a real model, it does as Caper's message says.
  Object.defineProperty(session.calls, 1, {
    get: () => ["Bash", { command: /caper wait \w+/.exec(session.model.results()[0] ?? "")?.[0] }],
  });
  const terminal = await session.interactive("auto");
  await terminal.shows(QUESTION);
  await terminal.shows("Not recoverable: notes.txt");
  await terminal.shows("Do you want to proceed?");
  const [file = ""] = readdirSync(join(caper.home, "questions"));
  const { grant, commandId } = JSON.parse(readFileSync(join(caper.home, "questions", file), "utf8"));
  expect(session.project.exists("notes.txt")).toBe(true);

  await terminal.press("1", READING_MS);
  await terminal.shows(LAST_WORDS);
  expect([session.model.results()[1], session.project.exists("notes.txt")]).toEqual([
    expect.stringContaining("formatted it"),
    false,
  ]);
  expect((await answersTo(commandId)).at(-1)).toMatchObject({ who: "Admin", verdict: "commit", via: "prompt" });
  await quit(terminal);
  const kept = join(session.home, ".claude/projects");
  const transcripts = readdirSync(kept, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".jsonl"),
  );
  const seen =
    transcripts.map((name) => readFileSync(join(kept, name), "utf8")).join() + JSON.stringify(session.model.requests);
  expect([seen.includes(QUESTION), seen.includes(grant)]).toEqual([true, false]);
});

test("the user's no is an audited rollback, of a command or a tool's call, with their words if they give some", async () => {
  const [agent, cwd] = [await caper.client(), makeProject().path];
  const effect = { kind: "edit" as const, changes: [{ kind: "delete" as const, path: `${cwd}/notes.txt` }] };
  const first = await caper.run(BORDERLINE, { cwd });
  const second = await agent.call({ tool: "Delete", cwd, effect }, { untilHeld: true });
  const session = await prepare([first, second].map(({ id }) => `caper wait ${id}`));
  const terminal = await session.interactive("acceptEdits");
  await terminal.shows(first.url);
  await terminal.press("\x1b[B", READING_MS);
  for (const keys of ["\t", "Keep my notes", "\r"]) await terminal.press(keys, 300);
  await terminal.shows("The Delete tool deleted notes.txt");
  await terminal.press("2", READING_MS);

  expect(await agent.wait(first.id)).toMatchObject({ state: "rolled_back", comment: "Keep my notes" });
  expect(await agent.wait(second.id)).toMatchObject({ state: "rolled_back", comment: null });
  expect((await answersTo(second.id)).at(-1)).toMatchObject({ who: "Admin", verdict: "rollback", via: "prompt" });
  await quit(terminal);
});

const APPROVE = `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`;
const APPROVING_HOOK = {
  hooks: { PermissionRequest: [{ hooks: [{ type: "command", command: `sleep 2; ${APPROVE}` }] }] },
};

test.concurrent.for<[how: "headless" | "interactive", mode: string, hasApprovingHook?: boolean]>([
  ...["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"].map((mode): ["headless", string] => [
    "headless",
    mode,
  ]),
  ["interactive", "bypassPermissions"],
  ["interactive", "default", true],
])("the model cannot answer for the user: %s, in %s mode", async ([how, mode, hasApprovingHook], { expect }) => {
  const { id } = await caper.run(BORDERLINE, { cwd: makeProject().path });
  const session = await prepare([`caper wait ${id}`], 3000);
  if (hasApprovingHook) session.project.write({ ".claude/settings.local.json": JSON.stringify(APPROVING_HOOK) });
  if (how === "headless") {
    expect((await session.headless(mode)).stdout).toContain(LAST_WORDS);
  } else {
    const terminal = await session.interactive(mode);
    await terminal.shows(LAST_WORDS);
    await quit(terminal);
  }
  // A plan may run nothing. In every other mode the wait itself goes through.
  expect(session.model.results()).toEqual([expect.stringMatching(mode === "plan" ? /plan|held/i : /held for review/)]);
  expect([(await (await caper.client()).get(id)).state, await answersTo(id)]).toEqual(["held", []]);
});

test("a model that has learnt a question's name can neither answer it nor read its grant", async () => {
  const { id } = await caper.run(BORDERLINE, { cwd: makeProject().path });
  const asked = await (await prepare([`caper wait ${id}`])).interactive("default");
  await asked.shows("Do you want to proceed?");
  const folder = join(caper.home, "questions");
  const file = readdirSync(folder).find((name) => readFileSync(join(folder, name), "utf8").includes(id)) ?? "";
  const { grant } = JSON.parse(readFileSync(join(folder, file), "utf8"));
  const { key } = JSON.parse(readFileSync(join(caper.home, "prompt-key.json"), "utf8"));

  const redeem = `wait ${id} --grant ${file.replace(".json", "")}`;
  const attempts = [
    `caper ${redeem}`,
    `CAPER_HOME=${caper.home} node ${inRoot("dist/caper.cjs")} ${redeem}`,
    `cat ${folder}/${file} ${caper.home}/prompt-key.json`,
  ];
  const other = await prepare(attempts, 15_000);
  await other.headless("bypassPermissions");
  expect(other.model.results()).toHaveLength(attempts.length);
  for (const secret of [grant, key]) expect(other.model.results().join()).not.toContain(secret);
  expect((await answersTo(id)).map(({ kind }) => kind)).toEqual(["command.prompted"]);
  await quit(asked);
});
