import type { Participant } from "@/worker/sandbox/layers/obstacles";
import type { FolderPlan } from "@/worker/sandbox/layers/plan";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import { volumeName } from "@/worker/sandbox/view/volumes";

/** Each of a command's plans with the real folder that it changes. `folder` is the command's own. */
export function participantsOf({ spec }: Sandbox, folder: string, plans: FolderPlan[]): Participant[] {
  return plans.map((plan) => {
    const known = [...spec.real, ...spec.shown].find(({ target }) => target === plan.target)?.source;
    const root = known ?? (spec.seesMachine && !spec.disposable ? plan.target : undefined);
    if (!root) throw new Error(`${plan.target} is not part of this sandbox`);
    return { plan, root, folder: `${folder}/${volumeName(plan.target)}` };
  });
}
