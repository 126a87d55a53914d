import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { stopChild } from "@/lib/machine/processes";
import { inRoot } from "@/scripts/build/inputs";
import { onCleanUp } from "./cleanup";

export type Environment = Record<string, string | undefined>;

export interface Result {
  code: number | null;
  stdout: string;
  stderr: string;
  stdoutBytes: Buffer;
}

export interface Running {
  child: ChildProcess;
  /** Both streams so far. */
  output(): string;
  done: Promise<Result>;
}

export interface ProcessOptions extends Pick<SpawnOptions, "cwd" | "uid" | "gid"> {
  env?: Environment;
  /** Without it, stdin stays open and idle. */
  input?: string | Buffer;
}

export function startProcess(
  program: string,
  args: string[],
  { input, env, ...options }: ProcessOptions = {},
): Running {
  const child = spawn(program, args, { ...options, env: env as NodeJS.ProcessEnv | undefined });
  onCleanUp(() => stopChild(child, "SIGTERM", 45_000));
  const [out, err]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on("data", (chunk) => out.push(chunk));
  child.stderr.on("data", (chunk) => err.push(chunk));
  // A program may end without reading its input.
  child.stdin.on("error", () => undefined);
  if (input !== undefined) child.stdin.end(input);
  const done = new Promise<Result>((resolve, reject) => {
    child.on("error", reject).on("close", (code) => {
      const stdoutBytes = Buffer.concat(out);
      resolve({ code, stdoutBytes, stdout: stdoutBytes.toString(), stderr: Buffer.concat(err).toString() });
    });
  });
  return { child, done, output: () => Buffer.concat([...out, ...err]).toString() };
}

/** Starts the CLI as it was last built, with only the environment given and a PATH. */
export function startCli(args: string[], options: ProcessOptions = {}): Running {
  return startProcess(process.execPath, [inRoot("dist/caper.cjs"), ...args], {
    ...options,
    env: { PATH: process.env.PATH, ...options.env },
  });
}
