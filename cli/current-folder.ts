import { isAbsolute, resolve } from "node:path";
import { errorCode } from "@/lib/domain/common/errors";

const TOO_DEEP = "The current folder is too deep: its path is longer than the system allows. Change to one higher up.";
const PROBLEMS: Record<string, string> = {
  ENOENT: "The current folder no longer exists. Change to one that does.",
  ERANGE: TOO_DEEP,
  ENOBUFS: TOO_DEEP,
  ENAMETOOLONG: TOO_DEEP,
};

function currentFolder(): string {
  try {
    return process.cwd();
  } catch (error) {
    const code = errorCode(error) ?? "";
    throw new Error(
      `${PROBLEMS[code] ?? `The current folder cannot be named (${code}). Change to another.`} Nothing ran.`,
    );
  }
}

/** Like `resolve`, but it says plainly why the current folder has no name. */
export function fromCurrentFolder(path = "."): string {
  return isAbsolute(path) ? resolve(path) : resolve(currentFolder(), path);
}
