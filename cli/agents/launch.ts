import { readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";

/** The agent's process, whose flags hold rules and modes of which a hook is not told. Only Linux shows it. */
export interface Launch {
  pid?: number;
  args: string[];
  /** When it started this hook, in hundredths of a second since boot. */
  hookStarted?: number;
}

const GO_BETWEENS = /^((ba|da|z|fi)?sh|timeout|relay)$/;

export function processFacts(pid: number): { name: string; parent: number; started: number } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return {
      name: stat.slice(stat.indexOf("(") + 1, stat.lastIndexOf(")")),
      parent: Number(fields[1]),
      started: Number(fields[19]),
    };
  } catch {
    return undefined;
  }
}

export function argumentsOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1);
  } catch {
    return [];
  }
}

export function launchOf(hookPid: number): Launch {
  for (let child = processFacts(hookPid); child; ) {
    const parent = processFacts(child.parent);
    if (parent && !GO_BETWEENS.test(parent.name)) {
      return { pid: child.parent, args: argumentsOf(child.parent), hookStarted: child.started };
    }
    child = parent;
  }
  return { args: [] };
}

/** Also when Node runs it, with options of its own. */
export function isProgram({ args }: Launch, name: string): boolean {
  const named = args.filter((arg) => !arg.startsWith("-")).slice(0, 2);
  return named.some((path) => basename(path).startsWith(name) || path.includes(`/${name}`));
}

function options({ args }: Launch): string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

export function hasFlag(launch: Launch, ...flags: string[]): boolean {
  return options(launch).some((arg) => flags.some((flag) => arg === flag || arg.startsWith(`${flag}=`)));
}

/** The words after each use of a flag, up to the next flag. */
export function flagValues(launch: Launch | undefined, flag: string): string[] {
  const args = launch ? options(launch) : [];
  return args.flatMap((arg, index) => {
    if (arg.startsWith(`${flag}=`)) return [arg.slice(flag.length + 1)];
    if (arg !== flag) return [];
    const end = args.findIndex((later, position) => position > index && later.startsWith("-"));
    return args.slice(index + 1, end < 0 ? undefined : end);
  });
}

export function hasTerminal({ pid }: Launch): boolean {
  try {
    return [0, 1].every((descriptor) => /^\/dev\/(pts\/|tty)/.test(readlinkSync(`/proc/${pid}/fd/${descriptor}`)));
  } catch {
    return false;
  }
}
