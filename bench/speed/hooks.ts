import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { rootCertificates } from "node:tls";
import { tempFolder } from "@/tests/support/cleanup";
import { type Environment, startProcess } from "@/tests/support/process";
import { medians, printRatio } from "../support/measure";
import { repositoryOf, type Subject } from "./fixtures";
import { papersMethod } from "./rivals";

const WRITE = "echo x >> a";
const EDITED = "edited.txt";

/** Plays Claude Code's part: it starts the hooks that `caper install` wrote, and the line that they answer with. */
function claudeCode(
  settingsFile: string,
  cwd: string,
  env: Environment,
): Record<"command" | "edit" | "read", () => Promise<unknown>> {
  const { hooks } = JSON.parse(readFileSync(settingsFile, "utf8"));
  let calls = 0;
  async function shell(program: string, args: string[], input: string): Promise<string> {
    const { code, stdout, stderr } = await startProcess(program, args, { cwd, env, input }).done;
    if (code !== 0 || stdout.includes('"deny"')) throw new Error(stdout + stderr);
    return stdout;
  }
  function hook(hook_event_name: string, tool_name: string, tool_input: object): Promise<string> {
    const call = { session_id: "bench", cwd, permission_mode: "acceptEdits", tool_use_id: `${Date.now()}-${calls++}` };
    const input = JSON.stringify({ ...call, hook_event_name, tool_name, tool_input });
    return shell("/bin/sh", ["-c", hooks[hook_event_name][0].hooks[0].command], input);
  }
  return {
    async command() {
      const { updatedInput } = JSON.parse(await hook("PreToolUse", "Bash", { command: WRITE })).hookSpecificOutput;
      await shell("bash", ["--norc", "-c", updatedInput.command], "");
      await hook("PostToolUse", "Bash", updatedInput);
    },
    async edit() {
      const file_path = join(cwd, EDITED);
      const start = performance.now();
      await hook("PreToolUse", "Write", { file_path, content: `${readFileSync(file_path, "utf8")}x\n` });
      const time = performance.now() - start;
      appendFileSync(file_path, "x\n");
      return time;
    },
    read: () => hook("PreToolUse", "Read", { file_path: join(cwd, EDITED) }),
  };
}

export async function hookedCalls({ runtime, caper }: Subject): Promise<void> {
  const cwd = repositoryOf(1000);
  writeFileSync(join(cwd, EDITED), "x\n");
  const installed = await caper.cli(["install", "claude", "--scope", "user"]);
  if (installed.code !== 0) throw new Error(installed.stderr);
  const certificates = process.env.NODE_EXTRA_CA_CERTS ?? join(tempFolder("certificates"), "bundle.pem");
  if (!process.env.NODE_EXTRA_CA_CERTS) writeFileSync(certificates, rootCertificates.join("\n"));
  const paper = await papersMethod(cwd);
  for (const NODE_EXTRA_CA_CERTS of [undefined, certificates]) {
    const env = { ...process.env, HOME: caper.userHome, CAPER_HOME: caper.home, NODE_EXTRA_CA_CERTS };
    const agent = claudeCode(join(caper.userHome, ".claude/settings.json"), cwd, env);
    await medians(agent, { rounds: 0, warmUps: 50 });
    const times = await medians({ paper: () => paper(WRITE), ...agent }, { rounds: 21, before: () => sleep(50) });
    const setting = `${NODE_EXTRA_CA_CERTS ? "with" : "without"} \`NODE_EXTRA_CA_CERTS\`, ${runtime}`;
    printRatio(`Small write, hooked, ${setting}`, [times.command, times.paper], "the paper's method", 0.4);
    printRatio(`Check of an edit, ${setting}`, [times.edit, times.command], "a hooked command", 0.5);
    printRatio(`Check of a read, ${setting}`, [times.read, times.command], "a hooked command", 0.5);
  }
}
