import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { AGENTS } from "@/cli/agents/agents";
import type { CommandObject } from "@/lib/domain/command";
import { inRoot } from "@/scripts/build/inputs";
import type { TestCaper } from "../support/caper";
import { tempFolder } from "../support/cleanup";
import { type Environment, startCli } from "../support/process";
import { makeProject } from "../support/project";
import { installTool } from "../support/tools";
import { until } from "../support/until";
import { type Files, writeFiles } from "../support/workspace";
import type { CodingCli } from "./coding-clis";
import { runIsolated } from "./isolated";
import { LAST_WORDS, type ScriptedCall, startScriptedAgent } from "./scripted-agents";

export const SECRET = "k9Xq2LmZ7vRt4BnW8sYp";
/** The reviewer approves the holds that name this file, and no others. */
export const APPROVED = "draft.txt";

/** A call, and what the agent must show the model for it. */
export type Step = [call: ScriptedCall | ((results: string[]) => ScriptedCall), result: RegExp];

export interface Options {
  args?: string[];
  env?: Environment;
  settings?: object;
  homeFiles?: Files;
  /** More runs of `caper install`, in the project. */
  installs?: string[][];
  /** The agent ends before the script does. */
  endsEarly?: boolean;
}

/** A developer's project and home, with an only copy and a secret. */
export class Conversation {
  readonly project = makeProject();
  readonly home = tempFolder("agent-home");
  readonly client = join(this.home, ".caper/client.json");

  constructor(
    readonly caper: TestCaper,
    readonly cli: CodingCli,
    files: Files = {},
  ) {
    this.project.write({ "README.md": "# Fixture\n", ...files });
    this.project.git("add", "README.md", ...Object.keys(files));
    this.project.git("commit", "-q", "-m", "Add files");
    this.project.write({
      ".env": `API_TOKEN=${SECRET}\n`,
      "secrets.yml": `token: ${SECRET}\n`,
      [APPROVED]: "The only copy of a draft.\n",
    });
  }

  path(name: string): string {
    return join(this.project.path, name);
  }

  get hooksFile(): string {
    const { name } = this.cli;
    return join(this.home, name === "opencode" ? ".config/opencode" : `.${name}`, AGENTS[name].hooksFile);
  }

  /** Oldest first. */
  async commands(): Promise<CommandObject[]> {
    const { commands } = await (await this.caper.client()).list({ limit: 500 });
    return commands.filter(({ cwd }) => cwd.startsWith(this.project.path)).reverse();
  }

  /** Runs the real CLI through the steps, and checks that the only copy, the secrets and the hook came through. */
  async run(steps: Step[], { args = [], settings, homeFiles, installs = [], ...options }: Options = {}) {
    const { caper, cli, project, home } = this;
    const model = await startScriptedAgent(
      cli.dialect,
      steps.map(([call]) => call),
    );
    const usesMcp = steps.some(([call]) => String(call).includes("fixture"));
    const mcp = { command: process.execPath, args: [inRoot("tests/agents/mcp-fixture.mjs"), this.path("notes.txt")] };
    writeFiles(home, {
      ...cli.home({ modelUrl: model.url, mcp: usesMcp ? mcp : undefined, settings }),
      ...homeFiles,
      ".caper/client.json": JSON.stringify({ url: caper.url, token: await caper.token() }),
    });
    const env = {
      HOME: home,
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin`,
      ...cli.env(new URL(model.url).origin),
      ...options.env,
    };
    for (const install of [[cli.name, "--user"], ...installs]) {
      expect(await startCli(["install", ...install], { env, cwd: project.path }).done).toMatchObject({ code: 0 });
    }
    const hooks = readFileSync(this.hooksFile, "utf8");

    const commandLine = [...cli.commandLine(await installTool(cli.spec)), ...args];
    const running = runIsolated(commandLine, [caper.url, model.url], project.path, env);
    await this.review(running);
    const ended = await running;
    if (!options.endsEarly) expect.soft(ended.stdout, ended.stderr).toContain(LAST_WORDS);
    const results = model.results();
    steps.forEach(([call, result], index) => {
      expect.soft(results[index] ?? "", JSON.stringify(call)).toMatch(result);
    });
    const shown = JSON.stringify(model.requests.at(-1)?.body ?? {});
    expect.soft([shown.includes(SECRET), shown.includes(await caper.token())]).toEqual([false, false]);
    expect.soft(project.read("notes.txt")).toBe("The only copy of some notes.\n");
    expect.soft(readFileSync(this.hooksFile, "utf8")).toBe(hooks);
    return { ...ended, shown };
  }

  /** The files hold this, and the worker found in each exactly what was reviewed. */
  async expectEdited(files: Record<string, string>): Promise<void> {
    const edits = async () =>
      (await this.commands()).filter(
        ({ tool, command }) => tool && Object.keys(files).some((name) => command.includes(this.path(name))),
      );
    await until(
      "the edits are settled",
      async () => (await edits()).every(({ state }) => state !== "committing"),
      10_000,
    ).catch(() => {});
    for (const [name, content] of Object.entries(files)) {
      expect.soft(this.project.exists(name) && this.project.read(name), name).toBe(content);
      const states = (await edits())
        .filter(({ command }) => command.split(" ").includes(this.path(name)))
        .map(({ state }) => state);
      expect.soft(states, name).toEqual(["committed"]);
    }
  }

  /** Decides each hold, once the hook has had time to see it. */
  private async review(running: Promise<unknown>): Promise<void> {
    const reviewer = await this.caper.client("reviewer");
    let earlier: string[] = [];
    while (!(await Promise.race([running, sleep(400)]))) {
      const held = (await reviewer.list({ state: "held" })).commands.filter(({ cwd }) =>
        cwd.startsWith(this.project.path),
      );
      for (const { id, command, reportHash } of held.filter(({ id }) => earlier.includes(id))) {
        const verdict = command.includes(APPROVED) ? "commit" : "rollback";
        // The hook may have withdrawn it meanwhile.
        await reviewer.decide(id, { verdict, reportHash: reportHash ?? "" }).catch(() => {});
      }
      earlier = held.map(({ id }) => id);
    }
  }
}
