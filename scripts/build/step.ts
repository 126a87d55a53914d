import { spawnSync } from "node:child_process";
import { delimiter } from "node:path";
import { inRoot } from "./inputs";
import { NO_TELEMETRY } from "./tool";

/** Runs a program in the repository with its output shown, and says whether it succeeded. */
export function step(program: string, args: string[]): boolean {
  const PATH = [inRoot("node_modules/.bin"), process.env.PATH].join(delimiter);
  const env = { ...process.env, ...NO_TELEMETRY, PATH };
  const { status, signal, error } = spawnSync(program, args, { cwd: inRoot(), env, stdio: "inherit" });
  if (error) throw error;
  if (signal) process.kill(process.pid, signal);
  return status === 0;
}
