import { isUtf8 } from "node:buffer";
import { readFileSync, writeSync } from "node:fs";
import { constants } from "node:os";
import { buffer } from "node:stream/consumers";
import { tell } from "./terminal";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const INPUT_TIMEOUT_MS = 10_000;

export interface Interruption {
  signal: AbortSignal;
  exitCode(): number;
}

/** The process for which `hook` or `run` works: this one, or a `bin/relay` that the resident process serves. */
export interface Caller {
  pid: number;
  argsAreUtf8(): boolean;
  input(): Promise<Buffer>;
  /** As /proc/self/mountinfo gives them. */
  mounts(): string;
  write(descriptor: number, text: string): void;
  interruption(): Interruption;
}

function cancelOnSignal(): Interruption {
  const controller = new AbortController();
  let exitCode = 0;
  for (const name of SIGNALS) {
    process.on(name, () => {
      exitCode = 128 + constants.signals[name];
      if (controller.signal.aborted) process.exit(exitCode);
      tell("cancelling…");
      controller.abort();
    });
  }
  return { signal: controller.signal, exitCode: () => exitCode };
}

export const THIS_PROCESS: Caller = {
  pid: process.pid,
  argsAreUtf8: () => process.platform !== "linux" || isUtf8(readFileSync("/proc/self/cmdline")),
  input() {
    setTimeout(() => process.stdin.destroy(new Error("the hook's input did not arrive")), INPUT_TIMEOUT_MS).unref();
    return buffer(process.stdin);
  },
  mounts: () => (process.platform === "linux" ? readFileSync("/proc/self/mountinfo", "utf8") : ""),
  write: (descriptor, text) => void writeSync(descriptor, text),
  interruption: cancelOnSignal,
};
