import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { errorCode } from "@/lib/domain/common/errors";
import { below } from "@/lib/entries/paths";
import { setFolderAttributes } from "./attributes";
import { InPlace } from "./in-place";
import { type FolderPlan, isWrite, type Step } from "./plan";
import { findConflicts, phasesOf } from "./steps";
import { Rename, type RootedPath, type System } from "./system";

export interface Reversal {
  /** The plan's folder, as an overlay shows it. */
  root: string;
  /** Has the commit's slots and packs, which stay as they are. */
  stored: string;
  scratch: string;
  committedNs: bigint | undefined;
}

/** Without root, an overlay cannot rename a folder that comes from below. */
function move(system: System, from: RootedPath, to: RootedPath): void {
  try {
    system.rename(from, to, Rename.noReplace);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    system.call("call", "mv", "-T", "--", below(...from), below(...to));
  }
}

/**
 * Takes a committed plan back in a layer that is thrown away if anything fails, so this needs no journal. Returns the
 * paths that someone has changed since, if there are any.
 */
export function reverseInLayer(system: System, plan: FolderPlan, reversal: Reversal): string[] {
  const { root, stored, scratch, committedNs } = reversal;
  const steps = phasesOf(plan, "undo").flat();
  const edited = steps.length > 0 ? findConflicts(plan, "undo", root, { committedNs }) : [];
  if (steps.length === 0 || edited.length > 0) return edited;

  const name = `.caper-${randomUUID()}`;
  const [slots, packs] = [below(root, name), below(scratch, name)];
  mkdirSync(packs);
  if (existsSync(`${stored}/slots`)) system.copyTree(`${stored}/slots`, slots);
  if (existsSync(InPlace.packPath(stored, "before"))) {
    copyFileSync(InPlace.packPath(stored, "before"), InPlace.packPath(packs, "before"));
  }
  const inPlace = new InPlace(system, root, packs, plan.attributes.filter(isWrite));
  inPlace.resetMarks();

  function take(step: Step): boolean {
    if (isWrite(step)) return inPlace.advance(step, () => {});
    const place: RootedPath = [root, step.path];
    if (step.kind === "attributes") {
      setFolderAttributes(system, place, step.after, step.extended?.[1]);
      return true;
    }
    // A step that was split has its slot inside another's.
    const slot: RootedPath = [slots, step.slot];
    mkdirSync(below(slots, step.slot).replace(/\/[^/]*$/, ""), { recursive: true });
    if (step.kind === "in") move(system, slot, place);
    else if (step.kind === "link") system.call("link", ...place, ...slot);
    else if (step.kind === "unlink") system.call("unlink", ...slot);
    else if (step.kind === "out") move(system, place, slot);
    else {
      const spare: RootedPath = [slots, `${step.slot}-spare`];
      move(system, place, spare);
      move(system, slot, place);
      move(system, spare, slot);
    }
    return true;
  }

  const stuck = steps.find((step) => !take(step));
  system.removeTrees(slots, packs);
  return stuck ? [stuck.path] : [];
}
