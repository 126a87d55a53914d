import { counted, listOf } from "@/lib/domain/common/wording";
import { shortPath } from "@/lib/domain/files/path-kinds";
import { isToolFile, temporaryFolderOf } from "@/lib/domain/files/tool-folders";
import type { UsualFolder } from "@/lib/domain/files/usual-folders";
import type { ProcessTree } from "@/lib/domain/processes/process-tree";
import type { Entry, FileChange, Signal } from "@/lib/domain/report";
import { toDisplay } from "@/lib/entries/raw-path";
import type { Deed } from "@/worker/sandbox/settle/authorship";
import type { Budget } from "./budget";
import type { Repositories } from "./git/repositories";
import type { Observation, ObservedChange, ObservedEntry } from "./observation";

interface Fields
  extends Omit<FileChange, "id" | "before" | "after">,
    Pick<ObservedChange, "before" | "after" | "sameContent" | "extendedAttributes"> {
  short: string;
  /** The tool's folder with whose other changes this one may be folded. Its path is absolute. */
  bulk?: UsualFolder;
  /** What the agent last did to this file, if no one has changed it since. */
  deed?: Deed;
}

/** A change with the facts gathered so far. Each step gives a new one. Paths are still raw, and nothing is masked. */
export type Change = Readonly<Fields>;
export type Facts = Partial<Fields>;

/** What each step of building a report works with. */
export interface ReportContext {
  observation: Observation;
  tree: ProcessTree;
  repositories: Repositories;
  budget: Budget;
}

function kindOf({ before, after, sameContent, from, extendedAttributes }: ObservedChange): FileChange["kind"] {
  if (!after) return "deleted";
  if (!before) return after.type === "symlink" ? "linked" : "created";
  if (from !== undefined) return "renamed";
  if (!sameContent) return "modified";
  return !extendedAttributes && before.mode === after.mode && before.uid === after.uid && before.gid === after.gid
    ? "touched"
    : "mode";
}

export function changeOf(observed: ObservedChange, observation: Observation): Change {
  return { ...observed, kind: kindOf(observed), short: shortPath(observed.path, observation) };
}

export function withSignals({ signals = [] }: Facts, ...more: Signal[]): Signal[] | undefined {
  return signals.length + more.length > 0 ? [...signals, ...more] : undefined;
}

/** The file that now holds content it did not hold before. */
export function writtenFile({ after, sameContent, kind }: Change): ObservedEntry | undefined {
  return after?.type === "file" && (!sameContent || kind === "renamed") ? after : undefined;
}

/** Temporary folders, caches and images are cleared, so what is put there is as good as gone. */
export function isLasting(
  { path, area, inImage }: Pick<Change, "path" | "area" | "inImage">,
  { observation }: ReportContext,
): boolean {
  return area === "workspace" || !(inImage || isToolFile(path, observation) || temporaryFolderOf(path, observation));
}

function entryOf({ type, mode, uid, gid, size, target }: ObservedEntry): Entry {
  return { type, mode, uid, gid, size, target: target && toDisplay(target) };
}

export function fileChangeOf(change: Change, id: string): FileChange {
  const { short: _short, bulk: _bulk, deed: _deed, sameContent: _same, extendedAttributes, ...facts } = change;
  const remarks = [
    change.sameFileAs && `changed through its hard link ${toDisplay(change.sameFileAs)}`,
    change.unseenLinks && `${counted(change.unseenLinks, "more hard link")} could not be found, and would change too`,
    extendedAttributes && `extended attributes changed: ${listOf(extendedAttributes.map(toDisplay))}`,
  ].filter((remark) => typeof remark === "string");
  return {
    id,
    ...facts,
    path: toDisplay(change.path),
    from: change.from && toDisplay(change.from),
    sameFileAs: change.sameFileAs && toDisplay(change.sameFileAs),
    details: remarks.length > 0 ? [...remarks, ...(change.details ?? [])] : change.details,
    before: change.before && entryOf(change.before),
    after: change.after && entryOf(change.after),
  };
}
