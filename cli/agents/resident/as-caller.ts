import { AsyncLocalStorage } from "node:async_hooks";
import { realpathSync } from "node:fs";
import type { Reply } from "./reply";

interface Surroundings {
  env: Record<string, string | undefined>;
  cwd: string;
  reply: Reply;
}

const current = new AsyncLocalStorage<Surroundings>();

/** Gives each call its caller's variables, folder and output, so that the CLI's code runs here as in its own process. */
export function separateCallers(): void {
  const own = process.env;
  Object.defineProperty(process, "env", { get: () => current.getStore()?.env ?? own });
  process.cwd = () => realpathSync.native(current.getStore()?.cwd ?? "/");
  for (const stream of [process.stdout, process.stderr]) {
    stream.write = (content: string | Uint8Array): boolean => {
      current.getStore()?.reply.write(stream.fd, content);
      return true;
    };
  }
}

export function asCaller<Result>(surroundings: Surroundings, work: () => Result): Result {
  return current.run(surroundings, work);
}
