import { fromBytes } from "@/lib/entries/raw-path";
import type { ShellState } from "@/worker/channel/messages";

export const STATE_PATH = "/dev/shm/.caper-shell-state";

/**
 * Functions travel as bash exports them, so it parses each as one definition and runs nothing. These two variables name
 * the functions and variables that were not exported, and are not to be passed on to programs.
 */
const UNEXPORTED_FUNCTIONS = "_caper_functions";
const UNEXPORTED_VARIABLES = "_caper_variables";
/** The caller's own BASH_ENV. */
export const CALLER_PROFILE = "_caper_profile";

const ALL_VARIABLES = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"].map((letter) => `"\${!${letter}@}"`);

/**
 * bash reads this before the command, through BASH_ENV, so the command's own text and line numbers stay as they are.
 * A command that replaces the trap, or ends in `exec`, leaves the session's state unchanged.
 */
export const PROFILE = `unset BASH_ENV
[[ -z $${UNEXPORTED_FUNCTIONS} ]] || export -nf $${UNEXPORTED_FUNCTIONS} 2>/dev/null
[[ -z $${UNEXPORTED_VARIABLES} ]] || export -n $${UNEXPORTED_VARIABLES}
[[ ! -r $${CALLER_PROFILE} ]] || { export BASH_ENV=$${CALLER_PROFILE}; . "$BASH_ENV"; }
unset ${UNEXPORTED_FUNCTIONS} ${UNEXPORTED_VARIABLES} ${CALLER_PROFILE}
trap '{
  builtin set +eux
  builtin pwd -P
  builtin printf "\\0"
  builtin declare -F
  builtin printf "\\0"
  builtin declare -f
  builtin printf "\\0"
  for _caper in ${ALL_VARIABLES.join(" ")}; do
    builtin printf "%s %s=%s\\0" "\${!_caper@a}" "$_caper" "\${!_caper}"
  done
} >|${STATE_PATH} 2>/dev/null' EXIT 2>/dev/null
`;

/** Set anew for each command, by bash or by the profile. */
const OWN_VARIABLES = new Set(["_", "_caper", "PWD", "OLDPWD", "SHLVL", "PS1", "PS2", "BASH_ENV", CALLER_PROFILE]);
/** bash sets these whether or not they are in the environment. */
const BUILT_IN_VARIABLE =
  /^(?:BASH.*|COMP_.*|EPOCH.*|HIST.*|OPT(?:IND|ERR|ARG)|PS\d|S?RANDOM|E?UID|(?:HOST|MACH|OS)TYPE|HOSTNAME|IFS|LINENO|PATH|PPID|REPLY|SECONDS|SHELL(?:OPTS)?|TERM)$/;
const FUNCTION_VARIABLE = /^BASH_FUNC_([\w.:@+-]+)%%$/;
/** The kernel's limit on one variable. */
const MAX_VARIABLE_BYTES = 128 * 1024;
const EXTENDED_PATTERN_START = /^\s*(?:\S+ \| )*[^\s$'"]*[@!?*+]\(/;

export function applyVariables(base: Record<string, string>, changes: ShellState["env"] = {}): Record<string, string> {
  const entries = Object.entries({ ...base, ...changes });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== null));
}

export function functionNameOf(variable: string): string | undefined {
  return FUNCTION_VARIABLE.exec(variable)?.[1];
}

export function isBookkeeping(variable: string): boolean {
  return variable === UNEXPORTED_FUNCTIONS || variable === UNEXPORTED_VARIABLES;
}

/** bash cannot import a function that needs `shopt -s extglob`, and would complain at every start. */
function hasExtendedPattern(body: string): boolean {
  return body.split("\n").some((line) => line.endsWith(")") && EXTENDED_PATTERN_START.test(line));
}

/** For each name, where a definition of it seems to start, last first. A search for each would take quadratic time. */
function definitionStarts(text: string): Map<string, number[]> {
  const starts = new Map<string, number[]>();
  for (const { 1: name = "", index } of [...text.matchAll(/\n(.+) \(\) (?=\n)/g)].reverse()) {
    const places = starts.get(name) ?? [];
    places.push(index);
    starts.set(name, places);
  }
  return starts;
}

/** `declare -F` lists the functions in the order in which `declare -f` prints them. */
function parseFunctions(list: string, definitions: string): { name: string; body: string; isExported: boolean }[] {
  const text = `\n${definitions}`;
  const starts = definitionStarts(text);
  let from = 0;
  const found = [...list.matchAll(/^declare -(\w+) (.+)$/gm)].flatMap(([, flags = "", name = ""]) => {
    let start = starts.get(name)?.pop();
    while (start !== undefined && start < from) start = starts.get(name)?.pop();
    if (start === undefined) return [];
    from = start + 1;
    return [{ name, start, isExported: flags.includes("x") }];
  });
  return found.map(({ name, start, isExported }, index) => {
    const body = `() ${text.slice(start + `\n${name} () \n`.length, found[index + 1]?.start).trimEnd()}`;
    return { name, isExported, body: body.replace(/\ndeclare -f\w* .+$/, "") };
  });
}

/**
 * The shell's last folder, and how its variables and functions differ from those that it started with. Of unexported
 * variables, only those that a function names are kept: `deactivate` needs the PATH that `activate` put aside.
 */
export function parseShellState(
  dump: Buffer | undefined,
  started: Record<string, string>,
  given: Record<string, string>,
): ShellState | undefined {
  const [cwd, list = "", definitions = "", ...assignments] = fromBytes(dump ?? Buffer.of())
    .split("\0")
    .slice(0, -1);
  if (!cwd?.startsWith("/")) return undefined;
  const ended = new Map<string, string>();
  const unexported = { [UNEXPORTED_FUNCTIONS]: [] as string[], [UNEXPORTED_VARIABLES]: [] as string[] };

  for (const { name, body, isExported } of parseFunctions(list, definitions)) {
    const variable = `BASH_FUNC_${name}%%`;
    if (!functionNameOf(variable) || hasExtendedPattern(body)) continue;
    // The caller's own comes anew each time, in another layout.
    ended.set(variable, given[variable] ?? body);
    if (!isExported) unexported[UNEXPORTED_FUNCTIONS].push(name);
  }
  const named = new Set(definitions.match(/\w+/g));
  for (const assignment of assignments) {
    const [, flags = "", name, value = ""] = /^(\w*) ([A-Za-z_]\w*)=(.*)$/s.exec(assignment) ?? [];
    if (name === undefined || OWN_VARIABLES.has(name) || isBookkeeping(name)) continue;
    if (flags.includes("x")) ended.set(name, value);
    else if (named.has(name) && !/[aAnr]/.test(flags) && !BUILT_IN_VARIABLE.test(name)) {
      ended.set(name, value);
      unexported[UNEXPORTED_VARIABLES].push(name);
    }
  }
  for (const [name, names] of Object.entries(unexported)) if (names.length > 0) ended.set(name, names.join(" "));

  const changed = [...new Set([...Object.keys(started), ...ended.keys()])].filter((name) => {
    const isVariable = /^[A-Za-z_]\w*$/.test(name) ? !OWN_VARIABLES.has(name) : functionNameOf(name) !== undefined;
    const fits = Buffer.byteLength(`${name}=${ended.get(name)}`) < MAX_VARIABLE_BYTES;
    return isVariable && fits && ended.get(name) !== started[name];
  });
  return { cwd: cwd.slice(0, -1), env: Object.fromEntries(changed.map((name) => [name, ended.get(name) ?? null])) };
}
