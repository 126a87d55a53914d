import { posix } from "node:path";
import { isWithin } from "@/lib/domain/common/paths";
import { shortPath } from "@/lib/domain/files/path-kinds";
import { temporaryFolderOf, toolFolderOf } from "@/lib/domain/files/tool-folders";
import { usualFolderOf } from "@/lib/domain/files/usual-folders";
import { scriptOf } from "@/lib/domain/processes/process-tree";
import { isPackageManager } from "@/lib/domain/processes/programs";
import type { Process } from "@/lib/domain/report";
import type { Repositories } from "./git/repositories";
import type { Observation, ObservedChange } from "./observation";
import type { Surroundings } from "./surroundings";

/** Each process, with whether its code is the machine's or a package's. */
export function withInstalled(
  observation: Observation,
  surroundings: Surroundings,
  repositories: Repositories,
): Process[] {
  const { view, workspace, cwd, authorship, opened, processes } = observation;
  const files = new Map<string, boolean>();
  const traced = new Map<string, Process>();
  let written: Map<string, ObservedChange> | undefined;

  function isInPackage(path: string): boolean {
    if (surroundings.markOf(path, false, view.before(path))) return true;
    if (toolFolderOf(path, observation)?.kind === "packages") return true;
    const isThere = usualFolderOf(shortPath(path, observation))?.kind === "dependencies";
    return isThere && repositories.stateOf(path) === "ignored";
  }

  function isInstalledFile(path: string): boolean {
    written ??= new Map(
      observation.changes
        .filter(({ after, sameContent }) => after && !sameContent)
        .map((change) => [change.path, change]),
    );
    const change = written.get(path);
    // Processes come in the order that they started. With the writer yet to be seen, as when pip upgrades itself, it was the earlier version that ran.
    const writer = change && traced.get(change.process ?? "");
    if (writer)
      return writer.isInstalled === true && isPackageManager(posix.basename(scriptOf(writer) ?? writer.executable));
    const entry = view.before(path);
    if (!entry) return false;
    const isOwn = isWithin(path, workspace);
    const isLocal = isOwn || temporaryFolderOf(path, observation) !== undefined;
    const deed = isLocal ? authorship.of(path, entry) : undefined;
    if ((deed && !deed.byTool) || (!path.startsWith("/usr/") && repositories.holding(path)?.tracks(path))) return false;
    return isOwn || deed ? isInPackage(path) : true;
  }

  function isInstalled(path: string): boolean {
    if (!files.has(path)) files.set(path, isInstalledFile(path));
    return files.get(path) === true;
  }

  function isInstalledScript(script: string, process: Process): boolean {
    // `#!/usr/bin/env node` hands on the script's name as it was typed, and the kernel has already found the file.
    const caller = traced.get(process.parent ?? "");
    if (caller?.pid === process.pid && caller.args[0] && posix.basename(caller.args[0]) === posix.basename(script))
      return caller.isInstalled === true;
    // A module that the interpreter finds by name, as in `python -m pip`.
    if (!/[/.]/.test(script) && process.args.includes("-m"))
      return !view.after(`${cwd}/${script}`) && !view.after(`${cwd}/${script}.py`);
    const path = posix.resolve(cwd, script);
    return (script.startsWith("/") || opened.has(path) || view.after(path)?.type === "symlink") && isInstalled(path);
  }

  for (const process of processes) {
    const script = scriptOf(process);
    const installed = isInstalled(process.executable) && (script === undefined || isInstalledScript(script, process));
    traced.set(process.id, { ...process, isInstalled: installed || undefined });
  }
  return [...traced.values()];
}
