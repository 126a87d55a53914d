import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listNames } from "@/lib/entries/entries";

const MOUNT = "/sys/fs/cgroup";

interface Caps {
  memoryBytes: number;
  processes: number;
}

/** Each place where a session's cgroup can be made, with the settings that it takes there. */
function hierarchies({ memoryBytes, processes }: Caps): [folder: string, settings: Record<string, number>][] {
  // Version 2 gives no controllers to a child of a cgroup that has processes, so it goes at the top.
  if (existsSync(join(MOUNT, "cgroup.controllers")))
    return [[MOUNT, { "memory.max": memoryBytes, "pids.max": processes }]];
  const own = (controller: string): string =>
    join(
      MOUNT,
      controller,
      new RegExp(`^\\d+:${controller}:(.*)$`, "m").exec(readFileSync("/proc/self/cgroup", "utf8"))?.[1] ?? "",
    );
  return [
    [own("memory"), { "memory.limit_in_bytes": memoryBytes }],
    [own("pids"), { "pids.max": processes }],
  ];
}

/** Returns the files through which a process joins, or none if this user may not make cgroups. */
export function createCgroups(name: string, caps: Caps): string[] {
  try {
    return hierarchies(caps).map(([parent, settings]) => {
      const folder = join(parent, name);
      if (!existsSync(folder)) mkdirSync(folder);
      for (const [file, value] of Object.entries(settings))
        writeFileSync(join(folder, file), `${value}`, { flag: "r+" });
      return join(folder, "cgroup.procs");
    });
  } catch {
    removeCgroups(name);
    return [];
  }
}

export function removeCgroups(prefix: string): void {
  for (const [parent] of hierarchies({ memoryBytes: 0, processes: 0 })) {
    for (const name of listNames(parent).filter((entry) => entry.startsWith(prefix))) {
      try {
        rmdirSync(join(parent, name));
      } catch {
        // It still has a process, and goes at the next start.
      }
    }
  }
}
