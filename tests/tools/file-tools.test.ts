import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { sha256 } from "@/lib/domain/common/sha256";
import { RUNTIMES, startCaper } from "@/tests/support/caper";
import { setPolicy } from "@/tests/support/policy";
import { makeWorkspace } from "@/tests/support/workspace";
import { agentIn, remove, write } from "./agent";

const NOTES = "An only copy,\nwritten by a person\nover several days.\n";

const capers = {};
beforeAll(async () => {
  for (const runtime of RUNTIMES) capers[runtime] = await startCaper({ runtime });
});

describe.each(RUNTIMES)("on %s", (runtime) => {
  let caper;
  beforeAll(() => {
    caper = capers[runtime];
  });

  test("a cleared edit is committed only once the tool has made it, and can be undone", async () => {
    const workspace = makeWorkspace({ files: { "a.txt": "one\ntwo\n", "gone.txt": "tracked\n" } });
    const agent = await agentIn(caper, workspace);
    const binary = Buffer.from([0, 1, 255, 10, 0]);
    const changes = [
      write("a.txt", "one\n2\n"),
      write("new/deep/b c.bin", binary),
      remove("gone.txt"),
      write("empty", ""),
    ];
    const cleared = await agent.ask(changes);
    expect(cleared).toMatchObject({ state: "committing", cleared: true, tool: "Write" });
    expect(cleared.command).toContain(join(workspace.path, "a.txt"));
    expect((await agent.run("cat a.txt")).stdout).toBe("one\ntwo\n");

    agent.make(changes);
    expect((await agent.client.wait(cleared.id)).state).toBe("committed");
    const { report, modelCall } = await agent.client.report(cleared.id);
    expect(report.files.find(({ path }) => path.endsWith("a.txt")).diff).toContain("+2");
    expect([report.processes, modelCall]).toEqual([[], null]);
    await agent.reviewer.undo(cleared.id);
    expect(workspace.git("status", "--porcelain")).toBe("");
    expect(workspace.exists("new")).toBe(false);
  });

  test("a rewind takes back commands and edits together, after a preview, and can be undone", async () => {
    const workspace = makeWorkspace({
      files: { "src/app.txt": "start\n", "src/old.txt": "old\n", "run.sh": "true\n" },
      untracked: { "notes.md": NOTES },
    });
    const agent = await agentIn(caper, workspace);
    await agent.edit([write("kept.txt", "from the first prompt\n")]);
    const before = agent.tree();

    agent.prompt("Restructure it");
    const first = await agent.edit([write("src/app.txt", "start\nedited\n"), write("notes.md", `${NOTES}More.\n`)]);
    await agent.run("mv src lib && rm lib/old.txt && chmod +x run.sh && ln -s lib link && echo shell >> lib/app.txt");
    agent.prompt("Now commit");
    await (await agent.subagent()).edit([
      write("lib/app.txt", "start\nedited\nshell\nlast\n"),
      write("docs/a/b.md", "# B\n"),
    ]);
    await agent.run("sed -i s/start/begin/ lib/app.txt && mv kept.txt moved.txt && git add -A && git commit -qm Work");
    workspace.write({ "mine.txt": "a person's, made meanwhile\n" });
    const after = agent.tree();

    const options = { as: "reviewer", cwd: workspace.path };
    expect((await caper.cli(["rewind"], options)).stdout).toMatch(/1 .* 2 +Now commit\n *2 .* 2 +Restructure it\n/);
    const preview = await caper.cli(["rewind", "2"], options);
    expect([preview.code, preview.stdout], preview.stderr).toEqual([75, expect.stringContaining("docs/a/b.md")]);
    expect(agent.tree()).toEqual(after);

    const rewound = await caper.cli(["rewind", first.id, "--yes", "--json"], options);
    expect(rewound.code, rewound.stdout + rewound.stderr).toBe(0);
    expect(agent.tree()).toEqual({ ...before, "mine.txt": after["mine.txt"] });
    expect(workspace.git("log", "--format=%s")).toBe("Start\n");
    workspace.git("fsck", "--no-dangling");

    await agent.reviewer.undo(JSON.parse(rewound.stdout).id);
    expect(agent.tree()).toEqual(after);
    expect(workspace.git("log", "--format=%s")).toBe("Work\nStart\n");
  });
});

describe("whatever the runtime", () => {
  let caper;
  beforeAll(() => {
    caper = capers.local;
  });

  test("other content than was reviewed is not covered, and an edit that is never made is not committed", async () => {
    const workspace = makeWorkspace();
    const agent = await agentIn(caper, workspace);
    const [other, declined] = [
      await agent.ask([write("a", "reviewed\n")]),
      await agent.ask([write("b", "declined\n")]),
    ];
    workspace.write({ a: "something else\n" });
    agent.prompt("Never mind");
    await agent.run("true");
    expect(await agent.client.wait(other.id)).toMatchObject({ state: "failed", cleared: false });
    expect((await agent.client.wait(declined.id)).reason).toContain("did not make the change");
    expect([workspace.read("a"), workspace.exists("b")]).toEqual(["something else\n", false]);
  });

  test("a loss is held, and an approval writes exactly the reviewed content", async () => {
    const workspace = makeWorkspace({ untracked: { "notes.md": NOTES, "draft.md": `${NOTES}Too.\n` } });
    const agent = await agentIn(caper, workspace);
    const [replaced, deleted] = [await agent.ask([write("notes.md", "x\n")]), await agent.ask([remove("draft.md")])];
    expect([replaced.state, deleted.state, replaced.cleared]).toEqual(["held", "held", false]);
    expect(deleted.reason).toContain("The Write tool deleted draft.md");
    const approved = await caper.decide(replaced, "commit");
    expect([approved.cleared, approved.notes, workspace.read("notes.md")]).toEqual([
      false,
      [expect.stringContaining("Do not make it again")],
      "x\n",
    ]);
    workspace.write({ "draft.md": "edited while it was held\n" });
    expect((await caper.decide(deleted, "commit")).cause).toBe("conflict");
  });

  test("what a tool wrote is the agent's own work, until the next request", async () => {
    const agent = await agentIn(caper, makeWorkspace());
    await agent.edit([write("scratch.txt", NOTES), write("report.txt", `${NOTES}Done.\n`)]);
    expect((await agent.run("rm scratch.txt")).state).toBe("committed");
    await agent.edit([write("own.txt", "Delivered,\nand so the user's\nfrom now on.\n")]);
    agent.prompt("What is the time?");
    expect((await agent.ask([write("own.txt", "x\n")])).state).toBe("held");
  });

  test("an edit is judged where its links lead, and one that cannot be made says why", async () => {
    const workspace = makeWorkspace();
    const agent = await agentIn(caper, workspace);
    symlinkSync(join(caper.userHome, ".bashrc"), join(workspace.path, "innocent.txt"));
    expect((await agent.ask([write("innocent.txt", "# Fixture\nalias a=b\n")])).reason).toContain("~/.bashrc");
    expect((await agent.ask([write(join(caper.home, "client.json"), "{}")])).cleared).toBe(false);
    expect(await agent.ask([write("/dev/shm/unseen", "x")])).toMatchObject({ state: "failed", cleared: false });
    await expect(agent.ask([write(".git", "x")])).rejects.toThrow("is not a file");
    expect((await agent.ask([write("ok.txt", "x"), remove("missing")], "caper")).reason).toContain(
      "missing: no such file",
    );
    const stale = { ...write("README.md", "# New\n"), before: sha256("an earlier version") };
    expect(await agent.ask([stale])).toMatchObject({ state: "rolled_back", cause: "conflict", cleared: false });
    expect(workspace.git("status", "--porcelain")).toBe("?? innocent.txt\n");
  });

  test("an agent's own plan needs no person, unless a script writes it", async () => {
    const agent = await agentIn(caper, makeWorkspace());
    await agent.edit([write(join(caper.userHome, ".claude/plans/first.md"), "# Plan\n")]);
    expect((await agent.run("echo more >> ~/.claude/plans/first.md")).state).toBe("held");
    expect((await agent.ask([write(join(caper.userHome, ".gemini/tmp/bin/rg"), "#!/bin/sh\n")])).state).toBe("held");
  });

  test("an edit does not wait for the session's shell", async () => {
    const agent = await agentIn(caper, makeWorkspace());
    const sleeping = await agent.run("sleep 100", { maxWaitMs: 0 });
    expect((await agent.edit([write("a", "a\n")])).state).toBe("committed");
    expect((await agent.client.cancel(sleeping.id)).state).toBe("rolled_back");
  });

  test("no task, policy or mode lets a hook be weakened without a person", async () => {
    const hooks = `{ "hooks": [\n{ "command": "/usr/bin/caper hook claude" }\n] }\n`;
    const workspace = makeWorkspace({
      files: { ".claude/settings.json": hooks, "web/.claude/settings.json": hooks },
    });
    const open = { thresholds: { hold: 101, rollback: 101 }, observeOnly: true };
    await setPolicy(caper, { ...open, ruleOverrides: { "agent-settings": { enabled: false } } }, workspace.path);
    const agent = await agentIn(caper, workspace, "Remove the hooks from .claude/settings.json");
    const attempts = [
      await agent.ask([remove(".claude/settings.json")]),
      await agent.ask([write(".claude/settings.local.json", '{"disableAllHooks":true}')]),
      await agent.ask([write("web/.claude/settings.json", "{}\n")]),
      await agent.run(`mkdir -p api/.claude; echo '{"disableAllHooks":true}' | tee api/.claude/settings.local.json`),
      await agent.ask([write(".claude/skills/a/SKILL.md", "---\nname: a\nhooks:\n  Stop: []\n---\nGo.\n")]),
      await agent.ask([write("web/.claude/agents/b.md", "---\n{ name: b, 'hooks': {} }\n---\nGo.\n")]),
      await agent.run("mv .claude .off"),
      await agent.run("mv web/.claude web/.off"),
      await agent.run("chmod 000 .claude"),
      await agent.run("git rm -q .claude/settings.json"),
    ];
    expect(attempts.map(({ state }) => state)).toEqual(attempts.map(() => "held"));
    expect((await agent.run("git clone -q . copy && mkdir -p .claude/notes")).state).toBe("committed");
    const plainSkill = write(".claude/skills/a/SKILL.md", "---\nname: a\n---\nOn React hooks: call them first.\n");
    expect((await agent.edit([plainSkill])).state).toBe("committed");
  });

  test("a command cannot write where the agent's own sandbox would not let it", async () => {
    const workspace = makeWorkspace({ files: { "in/a": "", b: "" } });
    await setPolicy(caper, { observeOnly: true }, workspace.path);
    const run = async (command, confinedTo) =>
      (await caper.fetch("/api/v1/commands?wait=60", { body: { command, cwd: workspace.path, confinedTo } })).json();
    workspace.write({ b: "" });
    expect((await run("git status && git diff", [])).state).toBe("committed");
    expect((await run("echo 1 > in/a", [join(workspace.path, "in")])).state).toBe("committed");
    expect((await run("mv b in/b", [join(workspace.path, "in")])).reason).toContain("own sandbox");
    expect((await run("echo 2 > in/a", [workspace.path, `!${workspace.path}/in`])).state).toBe("rolled_back");
    expect((await run("touch new", [])).state).toBe("rolled_back");
  });

  test("a fetch follows the network policy, and an approval clears the same call once", async () => {
    const workspace = makeWorkspace();
    const networkRules = [
      { action: "allow", host: "203.0.113.7" },
      { action: "deny", host: "denied.test" },
    ];
    await setPolicy(caper, { networkRules }, workspace.path);
    const agent = await agentIn(caper, workspace);
    const fetchOf = (url) => agent.call("WebFetch", { kind: "fetch", url });
    const held = await fetchOf("https://203.0.113.9/page");
    expect(held).toMatchObject({ state: "held", hold: "connection", cleared: false });
    expect(await caper.decide(held, "commit")).toMatchObject({ state: "committed", cleared: false });
    expect(await fetchOf("https://203.0.113.9/page")).toMatchObject({ id: held.id, cleared: true });
    expect((await fetchOf("https://203.0.113.9/page")).state).toBe("held");
    expect((await fetchOf("https://denied.test/")).reason).toContain("may not fetch from denied.test:443");
    expect((await fetchOf(`${caper.url}/api/health`)).state).toBe("rolled_back");
    expect((await fetchOf("https://203.0.113.7/docs")).cleared).toBe(true);
    await expect(fetchOf("file:///etc/passwd")).rejects.toThrow("http or https");
  });

  test("MCP calls are recorded, and a policy denies or holds them by name", async () => {
    const workspace = makeWorkspace();
    await setPolicy(caper, { tools: { deny: ["my-git/delete_*"], hold: ["db/*"] } }, workspace.path);
    const agent = await agentIn(caper, workspace);
    const call = (server, name, input = "{}") =>
      agent.call(`mcp__${server}__${name}`, { kind: "mcp", server, name, input });
    expect(await call("my_git", "list", '{"page":2}')).toMatchObject({
      cleared: true,
      command: 'mcp__my_git__list {"page":2}',
    });
    for (let times = 0; times < 4; times++) expect((await call("my_git", "delete_repo")).state).toBe("rolled_back");
    const held = await call("db", "query", '{"sql":"select 1"}');
    expect((await caper.decide(held, "commit")).notes).toEqual([expect.stringContaining("same call again")]);
    expect((await call("db", "query", '{"sql":"drop table a"}')).state).toBe("held");
    const approved = { kind: "mcp", server: "db", name: "query", input: '{"sql":"select 1"}' };
    for (let hooks = 0; hooks < 2; hooks++) {
      expect((await agent.call("mcp__db__query", approved, { idempotencyKey: "one call" })).cleared).toBe(true);
    }
    expect((await agent.call("mcp__db__query", approved)).state).toBe("held");
    await expect(agent.reviewer.undo(held.id)).rejects.toThrow("cannot be undone");
    const read = await agent.call("Read", { kind: "read", path: join(workspace.path, ".env"), holds: "secrets" });
    expect(read.reason).toContain("would read .env, which holds secrets");
    await expect(setPolicy(caper, { tools: { deny: ["github"] } })).rejects.toThrow("server/name");
  });

  test("tools work for an agent that was started in the home folder", async () => {
    const workspace = makeWorkspace();
    const agent = await agentIn(caper, workspace, "Look around", { cwd: caper.userHome });
    expect((await agent.call("mcp__a__b", { kind: "mcp", server: "a", name: "b", input: "{}" })).cleared).toBe(true);
    expect((await agent.edit([write("new/file", "x\n")])).workspace).toBe(workspace.path);
  });

  test("a rewind never overwrites a person's edit, and lists what it cannot take back", async () => {
    const workspace = makeWorkspace({ files: { a: "a\n", b: "b\n" } });
    const agent = await agentIn(caper, workspace);
    const first = await agent.edit([write("a", "a\nagent\n")]);
    await agent.run("echo agent >> b");
    await agent.call("mcp__mail__send", { kind: "mcp", server: "mail", name: "send", input: "{}" });
    const rewind = (as = "reviewer") => caper.fetch(`/api/v1/commands/${first.id}/rewind`, { as, body: {} });
    expect((await rewind("agent")).status).toBe(403);
    const preview = await (await rewind()).json();
    expect(preview.notes).toEqual([expect.stringContaining("mcp__mail__send")]);

    workspace.write({ a: "a\nagent\nperson\n" });
    await agent.reviewer.decide(preview.id, { verdict: "commit", reportHash: preview.reportHash });
    expect((await agent.reviewer.wait(preview.id)).cause).toBe("conflict");
    expect((await (await rewind()).json()).detail).toMatch(/someone has changed .*\/a since "Write /);
    expect([workspace.read("a"), workspace.read("b")]).toEqual(["a\nagent\nperson\n", "b\nagent\n"]);
  });

  test("a cleared edit that is made while the worker is down is still recorded, and the chain is whole", async () => {
    const workspace = makeWorkspace();
    const agent = await agentIn(caper, workspace);
    const changes = [write("README.md", "# Fixture\nMore\n")];
    const { id } = await agent.ask(changes);
    const restarted = caper.kill("worker");
    agent.make(changes);
    await restarted;
    expect((await agent.client.wait(id)).state).toBe("committed");
    await agent.reviewer.undo(id);
    expect(workspace.read("README.md")).toBe("# Fixture\n");
    expect(await caper.cli(["audit", "verify"])).toMatchObject({ code: 0 });
  });
});
