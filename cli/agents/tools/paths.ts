import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { errorCode } from "@/lib/domain/common/errors";
import { Refusal } from "./action";

const MAX_LINKS = 40;

/** Where the kernel would arrive, also for a file that does not exist yet and for a link that leads nowhere. */
export function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (errorCode(error) === "ELOOP" || links > MAX_LINKS) throw new Refusal(`${path} is a loop of links.`);
    if (errorCode(error) !== "ENOENT") return resolve(path);
    const last = join(realPath(dirname(path), links), basename(path));
    if (!lstatSync(last, { throwIfNoEntry: false })?.isSymbolicLink()) return last;
    return realPath(from(dirname(last), readlinkSync(last)), links + 1);
  }
}

/** Unlike `resolve`, it leaves `..` to the kernel. */
function from(folder: string, path: string): string {
  return isAbsolute(path) ? path : `${folder}/${path}`;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Tools variously trim a path, expand `~`, drop a leading `@` and decode it as a URL. These are all that it may mean. */
export function meanings(given: string, cwd: string): string[] {
  const steps: ((text: string) => string[])[] = [
    (text) => [text.replaceAll("\0", "")],
    (text) => [text, text.trim()],
    (text) => [text, text.replace(/^@\/*/, ""), text.replace(/^file:\/\/(localhost)?/, "")],
    (text) => [text, decoded(text).replaceAll("\0", "")],
    (text) => [text, text.replace(/^~(?=\/|$)/, homedir())],
    (text) => [resolve(cwd, text), from(cwd, text)],
  ];
  return steps.reduce((texts, step) => [...new Set(texts.flatMap(step))], [given]);
}

/** The one file that a tool would change, by its name with links unresolved. A path that tools read differently is refused. */
export function editedPath(given: string, cwd: string): string {
  const path = resolve(cwd, given);
  const isAmbiguous =
    /^\s|\s$|\0|^~(\/|$)|^file:/.test(given) || given === "" || realPath(from(cwd, given)) !== realPath(path);
  if (isAmbiguous)
    throw new Refusal(`Caper cannot be sure which file ${JSON.stringify(given)} means. Give its plain, full path.`);
  return path;
}
