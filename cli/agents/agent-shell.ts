import { basename } from "node:path";
import { isWithin } from "@/lib/domain/common/paths";
import { findProgram } from "@/lib/machine/processes";

// What `caper run` takes over from the shell in which an agent starts it.

const MAX_PLACES = 1000;

function isInAgentSandbox(): boolean {
  return ["SANDBOX_RUNTIME", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID"].some((name) => process.env[name]);
}

/**
 * The folders in which the agent's own sandbox lets the caller write, and after `!` the read-only places inside them.
 * A call that the agent has let out of its sandbox sees no such mounts, and gets nothing.
 */
export function writableFolders(mounts: () => string): string[] | undefined {
  if (!isInAgentSandbox()) return undefined;
  const isWritable = new Map<string, boolean>();
  for (const line of mounts().split("\n")) {
    const [, , , , path, options] = line.split(" ");
    const plain = path?.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
    if (plain && options) isWritable.set(plain, options.startsWith("rw"));
  }
  if (isWritable.get("/") !== false) return undefined;
  const places = [...isWritable.keys()].filter((path) => !/^\/(dev|proc)(\/|$)/.test(path));
  const writable = places.filter((path) => isWritable.get(path));
  const readOnly = places.filter((path) => !isWritable.get(path) && writable.some((folder) => isWithin(path, folder)));
  // In this order, what does not fit can only forbid more.
  return [...readOnly.map((path) => `!${path}`), ...writable].slice(0, MAX_PLACES);
}

/** Claude Code's `rg` is its own program under that name, through a function of its shell that no child inherits. */
export function commandEnvironment(): Record<string, string | undefined> {
  const claude = process.env.CLAUDE_CODE_EXECPATH;
  if (!claude || /^(node|bun)$/.test(basename(claude)) || findProgram("rg")) return process.env;
  return { ...process.env, "BASH_FUNC_rg%%": '() { (exec -a rg "$CLAUDE_CODE_EXECPATH" "$@"); }' };
}
