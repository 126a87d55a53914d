import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "@/lib/machine/processes";
import { ensurePackages } from "@/lib/machine/system-packages";
import { onCleanUp, tempFolder } from "@/tests/support/cleanup";
import { installTool } from "@/tests/support/tools";
import { DEFAULT_IMAGE } from "@/worker/host/runtimes/image";
import { run } from "../support/measure";

/** A release that still runs on Node 20. */
const SRT = "@anthropic-ai/sandbox-runtime@0.0.78";

type Runner = (command: string) => Promise<unknown>;

async function docker(...args: string[]): Promise<string> {
  return (await run("docker", args)).trim();
}

async function startContainer(...options: string[]): Promise<string> {
  const id = await docker(
    "run",
    "-d",
    "--network=none",
    "-w",
    "/workspace",
    ...options,
    DEFAULT_IMAGE,
    "sleep",
    "infinity",
  );
  onCleanUp(() => docker("rm", "-f", id));
  return id;
}

export function dockerRunTrue(): Promise<string> {
  return docker("run", "--rm", "--network=none", DEFAULT_IMAGE, "true");
}

/** The method of Wu et al. for a command that is approved, with the workspace inside the container. */
export async function papersMethod(workspace: string): Promise<Runner> {
  const id = await startContainer("--cap-add=SYS_PTRACE");
  await docker("cp", `${workspace}/src`, `${id}:/workspace/`);
  return async (command) => {
    const snapshot = await docker("commit", id);
    await docker("exec", id, "strace", "-f", "-o", "/tmp/trace", "bash", "-c", command);
    await docker("rmi", snapshot);
  };
}

/** sandbox-runtime, which confines a command but takes no snapshot and makes no report. */
export async function sandboxRuntime(workspace: string): Promise<Runner> {
  const tools = { bwrap: "bubblewrap", socat: "socat", rg: "ripgrep" };
  await ensurePackages(
    ...Object.entries(tools).map(([program, name]) => ({
      name,
      apt: [name],
      elsewhere: "srt needs it.",
      isPresent: () => !!findProgram(program),
    })),
  );
  const srt = join(await installTool(SRT), ".bin/srt");
  const home = tempFolder("srt");
  const settings = {
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: ["."], denyWrite: [] },
  };
  writeFileSync(join(home, ".srt-settings.json"), JSON.stringify(settings));
  return (command) => run(srt, ["-c", command], { cwd: workspace, env: { ...process.env, HOME: home } });
}
