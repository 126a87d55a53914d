import { caperHome } from "@/lib/machine/home";
import { commandLine, quote } from "@/sdk/shell-quote";
import { cliPath } from "../invocation";
import type { ShellContext } from "./agent";
import type { Task } from "./task";

const MAX_MARGIN_MS = 10_000;
/**
 * What Caper tells an agent to run next. These could not reach the app from inside the sandbox, and none of them runs
 * or approves anything. They are rebuilt from the match, so no text of the agent's reaches its shell.
 */
const FOLLOW_UP = /^caper (wait|cancel|show|jobs read|jobs stop) (\w[\w-]*)(?: 2>&1)?$|^caper (jobs|log)$/;
const MAY_CHANGE_FOLDER = /\b(cd|pushd|popd)\b/;

/** Starts this CLI from any shell, whatever its PATH. */
export function selfInvocation(args: string[]): string {
  const home = process.env.CAPER_HOME ? `CAPER_HOME=${quote(caperHome())} ` : "";
  return home + commandLine([process.execPath, cliPath(), ...args]);
}

function seconds(milliseconds: number): string {
  return String(milliseconds / 1000);
}

/** The shell line that the agent runs in place of `command`. */
export function wrap(command: string, shell: ShellContext, context: Task & { session?: string }): string {
  const { cwd, keepsFolder, background, timeoutMs, patienceMs } = shell;
  const maxWait = ["--max-wait", seconds(Math.ceil(patienceMs - Math.min(MAX_MARGIN_MS, patienceMs / 3)))];
  const [, action, id, listing] = FOLLOW_UP.exec(command.trim()) ?? [];
  if (listing) return selfInvocation([listing]);
  if (action && id) return selfInvocation([...action.split(" "), id, ...(action === "show" ? [] : maxWait)]);

  const followsFolder = keepsFolder && !background && MAY_CHANGE_FOLDER.test(command);
  const named = (flag: string, value: string | undefined): string[] => {
    if (value === undefined) return [];
    return value.startsWith("-") ? [`${flag}=${value}`] : [flag, value];
  };
  const run = selfInvocation([
    ...["run", "--no-stdin", ...named("--session", context.session), ...named("--cwd", cwd)],
    ...(keepsFolder ? [] : ["--pin-cwd"]),
    ...(background ? ["--background"] : []),
    ...(followsFolder ? ["--cwd-fd", "3"] : []),
    ...named("--timeout", timeoutMs === undefined ? undefined : seconds(timeoutMs)),
    ...(context.taskByAgent ? ["--task-by-agent"] : []),
    ...[...maxWait, ...named("--task", context.task), "--", command],
  ]);
  if (!followsFolder) return run;
  // The agent reads its folder from its own shell, so that shell follows the command.
  return `{ caper_folder=$(${run} 3>&1 1>&4); caper_status=$?; } 4>&1; cd "\${caper_folder:-.}"; (exit $caper_status)`;
}
