import { isWithin } from "@/lib/domain/common/paths";
import { innermost } from "@/lib/entries/paths";
import type { ReadFiles } from "@/worker/channel/messages";
import type { Cell } from "@/worker/sandbox/view/cells";
import { SPECIAL_FOLDERS } from "@/worker/sandbox/view/host-folders";

/** Editors and shell prompts rewrite git's index all the time, which changes nothing that was read from it. */
const GIT_INDEX = /\/\.git\/(?:.+\/)?index$/;

/** The machine's files that a command read. Those that it made or moved itself are none of them. */
export function readFilesOf({ execution, layout }: Cell, isIgnored: (path: string) => boolean): ReadFiles {
  const { trace, startedNs } = execution;
  const provided = [...SPECIAL_FOLDERS, ...layout.providedFolders()];
  const paths = [...trace.opened.keys()].filter((path) => {
    if (innermost(layout.volumes, path)?.kind === "session" || GIT_INDEX.test(path) || isIgnored(path)) return false;
    if (provided.some((folder) => isWithin(path, folder)) || path.endsWith(" (deleted)")) return false;
    const origin = trace.lineage.originOf(path);
    return trace.existed(path) !== false && (origin === undefined || origin === path);
  });
  return { startedNs: `${startedNs}`, paths };
}
