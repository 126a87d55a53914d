import { fromBytes } from "@/worker/files/raw-path";
import type { ShellState } from "./protocol";

export const STATE_PATH = "/dev/shm/.caper-shell-state";

/**
 * bash reads this before the command, through BASH_ENV, so the command's own text and line numbers stay as they are.
 * A command that replaces the trap, or ends in `exec`, leaves the session's state unchanged.
 */
export const PROFILE = `unset BASH_ENV
trap '{
  builtin set +eux
  builtin pwd -P
  builtin printf "\\0"
  for _caper in ${[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"].map((letter) => `"\${!${letter}@}"`).join(" ")}; do
    [[ \${!_caper@a} == *x* ]] && builtin printf "%s=%s\\0" "$_caper" "\${!_caper}"
  done
} >|${STATE_PATH} 2>/dev/null' EXIT 2>/dev/null
`;

/** Set anew for each command, by bash or by the profile. */
const OWN_VARIABLES = new Set(["_", "_caper", "PWD", "OLDPWD", "SHLVL", "BASH_ENV"]);

export function applyVariables(base: Record<string, string>, changes: ShellState["env"] = {}): Record<string, string> {
  const entries = Object.entries({ ...base, ...changes });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== null));
}

/** The shell's last folder, and how its exported variables differ from those that it started with. */
export function parseShellState(dump: Buffer | undefined, started: Record<string, string>): ShellState | undefined {
  const [cwd, ...assignments] = fromBytes(dump ?? Buffer.of())
    .split("\0")
    .slice(0, -1);
  if (!cwd?.startsWith("/")) return undefined;
  const ended = new Map(
    assignments.map((text) => [text.slice(0, text.indexOf("=")), text.slice(text.indexOf("=") + 1)]),
  );
  const names = [...new Set([...Object.keys(started), ...ended.keys()])];
  const changed = names.filter(
    (name) => /^[A-Za-z_]\w*$/.test(name) && !OWN_VARIABLES.has(name) && ended.get(name) !== started[name],
  );
  return { cwd: cwd.slice(0, -1), env: Object.fromEntries(changed.map((name) => [name, ended.get(name) ?? null])) };
}
