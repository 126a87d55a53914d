import { writeFileSync } from "node:fs";
import { isWithin } from "@/lib/domain/common/paths";
import { isToolFile, type ToolLocations } from "@/lib/domain/files/tool-folders";
import type { Refusal } from "@/lib/domain/report";
import { below, innermost, relativeTo } from "@/lib/entries/paths";
import { toDisplay } from "@/lib/entries/raw-path";
import { addGitGuards } from "@/worker/sandbox/layers/git-guards";
import { findKeptFiles, type KeptFiles } from "@/worker/sandbox/layers/kept-files";
import { type FolderPlan, stepsOf } from "@/worker/sandbox/layers/plan";
import { planCommit } from "@/worker/sandbox/layers/planner";
import type { ObservedChange } from "@/worker/sandbox/report/observation";
import type { Databases } from "@/worker/sandbox/run/databases";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import type { Cell } from "@/worker/sandbox/view/cells";
import type { VolumeComparison } from "@/worker/sandbox/view/snapshot";
import { isReal } from "@/worker/sandbox/view/volumes";
import { limitReach } from "./limits-of-reach";
import { addOtherNames } from "./other-names";
import { listingPath } from "./staged";

const MAX_REFUSALS = 20;

/** What a command did to files, and what of that a commit will do to the machine. */
export interface Effects {
  changes: ObservedChange[];
  plans: FolderPlan[];
  conflicts: string[];
  refusals: Refusal[];
  /** Paths whose changes go nowhere. */
  discarded: string[];
  /** Paths whose changes go to the session's layer. */
  inSession: string[];
  /** Hard links that the command opened, and that did not yet show what it had written through another. */
  staleLinks: string[];
}

export interface EffectsContext {
  sandbox: Sandbox;
  cell: Cell;
  databases: Databases;
  locations: ToolLocations;
  /** The command's own folder. */
  folder: string;
}

type KeptComparison = VolumeComparison & { kept: KeptFiles };

function plan(context: EffectsContext, { volume, comparison, kept }: KeptComparison): ReturnType<typeof planCommit> {
  const { sandbox, cell, databases, locations, folder } = context;
  const { trace, startedNs } = cell.execution;
  const { target, source } = volume;
  const existed = (path: string): boolean | undefined => trace.existed(below(target, path));
  const planned = planCommit({ system: sandbox.system, startedNs, existed }, comparison, kept, target);
  const read = (): string[] =>
    [...trace.opened.keys()].filter((path) => isWithin(path, target)).map((path) => relativeTo(target, path));
  addGitGuards(planned.plan, source, read);
  databases.addGuards(planned.plan);
  if (planned.plan.needsListing) writeFileSync(listingPath(folder, planned.plan), comparison.listing, { mode: 0o600 });
  const conflicts = planned.conflicts.map((path) => below(target, path));
  if (volume.kind === "workspace") return { plan: planned.plan, conflicts };
  return {
    plan: { ...planned.plan, isOutside: true },
    conflicts: conflicts.filter((path) => !isToolFile(path, locations)),
  };
}

function keptFilesOf(
  { sandbox, cell, locations }: EffectsContext,
  { volume, comparison }: VolumeComparison,
): KeptFiles {
  const { target, source } = volume;
  function originOf(path: string, ifRenameFailed?: boolean): string | null | undefined {
    const origin = cell.execution.trace.lineage.originOf(below(target, path), ifRenameFailed);
    if (!origin) return origin === undefined ? undefined : null;
    // In a cache each path must be able to give way to another session's alone, which the two ends of a rename cannot.
    const isShared = volume.kind === "outside" && isToolFile(origin, locations);
    return isWithin(origin, target) && !isShared ? relativeTo(target, origin) : null;
  }
  return findKeptFiles({ system: sandbox.system, root: source, originOf }, comparison);
}

/** For a command that still runs, whose layers are too unsteady to plan a commit on. */
export function listEffects({ layout, snapshot, execution }: Cell, comparisons: VolumeComparison[]): Effects {
  const changes = snapshot.changes(comparisons, (path) => execution.trace.changerOf(path));
  const hasSession = comparisons.some(({ volume }) => volume.kind === "session");
  const isInSession = (path: string): boolean => innermost(layout.volumes, path)?.kind === "session";
  const inSession = hasSession ? changes.map(({ path }) => path).filter(isInSession) : [];
  return { changes, inSession, plans: [], conflicts: [], refusals: [], discarded: [], staleLinks: [] };
}

export function findEffects(context: EffectsContext, comparisons: VolumeComparison[]): Effects {
  const { sandbox, cell } = context;
  const { layout, execution } = cell;
  const reaches = comparisons
    .filter(({ volume }) => isReal(volume))
    .map((one) => limitReach(layout, sandbox.spec, one));
  const real = reaches.map(({ compared }): KeptComparison => ({ ...compared, kept: keptFilesOf(context, compared) }));
  const planned = real.map((one) => plan(context, one));
  const plans = planned.map((one) => one.plan).filter((one) => stepsOf(one).length > 0);
  const { changes, inSession } = listEffects(cell, comparisons);
  const named = addOtherNames(sandbox, layout, changes, real, (path) => execution.trace.existed(path) !== undefined);
  const divergent = real.flatMap(({ volume, kept }) =>
    kept.divergent.flat().map((path): Refusal => ({ path: below(volume.target, path), why: "links" })),
  );
  const refusals = [...reaches.flatMap((reach) => reach.refusals), ...named.refusals, ...divergent];
  return {
    changes: named.changes,
    plans,
    conflicts: [...new Set(planned.flatMap((one) => one.conflicts))],
    refusals: [...new Map(refusals.map(({ path, why }) => [path, { path: toDisplay(path), why }])).values()].slice(
      0,
      MAX_REFUSALS,
    ),
    discarded: reaches.flatMap((reach) => reach.discarded),
    inSession,
    staleLinks: named.stale.filter((path) => execution.trace.opened.has(path)),
  };
}
