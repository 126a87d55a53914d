import { hostname } from "node:os";
import type { Status } from "@/lib/domain/command";
import { withoutCredentials } from "@/lib/domain/secrets/withheld-variables";
import { readJson } from "@/lib/machine/files";
import { caperHome } from "@/lib/machine/home";
import { type SealContext, seal, sealingKeyFile } from "@/lib/machine/sealing";
import { CaperError } from "./errors";

export type Environment = Record<string, string | undefined>;

/** Half of what Linux allows a program by default, which leaves room for its arguments. */
const MAX_BYTES = 1024 * 1024;
const MAX_VARIABLE_BYTES = 128 * 1024 - 1;
const MAX_WORKERS = 4;

/** The key of the worker that shares this CAPER_HOME. It comes from no server, so none can put its own in its place. */
export function localWorkerKeys(url: string): string[] | undefined {
  try {
    const saved = readJson(sealingKeyFile(caperHome()));
    return saved?.url === url && typeof saved.key === "string" ? [saved.key] : undefined;
  } catch {
    return undefined;
  }
}

export function ownWorkerKeys({ workers }: Status): string[] {
  const own = workers.flatMap(({ machine, sealingKey }) => (sealingKey && machine === hostname() ? [sealingKey] : []));
  return [...new Set(own)].slice(0, MAX_WORKERS);
}

/** The variables, sealed once for each key. */
export function sealEnvironment(env: Environment, keys: string[], context: SealContext): Record<string, string> {
  const passed = withoutCredentials(env);
  for (const [name, value] of Object.entries(passed)) {
    const problem = /^$|[=\0]/.test(name)
      ? "has a name that no variable can have"
      : value.includes("\0")
        ? "holds a NUL byte"
        : Buffer.byteLength(`${name}=${value}`) > MAX_VARIABLE_BYTES && "is longer than the 128 KiB that Linux allows";
    if (problem)
      throw new CaperError(`The variable ${JSON.stringify(name)} ${problem}. Nothing ran.`, "invalid-request");
  }
  const text = JSON.stringify(passed);
  if (Buffer.byteLength(text) > MAX_BYTES) {
    throw new CaperError(
      "The environment is larger than 1 MiB. Unset the largest variables. Nothing ran.",
      "invalid-request",
    );
  }
  return Object.fromEntries(keys.map((key) => [key, seal(text, key, context)]));
}
