import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { errorCode } from "@/lib/domain/common/errors";
import { statEntry } from "@/lib/entries/entries";
import { below, relativeParent } from "@/lib/entries/paths";
import { toBytes } from "@/lib/entries/raw-path";
import { setFolderAttributes } from "./attributes";
import { InPlace } from "./in-place";
import { type FolderPlan, isWrite, type LinkStep, type MoveStep } from "./plan";
import { findConflicts, phasesOf } from "./steps";
import { Rename, type System } from "./system";

/** Hears what the observer would have of a command, so that the layer's commit keeps files' identities. */
export interface Witness {
  rename(from: string, to: string): void;
  link(from: string, to: string): void;
  remove(path: string): void;
  /** Before a write to a file that has several names. */
  openLinked(path: string): Promise<void>;
}

export interface Reversal {
  /** The plan's folder, as an overlay shows it. */
  root: string;
  /** Has the commit's slots and packs, which stay as they are. */
  stored: string;
  scratch: string;
  committedNs: bigint | undefined;
  witness: Witness;
}

/**
 * Takes a committed plan back in a layer that is thrown away if anything fails, so this needs no journal. Returns the
 * paths that someone has changed since, if there are any.
 */
export async function reverseInLayer(system: System, plan: FolderPlan, reversal: Reversal): Promise<string[]> {
  const { root, stored, scratch, committedNs, witness } = reversal;
  const steps = phasesOf(plan, "undo").flat();
  const edited = steps.length > 0 ? findConflicts(plan, "undo", root, { committedNs }) : [];
  if (steps.length === 0 || edited.length > 0) return edited;

  const slots = `.caper-${randomUUID()}`;
  const packs = below(scratch, slots);
  mkdirSync(packs);
  if (existsSync(`${stored}/slots`)) system.copyTree(`${stored}/slots`, below(root, slots));
  if (existsSync(InPlace.packPath(stored, "before"))) {
    copyFileSync(InPlace.packPath(stored, "before"), InPlace.packPath(packs, "before"));
  }
  const inPlace = new InPlace(system, root, packs, plan.attributes.filter(isWrite));
  inPlace.resetMarks();
  const seen = (path: string): string => below(plan.target, path);
  witness.remove(seen(slots));

  function move(from: string, to: string): void {
    try {
      system.rename([root, from], [root, to], Rename.noReplace);
    } catch (error) {
      // Without root, an overlay cannot rename a folder that comes from below.
      if (errorCode(error) !== "EXDEV") throw error;
      system.call("call", "mv", "-T", "--", below(root, from), below(root, to));
    }
    witness.rename(seen(from), seen(to));
  }

  function changeName({ kind, path, slot: name }: MoveStep | LinkStep): void {
    const slot = below(slots, name);
    mkdirSync(toBytes(below(root, relativeParent(slot))), { recursive: true });
    if (kind === "in") move(slot, path);
    else if (kind === "out") move(path, slot);
    else if (kind === "unlink") system.call("unlink", root, slot);
    else if (kind === "link") {
      system.call("link", root, path, root, slot);
      witness.link(seen(path), seen(slot));
    } else {
      move(path, `${slot}-spare`);
      move(slot, path);
      move(`${slot}-spare`, slot);
    }
  }

  for (const step of steps) {
    const { path } = step;
    if (step.kind === "attributes") setFolderAttributes(system, [root, path], step.after, step.extended?.[1]);
    else if (step.kind !== "write") changeName(step);
    else {
      if ((statEntry(below(root, path))?.nlink ?? 0) > 1) await witness.openLinked(seen(path));
      if (!inPlace.advance(step, () => {})) return [path];
    }
  }
  system.removeTrees(below(root, slots), packs);
  return [];
}
