import { blobIdOf } from "./content";
import type { Draft, ReportContext } from "./draft";
import { contentFinder, staysInReach } from "./moves";

/** Says of all lost content where it can be had again. `archived` maps content ids to the new archives that hold them. */
export function markRecoverability(
  drafts: Draft[],
  archived: Map<string, Draft>,
  { repositories, budget }: ReportContext,
): void {
  let find: ReturnType<typeof contentFinder> | undefined;

  function sourceOf(draft: Draft): Draft["recoverable"] {
    const { before, generated, folder } = draft;
    if (!before || generated || folder?.kind === "git") return "regenerable";
    if (!budget.hasTimeFor("look for copies of every lost file")) return "no";
    const path = draft.from ?? draft.path;
    try {
      if (repositories.holding(path)?.keeps(path, before)) return "git";
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      budget.gap(`git's history could not be checked for a copy of a lost file: ${error.message}.`);
    }
    // A link holds nothing but its target, which the report keeps.
    if (before.type === "symlink" || (folder?.kind === "dependencies" && draft.after)) return "regenerable";
    find ??= contentFinder(drafts.filter(({ sameContent }) => !sameContent));
    const archive = archived.size > 0 ? archived.get(blobIdOf(before) ?? "") : undefined;
    return [...find(draft), ...(archive ? [archive] : [])].some((copy) => staysInReach(draft, copy)) ? "copied" : "no";
  }

  for (const draft of drafts) {
    if (draft.lostShare || (draft.generated && draft.kind === "modified")) draft.recoverable = sourceOf(draft);
  }
}
