import { lstatSync, readFileSync, symlinkSync } from "node:fs";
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
