import { below } from "@/lib/entries/paths";
import { type FileInUse, type FindUsers, findFilesInUse } from "./files-in-use";
import type { GitLocks } from "./git-locks";
import type { FolderPlan } from "./plan";
import { shareWithOthers } from "./shared-folders";
import { type Direction, findConflicts, type Moments } from "./steps";
import type { System } from "./system";

export interface Participant {
  plan: FolderPlan;
  /** The real folder. */
  root: string;
  /** Holds the command's upper layer for that folder, its slots and its packs. */
  folder: string;
}

/** What keeps a commit or an undo from beginning. Paths are absolute. */
export interface Obstacles {
  edited: string[];
  gitLocks: string[];
  inUse: FileInUse[];
}

export interface ObstacleSearch extends Moments {
  system: System;
  direction: Direction;
  participants: Participant[];
  /** Edits that were found when the plans were made. */
  knownEdits: string[];
  findUsers: FindUsers;
  /** Whether an absolute path is a tool's own cache, state or log. */
  isShared(path: string): boolean;
  /** Called before any step of the commit is split or taken back. */
  completePlans(): void;
  /** Stores plans that have changed, which recovery and undo will follow. */
  savePlans(): Promise<void>;
}

/** With nothing in the way, it returns undefined and git's locks are held. */
export async function findObstacles(search: ObstacleSearch, locks: GitLocks): Promise<Obstacles | undefined> {
  const { system, direction, participants, sinceNs } = search;
  const found: Obstacles = { edited: [...search.knownEdits], gitLocks: locks.take(), inUse: [] };
  const fitted = new Map<Participant, FolderPlan>();
  for (const participant of participants) {
    const { plan, root } = participant;
    let inUse = await findFilesInUse(system, participant, direction, search.findUsers);
    let edited = findConflicts(plan, direction, root, search);
    if (plan.isOutside && inUse.length + edited.length > 0) {
      search.completePlans();
      const isShared = (path: string): boolean => search.isShared(below(plan.target, path));
      const busy = new Set(inUse.map(({ path }) => path));
      const shared = shareWithOthers(plan, { root, direction, sinceNs, isShared, inUse: busy });
      fitted.set(participant, shared);
      edited = findConflicts(shared, direction, root, search);
      inUse = inUse.filter(({ path }) => !isShared(path));
    }
    found.edited = found.edited.concat(edited.map((path) => below(plan.target, path)));
    found.inUse = found.inUse.concat(inUse.map((file) => ({ ...file, path: below(plan.target, file.path) })));
  }
  if (found.edited.length + found.gitLocks.length + found.inUse.length > 0) return found;
  for (const [{ plan }, shared] of fitted) Object.assign(plan, shared, { needsListing: false });
  if (fitted.size > 0) await search.savePlans();
  return undefined;
}
