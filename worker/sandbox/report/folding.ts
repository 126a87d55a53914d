import { groupBy } from "@/lib/domain/common/lists";
import { parentOf } from "@/lib/domain/common/paths";
import { HUGE_BYTES } from "@/lib/domain/files/modes";
import { isData, isIrreplaceable } from "@/lib/domain/files/path-kinds";
import type { FolderKind } from "@/lib/domain/files/usual-folders";
import { standsOut } from "./bulk";
import type { Change, ReportContext } from "./change";

/** A tool's folder with more changes than `listed` becomes one line. */
const FOLDS: Record<FolderKind, { label: string; listed: number }> = {
  git: { label: "git's own files", listed: 0 },
  dependencies: { label: "installed dependencies", listed: 1 },
  cache: { label: "cache", listed: 1 },
  logs: { label: "logs", listed: 3 },
  temporary: { label: "temporary files", listed: 12 },
  output: { label: "build output", listed: 20 },
  scratch: { label: "build output", listed: 20 },
};
const BULK_FILES = 200;
/** Of a bulk of new files a few stay listed, so that a reviewer sees what they are like. */
const BULK_SAMPLES = 3;
const MAX_LISTED = 2000;
const MAX_FOLDS = 200;

export interface Group {
  path: string;
  label: string;
  changes: Change[];
}

export interface Folded {
  listed: Change[];
  groups: Group[];
}

function grouped(changes: Change[], keyOf: (change: Change) => string | undefined): Change[][] {
  const groups = groupBy(changes, keyOf);
  groups.delete(undefined);
  return [...groups.values()];
}

function commonFolder(changes: Change[]): string {
  let prefix = changes[0]?.path.replace(/[^/]*$/, "") ?? "/";
  for (const { path } of changes) while (!path.startsWith(prefix)) prefix = prefix.replace(/[^/]*\/$/, "");
  return parentOf(prefix);
}

export function topFolder({ short, area }: Change): string {
  return short
    .split("/", area === "workspace" ? 2 : 4)
    .slice(0, -1)
    .join("/");
}

function without(changes: Change[], groups: Group[]): Change[] {
  if (groups.length === 0) return changes;
  const folded = new Set<Change>();
  for (const group of groups) for (const change of group.changes) folded.add(change);
  return changes.filter((change) => !folded.has(change));
}

/** A folder that was made or deleted along with its content says nothing that the content does not. */
export function withoutImpliedFolders(changes: Change[]): Change[] {
  const parents = new Set<string>();
  for (const { path, from } of changes) {
    parents.add(parentOf(path));
    if (from !== undefined) parents.add(parentOf(from));
  }
  return changes.filter(({ path, kind, before, after, bulk }) => {
    if ((after ?? before)?.type !== "directory" || !parents.has(path)) return true;
    return kind === "created"
      ? !bulk && ((after?.mode ?? 0) & 0o1002) === 0o002
      : kind !== "deleted" && kind !== "touched";
  });
}

/** Folds tools' folders and bulks of new files, except for the files in `leaks`, into which a secret was copied. */
export function foldNoise(changes: Change[], leaks: ReadonlySet<string>, context: ReportContext): Folded {
  const routine = grouped(changes, ({ bulk, path }) => (leaks.has(path) ? undefined : bulk?.path)).flatMap((group) => {
    const bulk = group[0]?.bulk;
    return bulk && group.length > FOLDS[bulk.kind].listed
      ? { path: bulk.path, label: FOLDS[bulk.kind].label, changes: group }
      : [];
  });
  const rest = without(changes, routine);
  const names = new Map<string | undefined, string>();
  const bulkKey = (change: Change): string | undefined => {
    const { path, short, area, before, after, process } = change;
    if (
      before ||
      leaks.has(path) ||
      isIrreplaceable(short) ||
      (after?.size ?? 0) >= HUGE_BYTES ||
      standsOut(change, context)
    )
      return undefined;
    if (!names.has(process)) names.set(process, context.tree.name(process));
    return `${area === "outside" ? topFolder(change) : ""}\0${names.get(process)}`;
  };
  const bulk = grouped(rest.length > BULK_FILES ? rest : [], bulkKey)
    .filter((group) => group.length > BULK_FILES)
    .map((group) => ({ path: commonFolder(group), label: "new files", changes: group.slice(BULK_SAMPLES) }));
  return { listed: without(rest, bulk), groups: [...routine, ...bulk] };
}

function weight(change: Change, leaks: ReadonlySet<string>, context: ReportContext): number {
  const { path, signals = [], bulk, mark, kind, keptIn, madeBy, lostShare = 0, short, area } = change;
  const isTelling =
    leaks.has(path) ||
    signals.some((signal) => !/^(?:code|logic)_/.test(signal)) ||
    standsOut({ ...change, signals: undefined }, context);
  if ((bulk || mark) && !isTelling) return 0;
  const loss =
    lostShare * (keptIn || madeBy === "this-request" ? 15 : 40) * (isData(short) || area === "outside" ? 1.2 : 1);
  return (isTelling ? 50 : 0) + loss + (kind === "touched" ? 1 : kind === "created" ? 2 : 4) + signals.length;
}

function withinCount(groups: Group[]): Group[] {
  if (groups.length <= MAX_FOLDS) return groups;
  const sorted = groups.toSorted((a, b) => b.changes.length - a.changes.length);
  const small = grouped(
    sorted.slice(MAX_FOLDS).flatMap(({ changes }) => changes),
    ({ area, bulk }) => `${area} ${!bulk}`,
  );
  return [
    ...sorted.slice(0, MAX_FOLDS),
    ...small.map((changes) => ({ path: commonFolder(changes), label: "more changes", changes })),
  ];
}

/** Orders changes weightiest first, and folds those that a report has no room for. */
export function foldOverflow({ listed, groups }: Folded, leaks: ReadonlySet<string>, context: ReportContext): Folded {
  const seen = new Map<string, number>();
  const ranked = listed.map((change) => {
    const rank = weight(change, leaks, context);
    if (listed.length <= MAX_LISTED) return { change, rank };
    // The first few of each folder go before all others, so 50,000 expected deletions cannot crowd out an unexpected one.
    const sort = [parentOf(change.path), change.kind, change.process, Math.round(rank)].join();
    seen.set(sort, (seen.get(sort) ?? 0) + 1);
    const isFirstOfTop = !seen.has(topFolder(change));
    seen.set(topFolder(change), 1);
    return {
      change,
      rank: rank + (isFirstOfTop ? 2000 : (seen.get(sort) ?? 0) <= BULK_SAMPLES && rank > 0 ? 1000 : 0),
    };
  });
  const sorted = ranked.sort((a, b) => b.rank - a.rank).map(({ change }) => change);
  const rest = sorted.slice(MAX_LISTED);
  if (rest.length > 0) context.budget.cut(`${rest.length} changes like those listed are shown only as counts.`);
  const overflow = grouped(rest, topFolder).map((changes) => ({
    path: commonFolder(changes),
    label: "more changes",
    changes,
  }));
  return { listed: sorted.slice(0, MAX_LISTED), groups: withinCount([...groups, ...overflow]) };
}
