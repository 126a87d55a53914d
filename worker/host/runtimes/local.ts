import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { SMALL_HEAP_ENV } from "@/lib/machine/small-heap";
import { createCgroups, removeCgroups } from "./cgroups";
import { helperOnMachine, programsFolder, supervisorArguments } from "./programs";
import {
  installationId,
  keepTail,
  type Launched,
  type LaunchRequest,
  type Runtime,
  SUPERVISOR_PATH,
  sessionCaps,
} from "./runtime";

/** Runs supervisors straight on Linux, over the machine's own files. */
export async function localRuntime(home: string, onProgress: (message: string) => void): Promise<Runtime> {
  if (process.platform !== "linux")
    throw new Error("The local runtime needs Linux. Start Docker, and Caper will use it.");
  const programs = programsFolder(home);
  const program = await helperOnMachine(programs, onProgress);
  const cgroupPrefix = `caper-${installationId(home)}-`;

  async function launch({ key, state, limits }: LaunchRequest): Promise<Launched> {
    mkdirSync(state, { recursive: true });
    const env = { PATH: SUPERVISOR_PATH, LANG: "C.UTF-8", NODE_ENV: "production", ...SMALL_HEAP_ENV } as const;
    // In a group of its own, Ctrl-C reaches the worker alone, which then ends its supervisors in order.
    const child = spawn(program, ["enter", process.execPath, ...supervisorArguments(programs)], {
      env,
      cwd: "/",
      detached: true,
    });
    let errors = "";
    child.stderr.on("data", (chunk: Buffer) => {
      errors = keepTail(errors, chunk);
    });
    await once(child, "spawn");
    const ended = once(child, "close").then(() => {
      removeCgroups(cgroupPrefix + key);
      return errors;
    });
    const joins = createCgroups(cgroupPrefix + key, sessionCaps(limits));
    await Promise.allSettled(joins.map((file) => writeFile(file, `${child.pid}`)));
    return {
      input: child.stdout,
      output: child.stdin,
      store: { state, program },
      root: { kind: "host" },
      seesMachine: true,
      hidden: [],
      env: { PATH: SUPERVISOR_PATH },
      locate: (folder) => folder,
      kill: async () => void child.kill("SIGKILL"),
      ended,
    };
  }

  // A supervisor ends when its worker's pipe closes, and its mounts end with it.
  return {
    name: "local",
    seesMachine: true,
    launch,
    reapOrphans: async () => removeCgroups(cgroupPrefix),
    forget: async () => {},
  };
}
