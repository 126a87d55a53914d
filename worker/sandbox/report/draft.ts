import { counted, listOf } from "@/lib/domain/common/wording";
import { type RoutineFolder, shortPath } from "@/lib/domain/files/path-kinds";
import type { ProcessTree } from "@/lib/domain/processes/process-tree";
import type { Entry, FileChange, Signal } from "@/lib/domain/report";
import { toDisplay } from "@/lib/entries/raw-path";
import type { Budget } from "./budget";
import type { Repositories } from "./git/repositories";
import type { Observation, ObservedChange, ObservedEntry } from "./observation";

/** A change while its evidence is gathered. Paths are still raw, and nothing is masked. */
export interface Draft
  extends Omit<FileChange, "id" | "before" | "after">,
    Pick<ObservedChange, "before" | "after" | "sameContent" | "extendedAttributes"> {
  short: string;
  folder?: RoutineFolder;
  /** Never folded, whatever folder it is in. */
  notable?: boolean;
  folded?: boolean;
}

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

export function draftOf(change: ObservedChange, observation: Observation): Draft {
  const { path, area, before, after, sameContent, from, process, sameFileAs, unseenLinks } = change;
  return {
    path,
    area,
    before,
    after,
    sameContent,
    from,
    process,
    sameFileAs,
    unseenLinks,
    extendedAttributes: change.extendedAttributes,
    reach: undefined,
    kind: kindOf(change),
    short: shortPath(path, observation),
    folder: undefined,
    notable: false,
    folded: false,
  };
}

export function addSignals(draft: Draft, ...signals: Signal[]): void {
  if (signals.length > 0) draft.signals = [...(draft.signals ?? []), ...signals];
}

/** The file that now holds content it did not hold before. */
export function writtenFile({ after, sameContent, kind }: Draft): ObservedEntry | undefined {
  return after?.type === "file" && (!sameContent || kind === "renamed") ? after : undefined;
}

function entryOf({ type, mode, uid, gid, size, target }: ObservedEntry): Entry {
  return { type, mode, uid, gid, size, target: target && toDisplay(target) };
}

export function fileChangeOf(draft: Draft, id: string): FileChange {
  const {
    short: _short,
    folder: _folder,
    notable: _notable,
    folded: _folded,
    sameContent: _same,
    extendedAttributes,
    ...change
  } = draft;
  const remarks = [
    draft.sameFileAs && `changed through its hard link ${toDisplay(draft.sameFileAs)}`,
    draft.unseenLinks && `${counted(draft.unseenLinks, "more hard link")} could not be found, and would change too`,
    extendedAttributes && `extended attributes changed: ${listOf(extendedAttributes.map(toDisplay))}`,
  ].filter((remark) => typeof remark === "string");
  return {
    id,
    ...change,
    path: toDisplay(draft.path),
    from: draft.from && toDisplay(draft.from),
    sameFileAs: draft.sameFileAs && toDisplay(draft.sameFileAs),
    details: remarks.length > 0 ? [...remarks, ...(draft.details ?? [])] : draft.details,
    before: draft.before && entryOf(draft.before),
    after: draft.after && entryOf(draft.after),
  };
}
