import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import type { ToolLocations } from "@/lib/domain/files/tool-folders";
import type { Refusal } from "@/lib/domain/report";
import { flushAll } from "@/lib/entries/durable";
import type { CarriedState } from "@/worker/channel/messages";
import { completePlan, type FolderPlan } from "@/worker/sandbox/layers/plan";
import { volumeName } from "@/worker/sandbox/view/volumes";
import type { Deed } from "./authorship";

const FORMAT_VERSION = 4;
/** Version 3 has none of the optional fields, and no steps but moves and folders' attributes. */
const READABLE_VERSIONS = [3, FORMAT_VERSION];

/** The files that the agent's own tool is to change, each with the hashes of its content, or null for no file. */
export type Handover = { path: string; before: string | null; after: string | null }[];

/** All that a commit, and later an undo, needs besides the layers. It is written with the report. */
export interface Staged {
  reportHash: string;
  startedNs: string;
  plans: FolderPlan[];
  /** The volumes whose changes go to the session's layer. */
  sessionTargets: string[];
  conflicts: string[];
  refusals?: Refusal[];
  /** Where the caller's tools keep their caches. */
  locations?: ToolLocations;
  /** What the commit adds to the record of the agent's work. */
  deeds?: Deed[];
  shell?: CarriedState;
  handover?: Handover;
  overlayPrefix: string;
  /** A layer that was never flushed cannot be trusted after the machine has restarted. */
  machineBoot: string;
}

function stagedPath(folder: string): string {
  return `${folder}/staged.json`;
}

export function listingPath(folder: string, { target }: FolderPlan): string {
  return `${folder}/${volumeName(target)}.listing`;
}

export function completePlans(folder: string, { plans }: Staged): void {
  for (const plan of plans) if (plan.needsListing) completePlan(plan, readFileSync(listingPath(folder, plan)));
}

/** The files that must be on disk before a commit begins. */
export function stagedFiles(folder: string, { plans }: Staged): string[] {
  return [stagedPath(folder), ...plans.filter((plan) => plan.needsListing).map((plan) => listingPath(folder, plan))];
}

export function writeStaged(folder: string, staged: Staged, path = stagedPath(folder)): void {
  writeFileSync(path, JSON.stringify({ version: FORMAT_VERSION, ...staged }), { mode: 0o600 });
}

export async function replaceStaged(folder: string, staged: Staged): Promise<void> {
  const draft = `${stagedPath(folder)}.new`;
  writeStaged(folder, staged, draft);
  await flushAll([draft]);
  renameSync(draft, stagedPath(folder));
}

export function readStaged(folder: string): Staged | undefined {
  if (!existsSync(stagedPath(folder))) return undefined;
  try {
    const { version, ...staged } = JSON.parse(readFileSync(stagedPath(folder), "utf8"));
    return READABLE_VERSIONS.includes(version) ? staged : undefined;
  } catch (error) {
    // A power cut before the flush. No commit begins until this file is on disk.
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
