import { homedir } from "node:os";
import { join } from "node:path";
import { caperHome } from "@/lib/machine/home";
import { installRoot } from "@/lib/machine/install-root";
import { commandLine } from "@/sdk/shell-quote";
import { cliPath } from "../invocation";
import type { ShellContext } from "./agent";
import { simpleCommands } from "./permissions/simple-commands";
import type { Task } from "./task";

const MAX_MARGIN_MS = 10_000;
/**
 * What Caper tells an agent to run next. These could not reach the app from inside the sandbox, and none of them runs
 * or approves anything. They are rebuilt from the match, so no text of the agent's reaches its shell.
 */
const FOLLOW_UP = /^caper (wait|cancel|show|jobs read|jobs stop) (\w[\w-]*)(?: 2>&1)?$|^caper (jobs|log)$/;
const MAY_CHANGE_FOLDER = /\b(cd|pushd|popd)\b/;

/** Starts this CLI from any shell, whatever its PATH. */
export function selfInvocation(args: string[], allowed = false): string {
  const home = caperHome() === join(homedir(), ".caper") ? [] : ["--home", caperHome()];
  const relay = [join(installRoot(), "bin/relay"), ...(allowed ? ["--allowed"] : []), ...home];
  return commandLine([...relay, process.execPath, cliPath(), ...args]);
}

/** How every line starts that the hook gives for a command which the user's rules allow. */
export function allowedPrefixes(): string[] {
  return ["run", "wait", "cancel", "show", "jobs", "log"].map((name) => selfInvocation([name], true));
}

/** Of any installation of Caper, since two can be hooked. */
export function isWrapper(line: string): boolean {
  return /\/bin\/caper'? (run --no-stdin|wait|cancel|show|jobs|log)\b/.test(line);
}

/** The command for which `wrap` may have made this line. Only wrapping it again proves that. */
export function unwrapped(line: string): string | undefined {
  const words = simpleCommands(line).find((command) => command.words.includes(cliPath()))?.words;
  const args = words?.slice(words.indexOf(cliPath()) + 1);
  return args?.[0] === "run" ? args.at(-1) : args && `caper ${args.join(" ").replace(/ --max-wait .*/, "")}`;
}

/** The arguments of a follow-up, and nothing for any other command. */
export function followUpIn(command: string): string[] | undefined {
  const [, action, id, listing] = FOLLOW_UP.exec(command.trim()) ?? [];
  return listing ? [listing] : action && id ? [...action.split(" "), id] : undefined;
}

function seconds(milliseconds: number): string {
  return String(milliseconds / 1000);
}

export interface Context extends Task {
  session?: string;
  turn?: string;
}

export interface Wrapping {
  allowed: boolean;
  /** More options for the CLI. */
  options: string[];
}

/** The shell line that the agent runs in place of `command`. */
export function wrap(command: string, shell: ShellContext, context: Context, { allowed, options }: Wrapping): string {
  const { cwd, keepsFolder, background, timeoutMs, patienceMs } = shell;
  const maxWait = ["--max-wait", seconds(Math.ceil(patienceMs - Math.min(MAX_MARGIN_MS, patienceMs / 3)))];
  const followUp = followUpIn(command);
  if (followUp) {
    const waits = followUp.length > 1 && followUp[0] !== "show";
    return selfInvocation([...followUp, ...(waits ? maxWait : []), ...options], allowed);
  }

  const followsFolder = keepsFolder && !background && MAY_CHANGE_FOLDER.test(command);
  const named = (flag: string, value: string | undefined): string[] => {
    if (value === undefined) return [];
    return value.startsWith("-") ? [`${flag}=${value}`] : [flag, value];
  };
  const run = selfInvocation(
    [
      ...["run", "--no-stdin", ...options, ...named("--turn", context.turn)],
      ...[...named("--session", context.session), ...named("--cwd", cwd)],
      ...(keepsFolder ? [] : ["--pin-cwd"]),
      ...(background ? ["--background"] : []),
      ...(followsFolder ? ["--cwd-fd", "3"] : []),
      ...named("--timeout", timeoutMs === undefined ? undefined : seconds(timeoutMs)),
      ...(context.taskByAgent ? ["--task-by-agent"] : []),
      ...[...maxWait, ...named("--task", context.task), "--", command],
    ],
    allowed,
  );
  if (!followsFolder) return run;
  // The agent reads its folder from its own shell, so that shell follows the command.
  return `{ caper_folder=$(${run} 3>&1 1>&4); caper_status=$?; } 4>&1; cd "\${caper_folder:-.}"; (exit $caper_status)`;
}
