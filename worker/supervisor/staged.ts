import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { FolderPlan } from "@/worker/layers/plan";
import type { CarriedState } from "./protocol";
import { volumeName } from "./volumes";

const FORMAT_VERSION = 3;

/** All that a commit, and later an undo, needs besides the layers. It is written once, with the report. */
export interface Staged {
  reportHash: string;
  startedNs: string;
  plans: FolderPlan[];
  /** The volumes outside the workspace in which something changed. */
  sessionTargets: string[];
  conflicts: string[];
  shell?: CarriedState;
  overlayPrefix: string;
  /** A layer that was never flushed cannot be trusted after the machine has restarted. */
  machineBoot: string;
}

export const MACHINE_BOOT = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();

function stagedPath(folder: string): string {
  return `${folder}/staged.json`;
}

export function listingPath(folder: string, { target }: FolderPlan): string {
  return `${folder}/${volumeName(target)}.listing`;
}

/** The files that must be on disk before a commit begins. */
export function stagedFiles(folder: string, { plans }: Staged): string[] {
  return [stagedPath(folder), ...plans.filter((plan) => plan.needsListing).map((plan) => listingPath(folder, plan))];
}

export function writeStaged(folder: string, staged: Staged): void {
  writeFileSync(stagedPath(folder), JSON.stringify({ version: FORMAT_VERSION, ...staged }), { mode: 0o600 });
}

/** Version 1 kept a tree's entries in an object, by suffix. */
function upgradeEntries(key: string, value: unknown): unknown {
  if (key !== "entries") return value;
  return Object.entries(value as Record<string, string[] | null>).map(([suffix, rest]) => [suffix, ...(rest ?? [])]);
}

export function readStaged(folder: string): Staged | undefined {
  if (!existsSync(stagedPath(folder))) return undefined;
  try {
    const { version, ...staged } = JSON.parse(readFileSync(stagedPath(folder), "utf8"));
    if (version === 1) return { ...staged, plans: JSON.parse(JSON.stringify(staged.plans), upgradeEntries) };
    // Version 2 had no listings.
    return version === 2 || version === FORMAT_VERSION ? staged : undefined;
  } catch (error) {
    // A power cut before the flush. No commit begins until this file is on disk.
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
