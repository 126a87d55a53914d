import { existsSync } from "node:fs";
import { listOf } from "@/lib/domain/common/wording";
import { isToolFile } from "@/lib/domain/files/tool-folders";
import type { Rewind } from "@/lib/domain/tool-call";
import { below } from "@/lib/entries/paths";
import { toDisplay } from "@/lib/entries/raw-path";
import { Journal } from "@/worker/sandbox/layers/journal";
import { type FolderPlan, hasSlots, type Step } from "@/worker/sandbox/layers/plan";
import { reverseInLayer } from "@/worker/sandbox/layers/reverse";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import { completePlans, readStaged, type Staged } from "@/worker/sandbox/settle/staged";
import type { Cell } from "@/worker/sandbox/view/cells";
import { volumeName } from "@/worker/sandbox/view/volumes";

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
export function rewindIn(
  { system, state }: Sandbox,
  cell: Cell,
  scratch: string,
  { commands, notes }: Rewind,
): string[] {
  const left = commands.flatMap(({ id, label }) => {
    const folder = `${state}/commands/${id}`;
    const staged = readStaged(folder);
    const own = ({ target }: FolderPlan): string => `${folder}/${volumeName(target)}`;
    if (!staged || staged.plans.some((plan) => hasSlots(plan) && !existsSync(`${own(plan)}/slots`))) {
      return `The worker no longer has what ${label} replaced, so its changes stay.`;
    }
    completePlans(folder, staged);
    for (const plan of staged.plans) {
      const edited = reverseInLayer(system, worthReversing(plan, staged), {
        root: cell.execution.root + plan.target.replace(/^\/$/, ""),
        stored: own(plan),
        scratch,
        committedNs: new Journal(folder, "commit").markedNs(),
      });
      const paths = listOf(edited.map((path) => toDisplay(below(plan.target, path))));
      if (edited.length > 0)
        throw new Error(`someone has changed ${paths} since ${label}, and a rewind would lose that`);
    }
    return staged.sessionTargets.length > 0 ? `What ${label} changed inside the sandbox's image stays.` : [];
  });
  return [...notes, ...left];
}
