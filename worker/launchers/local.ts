import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { SMALL_HEAP_ENV } from "@/worker/small-heap";
import { createCgroups, removeCgroups } from "./cgroups";
import { installationId, keepTail, type Launched, type Launcher, type LaunchRequest, sessionCaps } from "./launcher";
import { compileScript, programsFolder, supervisorArguments } from "./programs";

const HELPER = "caper-sys";
/** The supervisor is privileged, so it never takes a program from a folder that a workspace could supply. */
const SUPERVISOR_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** Where toolchains keep themselves, and how to speak to the user. Nothing here is a credential. */
const HOST_VARIABLE =
  /^(PATH|(CARGO|RUSTUP|JAVA|MAVEN|GRADLE_USER|VOLTA|PNPM|ANDROID|GEM)_HOME|(PYENV|RBENV|DOTNET)_ROOT|(NVM|ASDF|SDKMAN)_DIR|GO(PATH|ROOT|FLAGS|TOOLCHAIN)|VIRTUAL_ENV|CONDA_PREFIX|XDG_(CONFIG|CACHE|DATA|STATE)_HOME)$/;

async function compile(programs: string, onProgress: (message: string) => void): Promise<void> {
  if (existsSync(join(programs, HELPER))) return;
  onProgress("compiling the sandbox helper");
  await promisify(execFile)("sh", ["-c", compileScript(HELPER)], { cwd: programs }).catch(
    (error: { stderr: string }) => {
      throw new Error(
        `The local runtime needs a C compiler. Run: sudo apt-get install gcc libc6-dev\n${error.stderr.trim()}`,
      );
    },
  );
}

/** Runs supervisors straight on Linux, over the machine's own files. */
export async function localLauncher(home: string, onProgress: (message: string) => void): Promise<Launcher> {
  if (process.platform !== "linux")
    throw new Error("The local runtime needs Linux. Start Docker, and Caper will use it.");
  const programs = programsFolder(home);
  await compile(programs, onProgress);
  const program = join(programs, HELPER);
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
    const hostEnv = Object.entries(process.env).filter((entry): entry is [string, string] =>
      HOST_VARIABLE.test(entry[0]),
    );
    return {
      input: child.stdout,
      output: child.stdin,
      store: { state, program },
      root: { kind: "host" },
      hidden: [],
      env: { PATH: SUPERVISOR_PATH, ...Object.fromEntries(hostEnv) },
      locate: (folder) => folder,
      kill: async () => void child.kill("SIGKILL"),
      ended,
    };
  }

  // A supervisor ends when its worker's pipe closes, and its mounts end with it.
  return { runtime: "local", launch, reapOrphans: async () => removeCgroups(cgroupPrefix), forget: async () => {} };
}
