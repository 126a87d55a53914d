import type { Attributes, ExtendedAttributes } from "./attributes";
import type { Range } from "./byte-ranges";
import type { Tree } from "./expectation";
import { stampOf } from "./expectation";
import { parseListing } from "./listing";

/** `out` moves an entry into its slot, `in` moves the slot's entry into place, and `swap` does both at once. */
export interface MoveStep {
  kind: "out" | "in" | "swap";
  path: string;
  slot: string;
  before?: Tree;
  after?: Tree;
  /** The real file that an earlier step puts into the slot. */
  origin?: string;
}

/** `link` gives a real file a second name in a slot, and `unlink` takes that name away. */
export interface LinkStep {
  kind: "link" | "unlink";
  path: string;
  slot: string;
}

export interface AttributesStep {
  kind: "attributes";
  path: string;
  before: Attributes;
  after: Attributes;
  extended?: [before: ExtendedAttributes, after: ExtendedAttributes];
}

/** One side of a file that is changed in place. Its bytes of the step's ranges are in a pack, from `offset` on. */
export interface FileState extends Tree {
  size: number;
  mtimeNs: string;
  attributes: Attributes;
  extended?: ExtendedAttributes;
  pack: "before" | "after";
  offset: number;
}

export interface WriteStep {
  kind: "write";
  path: string;
  /** Counts the plan's writes. */
  index: number;
  ranges: Range[];
  before: FileState;
  after: FileState;
}

/** Each step has an inverse, and is atomic or can be finished after a crash. */
export type Step = MoveStep | LinkStep | AttributesStep | WriteStep;

/**
 * What must hold around the steps: a free name, a taken one, a folder that is no link, a folder with these attributes,
 * or no file at or below the path written by anyone else.
 */
export type Guard = [path: string, expected: "absent" | "present" | "folder" | "unwritten" | Attributes];

/** How a real folder becomes what a command saw. It is stored, so its shape is part of the staged format. */
export interface FolderPlan {
  target: string;
  /** Entries of the upper layer, innermost first, each with its slot, or null for one that is only in the way. */
  sources: [path: string, slot: string | null][];
  /** By their paths before the command. */
  removals: Step[];
  placements: Step[];
  /** Changes in place, by their paths after the command. */
  attributes: Step[];
  guards: { commit: Guard[]; undo: Guard[] };
  /** Something passes through a slot, so each list of steps must be finished before the next begins. */
  renamesFolders: boolean;
  /** The placed trees leave out files, which `completePlan` takes from the layer's listing. */
  needsListing?: boolean;
  /** The lock files by which git keeps other writers away from what the steps change. */
  gitLocks?: string[];
  /** SQLite databases that the steps change, if only through their logs. */
  databases?: string[];
  /** Other programs make folders here all the time, so one that both have made is no conflict. */
  isOutside?: boolean;
}

export function isMove(step: Step): step is MoveStep {
  return step.kind === "in" || step.kind === "out" || step.kind === "swap";
}

export function isWrite(step: Step): step is WriteStep {
  return step.kind === "write";
}

export function stepsOf({ removals, placements, attributes }: FolderPlan): Step[] {
  return [...removals, ...placements, ...attributes];
}

export function hasSlots(plan: FolderPlan): boolean {
  return stepsOf(plan).some((step) => "slot" in step);
}

export function invert(step: Step): Step {
  switch (step.kind) {
    case "attributes": {
      const extended: AttributesStep["extended"] = step.extended && [step.extended[1], step.extended[0]];
      return { ...step, before: step.after, after: step.before, extended };
    }
    case "write":
      return { ...step, before: step.after, after: step.before };
    case "link":
    case "unlink":
      return { ...step, kind: step.kind === "link" ? "unlink" : "link" };
    default: {
      const kind = ({ in: "out", out: "in", swap: "swap" } as const)[step.kind];
      return { ...step, kind, before: step.after, after: step.before };
    }
  }
}

/** Adds the files that the plan left out. Only taking a step back, or splitting one, needs them. */
export function completePlan(plan: FolderPlan, listing: Buffer): void {
  const folders = parseListing(listing, plan.target);
  for (const { after } of plan.placements.filter(isMove)) {
    if (!after) continue;
    const { path, entries } = after;
    const known = new Set(entries.map(([suffix]) => suffix));
    const inside = entries.flatMap(([suffix, stamp]) => (stamp && folders.get(path + suffix)) || []);
    for (const node of inside) {
      const suffix = node.path.slice(path.length);
      if (node.stats.isFile() && !known.has(suffix)) entries.push([suffix, stampOf(node.stats)]);
    }
  }
}
