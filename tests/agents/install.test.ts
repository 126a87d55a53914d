import { existsSync, lstatSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { AGENT_NAMES } from "@/cli/agents/agent";
import { AGENTS } from "@/cli/agents/agents";
import { installedHooks, withHooks, withoutHooks } from "@/cli/agents/hook-settings";
import { parseSettings } from "@/cli/agents/settings-files";
import { build } from "@/scripts/build/parts";
import { tempFolder } from "../support/cleanup";
import { startCli } from "../support/process";
import { makeWorkspace, writeFiles } from "../support/workspace";
import { callHook } from "./hook-calls";

beforeAll(() => build("cli", "supervisor"));

function developer() {
  const [project, home] = [makeWorkspace({ files: { "src/a": "" } }), tempFolder("home")];
  const env = { HOME: home, CAPER_HOME: join(home, "a caper's home"), CAPER_RUNTIME: "local" };
  const cli = (...args: string[]) => startCli(args, { cwd: join(project.path, "src"), env }).done;
  return { project, home, cli };
}

test.each(AGENT_NAMES)(
  "install %s shows its change, can be run twice, is proved by the doctor and comes out again",
  async (name) => {
    const { project, home, cli } = developer();
    const file = join(AGENTS[name].projectFolder, AGENTS[name].hooksFile);
    expect((await cli("install", name)).stdout).toMatch(new RegExp(`^\\+.*hook ${name}`, "m"));
    const installed = project.read(file);
    expect((await cli("install", name)).stdout).toContain("Nothing changed");
    expect(project.read(file)).toBe(installed);
    if (name === "codex") {
      expect((await cli("doctor")).stdout).toMatch(/^fail +codex hook .*trusted/m);
      writeFiles(home, {
        ".codex/config.toml": `[hooks.state."${join(project.path, file)}:pre_tool_use:0:0"]\ntrusted_hash = "sha256:0"`,
      });
    }
    expect((await cli("doctor")).stdout).toMatch(new RegExp(`^ok +${name} hook .*fails closed`, "m"));
    expect((await cli("uninstall", name)).code).toBe(0);
    expect(project.exists(file)).toBe(false);
  },
);

test("uninstalling restores the user's settings byte for byte, however they were written", () => {
  const theirs = '{ "matcher": "x", "hooks": [{ "command": "lint" }] }';
  const members = fc.subarray(
    ['"model": "x"', '/* why */ "list": [1, 2]', `"hooks": {\n\t"Other": [], // kept\n\t"BeforeTool": [${theirs}]\n}`],
    { minLength: 1 },
  );
  const style = fc.tuple(
    members,
    fc.constantFrom("", "\uFEFF", "// top\n"),
    fc.constantFrom("", ",", " // last", ", // last"),
    fc.boolean(),
  );
  const restores = fc.property(style, ([parts, start, end, isWindows]) => {
    const original = `${start}{\n\t${parts.join(",\n\t")}${end}\n}\n`.replaceAll("\n", isWindows ? "\r\n" : "\n");
    const installed = withHooks(original, "file", "gemini");
    expect(installedHooks(parseSettings(installed, "file"), "gemini", "BeforeTool")).toHaveLength(1);
    expect(withHooks(installed, "file", "gemini")).toBe(installed);
    expect(withoutHooks(installed, "file", "gemini")).toBe(original);
  });
  fc.assert(restores, { seed: 7, numRuns: 200 });
});

test("an older hook is replaced, and the user's hook beside it stays", () => {
  const before = {
    hooks: {
      PreToolUse: [{ matcher: "Bash", hooks: [{ command: "/old/bin/caper hook claude" }, { command: "lint" }] }],
    },
  };
  const after = withHooks(JSON.stringify(before), "file", "claude");
  expect(JSON.parse(after).hooks.PreToolUse[0].hooks).toEqual([{ command: "lint" }]);
  expect(installedHooks(JSON.parse(after), "claude", "PreToolUse")).toHaveLength(1);
});

test("a user's linked settings stay a link, and broken ones are left alone", async () => {
  const { project, home, cli } = developer();
  writeFiles(home, { "dotfiles/claude.json": '{"model": "x"}', ".claude/other": "" });
  symlinkSync("../dotfiles/claude.json", join(home, ".claude/settings.json"));
  await cli("install", "claude", "--scope", "user");
  expect(lstatSync(join(home, ".claude/settings.json")).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(home, "dotfiles/claude.json"), "utf8")).toContain("hook claude");

  project.write({ ".gemini/settings.json": '{\n"a": 1\n"b": 2}' });
  expect(await cli("install", "gemini")).toMatchObject({ code: 69, stderr: expect.stringContaining("line 3") });
  expect(project.read(".gemini/settings.json")).toBe('{\n"a": 1\n"b": 2}');
});

test("the doctor fails a hook that is switched off, and does not run one that a repository supplied", async () => {
  const { project, cli } = developer();
  await cli("install", "claude");
  project.write({
    ".claude/settings.local.json": '{"disableAllHooks": true}',
    ".cursor/hooks.json": JSON.stringify({
      version: 1,
      hooks: { preToolUse: [{ command: `touch ${project.path}/ran; caper hook cursor` }] },
    }),
  });
  const { stdout } = await cli("doctor");
  expect(stdout).toMatch(/^fail +claude hook .*disableAllHooks/m);
  expect(stdout).toMatch(/^fail +cursor hook /m);
  expect(project.exists("ran")).toBe(false);
});

test("with no agent named, those on the machine are hooked, and one's broken settings stop no other", async () => {
  const { project, home } = developer();
  const env = { HOME: home, PATH: join(home, "bin") };
  const cli = (...args: string[]) => startCli(args, { cwd: project.path, env }).done;
  expect(await cli("install")).toMatchObject({ code: 69, stderr: expect.stringContaining("No coding agent") });
  writeFiles(home, {
    "bin/opencode": "#!/bin/sh\n",
    ".codex/config.toml": "",
    ".claude/settings.json": "{",
    ".gemini/other": "",
  });
  expect(await cli("install", "--user")).toMatchObject({ code: 69, stderr: expect.stringContaining("not valid JSON") });
  const files = [".codex/hooks.json", ".config/opencode/plugins/caper.js", ".gemini/policies/caper.toml", ".cursor"];
  const present = () => files.map((file) => existsSync(join(home, file)));
  expect(present()).toEqual([true, true, true, false]);
  await cli("install", "gemini");
  await cli("uninstall", "--user");
  expect(present()).toEqual([false, false, true, false]);
  await cli("uninstall");
  expect(present()).toEqual([false, false, false, false]);
});

test("hooks in the front matter of skills, commands and subagents are named, however the file was saved", async () => {
  const { project, cli } = developer();
  const header = (command: string, matcher = "Bash"): string =>
    `---\nhooks:\n  PreToolUse:\n    - matcher: ${matcher}\n      hooks:\n        - type: command\n          command: ${command}\n---\n`;
  project.write({
    ".claude/skills/a/SKILL.md": `\uFEFF${header("first").replaceAll("\n", "\r\n")}`,
    ".claude/skills/notes.txt": "",
    ".claude/agents/team/b.md": header("second"),
    ".claude/commands/c.md": header("third").replace("hooks:", "description: not: valid: YAML\nhooks:"),
    ".claude/commands/d.md": header("fourth", "Read"),
  });
  const named = (await cli("install", "claude")).stderr.matchAll(/The hook "(.*?)" in \S+\/(\w+\.md)/g);
  expect([...named].map(([, name, file]) => `${file}: ${name}`)).toEqual([
    "SKILL.md: first",
    "b.md: second",
    "c.md: in the front matter",
  ]);
});

test("the hooks of plugins are named wherever they are declared, unless the plugin is switched off", async () => {
  const { home, cli } = developer();
  const hooks = (command: string) => ({ PreToolUse: [{ hooks: [{ type: "command", command }] }] });
  const installed = (name: string, enabled: boolean) => ({
    name,
    marketplace: "",
    enabled,
    cache_path: join(home, name),
  });
  const files = {
    ".copilot/config.json": { installedPlugins: [installed("on", true), installed("off", false)] },
    ".copilot/settings.json": {
      enabledPlugins: { "live@mine": true, "idle@mine": false },
      extraKnownMarketplaces: { mine: { source: { source: "directory", path: join(home, "market") } } },
    },
    "market/.github/plugin/marketplace.json": { plugins: ["live", "idle"].map((name) => ({ name, source: name })) },
    "market/live/.plugin/plugin.json": { hooks: hooks("live") },
    "market/idle/hooks.json": { hooks: hooks("idle") },
    "on/hooks/hooks.json": { hooks: hooks("on") },
    "off/hooks.json": { hooks: hooks("off") },
    ".codex/plugins/cache/mine/a/1.0.0/.codex-plugin/plugin.json": { hooks: "./more.json" },
    ".codex/plugins/cache/mine/a/1.0.0/more.json": { hooks: hooks("named") },
  };
  writeFiles(home, Object.fromEntries(Object.entries(files).map(([name, json]) => [name, JSON.stringify(json)])));
  const named = async (agent: string) => (await cli("install", agent)).stderr.match(/(?<=The hook ")\w+/g);
  expect([await named("copilot"), await named("codex")]).toEqual([["on", "live"], ["named"]]);
});

test("a session is stopped once a command has run without the wrapper", async () => {
  const { project, home } = developer();
  const ran = { hook_event_name: "PostToolUse", cwd: project.path, tool_name: "Bash", tool_input: { command: "ls" } };
  expect(JSON.parse((await callHook("claude", ran, { HOME: home })).stdout)).toMatchObject({ continue: false });
});

test("a hook of the first release is told to upgrade, and a hook that could replace Caper's is named", async () => {
  const { project, home, cli } = developer();
  const old = {
    matcher: "Bash|Monitor|PowerShell",
    hooks: [{ type: "command", command: "/usr/bin/caper hook claude || exit 2" }],
  };
  const rtk = { matcher: "Bash", hooks: [{ type: "command", command: "rtk hook" }] };
  const mine = JSON.stringify({ permissions: { deny: ["Bash(rm *)"] }, hooks: { PreToolUse: [rtk] } }, null, 2);
  project.write({ ".claude/settings.json": mine.replace('"PreToolUse": [', `$&${JSON.stringify(old)},`) });
  const prompt = { hook_event_name: "UserPromptSubmit", session_id: "talk", cwd: project.path, prompt: "Go" };
  expect((await callHook("claude", prompt, { HOME: home })).stdout).toContain("caper install claude --scope project");
  expect((await cli("doctor")).stdout).toMatch(/^fail +claude hook .*only the shell.*Upgrade/m);

  expect((await cli("install", "claude")).stderr).toMatch(/"rtk hook".*answers last/);
  expect(JSON.parse(project.read(".claude/settings.json")).permissions.deny).toEqual(
    expect.arrayContaining(["Bash(rm *)", "Edit(.claude/settings.json)", `Read(/${home}/a caper's home/**)`]),
  );
  expect((await callHook("claude", { ...prompt, session_id: "later" }, { HOME: home })).stdout).toBe("");
  project.write({
    ".claude/settings.local.json":
      '{"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": "http://localhost:1"}]}]}}',
  });
  expect((await cli("doctor")).stdout).toMatch(/^fail +claude hook .*localhost:1.*could replace/m);
  await cli("uninstall", "claude");
  expect(JSON.parse(project.read(".claude/settings.json"))).toEqual(JSON.parse(mine));
});
