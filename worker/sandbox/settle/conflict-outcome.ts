import { listOf } from "@/lib/domain/common/wording";
import type { Outcome } from "@/lib/domain/worker-protocol";
import { toDisplay } from "@/lib/entries/raw-path";
import type { FileInUse } from "@/worker/sandbox/layers/files-in-use";
import type { Obstacles } from "@/worker/sandbox/layers/obstacles";

const MAX_NAMED_PATHS = 200;

function describeUse(files: FileInUse[]): string {
  const users = new Set(files.flatMap((file) => file.users.map(({ pid, program }) => `${program} (process ${pid})`)));
  const uses = [...new Set(files.map(({ use }) => use))].join(" or ");
  const who = users.size > 0 ? listOf([...users]) : "another process";
  const names = listOf(files.map(({ path }) => toDisplay(path)));
  return `${names} ${files.length > 1 ? "are" : "is"} ${uses} by ${who}. Stop it and try again, or make the change through that program.`;
}

function describeLocks(locks: string[]): string {
  const names = listOf(locks.map(toDisplay));
  return `another git process holds ${names}. Let it finish and try again. If none is running, the lock is left over from a crash, and can be deleted.`;
}

export function conflictOutcome({ edited, gitLocks, inUse }: Obstacles): Outcome {
  const all = new Set([...edited, ...gitLocks, ...inUse.map(({ path }) => path)]);
  const paths = [...all].sort().slice(0, MAX_NAMED_PATHS).map(toDisplay);
  if (inUse.length > 0) return { kind: "conflict", paths, obstacle: describeUse(inUse) };
  return gitLocks.length > 0
    ? { kind: "conflict", paths, obstacle: describeLocks(gitLocks) }
    : { kind: "conflict", paths };
}
