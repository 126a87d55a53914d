import { dirname } from "node:path";
import type { MountSettings } from "dockerode";
import { isWithin } from "@/lib/domain/common/paths";
import { readMounts } from "@/worker/files/mount-table";
import { innermost } from "@/worker/files/paths";

/** Everything of Caper's and of the host's is below this, which the sandbox hides. */
export const CONTAINER_FOLDER = "/caper";

export function insideContainer(hostPath: string): string {
  return `${CONTAINER_FOLDER}/host${hostPath}`;
}

function bind(source: string): MountSettings {
  const options = { Propagation: "", NonRecursive: true } as unknown as MountSettings["BindOptions"];
  return { Type: "bind", Source: source, Target: insideContainer(source), BindOptions: options };
}

export function bindEach(folders: string[]): MountSettings[] {
  return [...new Set(folders)].map(bind);
}

/**
 * A commit renames files from the layers into the workspace, and a rename cannot cross two binds. So the nearest folder
 * that holds both is bound instead, unless that is the whole machine. Only the supervisor sees it.
 */
export function bindTogether(state: string, folders: string[]): MountSettings[] {
  const mounts = readMounts();
  const mountOf = (path: string): string | undefined => innermost(mounts, path)?.target;
  const [workspace = state] = folders;
  let shared = state;
  while (!isWithin(workspace, shared)) shared = dirname(shared);
  if (shared === "/" || mountOf(workspace) !== mountOf(state)) return bindEach([state, ...folders]);
  return bindEach([
    shared,
    ...folders.filter((folder) => !isWithin(folder, shared) || mountOf(folder) !== mountOf(shared)),
  ]);
}
