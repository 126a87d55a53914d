import { existsSync } from "node:fs";
import { listOf } from "@/lib/domain/common/wording";
import { isToolFile } from "@/lib/domain/files/tool-folders";
import type { Rewind } from "@/lib/domain/tool-call";
import { below } from "@/lib/entries/paths";
import { toDisplay } from "@/lib/entries/raw-path";
import { Journal } from "@/worker/sandbox/layers/journal";
import { type FolderPlan, hasSlots, type Step } from "@/worker/sandbox/layers/plan";
import { reverseInLayer, type Witness } from "@/worker/sandbox/layers/reverse";
import { completePlans, readStaged, type Staged } from "@/worker/sandbox/settle/staged";
import { volumeName } from "@/worker/sandbox/view/volumes";
import type { Stage } from "./performance";

const GIT_OBJECT = /(?:^|\/)\.git\/(?:modules\/.+\/)?objects\/[^/]/;

/** Caches stay as they are, and so do git's new objects, which a person's later commit may need. */
function worthReversing(plan: FolderPlan, { locations }: Staged): FolderPlan {
  const isCached = (path: string): boolean =>
    plan.isOutside === true && locations !== undefined && isToolFile(below(plan.target, path), locations);
  const isNewObject = (step: Step): boolean =>
    step.kind === "in" && step.after !== undefined && !step.origin && GIT_OBJECT.test(below(plan.target, step.path));
  const slotsLeft = new Set(
    [...plan.removals, ...plan.placements].flatMap((step) =>
      "slot" in step && (isCached(step.path) || isNewObject(step)) ? step.slot : [],
    ),
  );
  const kept = (steps: Step[]): Step[] =>
    steps.filter((step) => ("slot" in step ? !slotsLeft.has(step.slot) : !isCached(step.path)));
  const undo = plan.guards.undo.filter(([path]) => !isCached(path));
  const [removals, placements, attributes] = [kept(plan.removals), kept(plan.placements), kept(plan.attributes)];
  return { ...plan, removals, placements, attributes, guards: { commit: [], undo } };
}

/**
 * Undoes the commands one after another in the cell's layer, which then holds the whole rewind as one change. Returns
 * what it had to leave, and throws if someone has edited what it would take back.
 */
export async function rewindIn({ sandbox, cell, links, folder: own }: Stage, rewind: Rewind): Promise<string[]> {
  const { root, trace } = cell.execution;
  const witness: Witness = {
    rename: (from, to) => trace.lineage.rename(from, to),
    link: (from, to) => trace.lineage.link(from, to),
    remove: (path) => trace.lineage.remove(path),
    openLinked: (path) => links.noteOpening(path, root),
  };
  const notes = [...rewind.notes];
  for (const { id, label, state = sandbox.state } of rewind.commands) {
    const folder = `${state}/commands/${id}`;
    const staged = readStaged(folder);
    const stored = ({ target }: FolderPlan): string => `${folder}/${volumeName(target)}`;
    if (!staged || staged.plans.some((plan) => hasSlots(plan) && !existsSync(`${stored(plan)}/slots`))) {
      notes.push(`The worker no longer has what ${label} replaced, so its changes stay.`);
      continue;
    }
    completePlans(folder, staged);
    for (const plan of staged.plans) {
      const edited = await reverseInLayer(sandbox.system, worthReversing(plan, staged), {
        root: root + plan.target.replace(/^\/$/, ""),
        stored: stored(plan),
        scratch: `${own}/scratch`,
        committedNs: new Journal(folder, "commit").markedNs(),
        witness,
      });
      const paths = listOf(edited.map((path) => toDisplay(below(plan.target, path))));
      if (edited.length > 0)
        throw new Error(`someone has changed ${paths} since ${label}, and a rewind would lose that.`);
    }
    if (staged.sessionTargets.length > 0) notes.push(`What ${label} changed inside the sandbox's image stays.`);
  }
  return notes;
}
