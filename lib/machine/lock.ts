import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "@/lib/domain/common/errors";
import { isAlive, processIdentity } from "./processes";

export type LockAttempt = { kind: "taken"; release(): void } | { kind: "busy"; pid: number };

/**
 * A lock is a folder with one file, named after its holder. A rename replaces only an empty folder, and only a dead
 * holder's file is ever removed by others, so two processes that clear a stale lock together cannot both take it.
 */
export function tryLock(path: string): LockAttempt {
  const me = processIdentity(process.pid) ?? String(process.pid);
  const draft = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  for (;;) {
    mkdirSync(draft, { recursive: true });
    writeFileSync(join(draft, me), "");
    try {
      renameSync(draft, path);
      return { kind: "taken", release: () => rmSync(join(path, me), { force: true }) };
    } catch (error) {
      rmSync(draft, { recursive: true });
      if (errorCode(error) !== "ENOTEMPTY" && errorCode(error) !== "EEXIST") throw error;
    }
    for (const holder of readdirSync(path)) {
      if (isAlive(holder)) return { kind: "busy", pid: Number.parseInt(holder, 10) };
      rmSync(join(path, holder), { force: true });
    }
  }
}

export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  let lock = tryLock(path);
  while (lock.kind === "busy") {
    await sleep(200);
    lock = tryLock(path);
  }
  try {
    return await work();
  } finally {
    lock.release();
  }
}
