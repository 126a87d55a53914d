import { closeSync, openSync, readSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { isWithin } from "@/lib/domain/common/paths";
import { holdsSecret, isSecretFile } from "@/lib/domain/secrets/secret-files";
import { caperHome } from "@/lib/machine/home";
import { quote } from "@/sdk/shell-quote";
import { Refusal } from "./action";
import { meanings, realPath } from "./paths";
import { privatePlaces } from "./private-places";

const MAX_SECRET_BYTES = 4 * 1024 * 1024;
/** A process's variables and memory are there, and its links lead elsewhere for the agent than for the hook. */
const PROCESS_FILES = /^\/proc\/(self|thread-self|\d+)(\/|$)|^\/dev\/(fd\/|stdin$)/;

/** The text of a file that holds secrets under this name or its real one, and nothing for any other. */
export function secretText(path: string, real = realPath(path)): string | undefined {
  const name = [real, path].find(isSecretFile);
  if (!name) return undefined;
  let text: string;
  try {
    const stats = statSync(real);
    if (!stats.isFile()) return undefined;
    const [file, start] = [openSync(real, "r"), Buffer.alloc(Math.min(stats.size, MAX_SECRET_BYTES))];
    text = start.toString("utf8", 0, readSync(file, start));
    closeSync(file);
    if (stats.size > MAX_SECRET_BYTES) return text;
  } catch {
    // The tool cannot read it either.
    return undefined;
  }
  return holdsSecret(name, text) ? text : undefined;
}

/** Refuses Caper's own files, and what else no command can see. */
export function refuseHidden(path: string): void {
  const names = [resolve(path), realPath(path)];
  if (names.some((name) => PROCESS_FILES.test(name))) {
    throw new Refusal(`${path} belongs to a process, and can show its secrets. Use the shell.`, {
      path,
      holds: "secrets",
    });
  }
  if (isWithin(realPath(path), realPath(caperHome()))) {
    throw new Refusal(`${path} is in Caper's own folder, which no tool may open.`, { path, holds: "caper" });
  }
  if (privatePlaces().some((place) => names.some((name) => isWithin(name, place)))) {
    throw new Refusal(`${path} is private, and hidden from the agent. Ask the user.`, { path, holds: "secrets" });
  }
}

export function checkRead(given: string, cwd: string): void {
  for (const path of meanings(given, cwd)) {
    refuseHidden(path);
    if (secretText(path) === undefined) continue;
    const advice = `Run \`cat ${quote(path)}\` in the shell, which shows it with their values masked.`;
    throw new Refusal(`${path} holds secrets, so this tool may not read it. ${advice}`, { path, holds: "secrets" });
  }
}
