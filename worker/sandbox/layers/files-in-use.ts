import { baseName } from "@/lib/domain/common/paths";
import { statEntry } from "@/lib/entries/entries";
import { below } from "@/lib/entries/paths";
import type { FileUser, OpenFile } from "@/worker/channel/messages";
import { changesBytes } from "./in-place";
import { type FolderPlan, isMove, isWrite } from "./plan";
import { type Direction, phasesOf } from "./steps";
import type { System } from "./system";

export interface FileInUse {
  /** Relative to the plan's folder. */
  path: string;
  use: "locked" | "mapped";
  users: FileUser[];
}

/** For each file, the processes that have locked or mapped it. Only the worker can see the machine's processes. */
export type FindUsers = (files: OpenFile[]) => Promise<FileUser[][]>;

/** Naming more would tell the reader nothing new. */
const MAX_NAMED_LOCKS = 20;

export function usesOf(system: System, root: string, paths: string[]): string[] {
  return paths.length > 0 ? system.callForList(["uses", root, ...paths]) : [];
}

/**
 * The files that cannot be changed safely now. A lock does not reach into the sandbox, so the command did not wait for
 * it. A write through a mapping may leave a file's times as they were, so no check would notice it.
 */
export async function findFilesInUse(
  system: System,
  { plan, root }: { plan: FolderPlan; root: string },
  direction: Direction,
  findUsers: FindUsers,
): Promise<FileInUse[]> {
  const steps = phasesOf(plan, direction).flat();
  const renamed = new Set(plan.placements.flatMap((step) => (isMove(step) && step.origin ? [step.slot] : [])));
  const written = new Set(steps.flatMap((step) => (isWrite(step) && changesBytes(step) ? [step.before.path] : [])));
  const replaced = steps.flatMap((step) => {
    const isLost = isMove(step) && step.before && (step.kind === "swap" || !renamed.has(step.slot));
    return isLost ? [step.path] : [];
  });
  const paths = [...new Set([...(plan.databases ?? []), ...written, ...replaced])];
  const uses = usesOf(system, root, paths);
  const locked = paths.filter((_, index) => uses[index] === "locked");
  const open = paths.filter((path, index) => uses[index] === "open" && written.has(path));
  const asked = [...locked.slice(0, MAX_NAMED_LOCKS), ...open];
  if (asked.length === 0) return [];

  const users = await findUsers(
    asked.map((path, index) => {
      const { dev = 0n, ino = 0n } = statEntry(below(root, path)) ?? {};
      return { device: `${dev}`, inode: `${ino}`, name: baseName(path), isLocked: index < asked.length - open.length };
    }),
  );
  const usersOf = new Map(asked.map((path, index) => [path, users[index] ?? []]));
  return [
    ...locked.map((path): FileInUse => ({ path, use: "locked", users: usersOf.get(path) ?? [] })),
    ...open
      .map((path): FileInUse => ({ path, use: "mapped", users: usersOf.get(path) ?? [] }))
      .filter((file) => file.users.length > 0),
  ];
}
