import { readdirSync, readFileSync } from "node:fs";
import type { FileUser, OpenFile } from "@/worker/channel/messages";

const MAX_USERS = 5;

/** A process can end at any moment, and another user's cannot be read. */
function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function linesOf(path: string): string[] {
  return unlessUnreadable(() => readFileSync(path, "utf8").split("\n")) ?? [];
}

function namesIn(folder: string): string[] {
  return unlessUnreadable(() => readdirSync(folder)) ?? [];
}

/** As the kernel prints a device: its major and minor numbers, in hex. */
function deviceOf({ device }: OpenFile): string {
  const number = BigInt(device);
  const parts = [(number >> 8n) & 0xfffn, (number & 0xffn) | ((number >> 12n) & 0xffffff00n)];
  return parts.map((part) => part.toString(16).padStart(2, "0")).join(":");
}

/** Btrfs and overlays print another device here than `stat` gives, so the name can stand in for it. */
function isMapping(line: string, file: OpenFile): boolean {
  return line.includes(` ${file.inode} `) && (line.includes(` ${deviceOf(file)} `) || line.endsWith(`/${file.name}`));
}

function lockLinesOf(pid: string): string[] {
  return namesIn(`/proc/${pid}/fdinfo`)
    .flatMap((descriptor) => linesOf(`/proc/${pid}/fdinfo/${descriptor}`))
    .filter((line) => line.startsWith("lock:"));
}

/** The machine's processes that have each file locked or, if it is not locked, mapped. */
export function findFileUsers(files: OpenFile[]): FileUser[][] {
  const searches = files.map((file) => ({ file, pids: new Set<string>() }));
  const locked = searches.filter(({ file }) => file.isLocked);
  const open = searches.filter(({ file }) => !file.isLocked);
  // This list also has other users' locks, but for some kinds no process, or one that has ended.
  for (const line of locked.length > 0 ? linesOf("/proc/locks") : []) {
    const [, pid, inode] = /^\d+: (?!->).* (\d+) \w+:\w+:(\d+) /.exec(line) ?? [];
    for (const { file, pids } of locked) if (pid && inode === file.inode) pids.add(pid);
  }
  for (const pid of namesIn("/proc").filter((name) => /^\d+$/.test(name))) {
    for (const line of locked.length > 0 ? lockLinesOf(pid) : []) {
      for (const { file, pids } of locked) if (line.includes(`:${file.inode} `)) pids.add(pid);
    }
    for (const line of open.length > 0 ? linesOf(`/proc/${pid}/maps`) : []) {
      for (const { file, pids } of open) if (isMapping(line, file)) pids.add(pid);
    }
  }
  return searches.map(({ pids }) =>
    [...pids]
      .flatMap((pid) => {
        const [program] = linesOf(`/proc/${pid}/comm`);
        return program ? [{ pid: Number(pid), program }] : [];
      })
      .slice(0, MAX_USERS),
  );
}
