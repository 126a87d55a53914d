import { groupBy } from "@/lib/domain/common/lists";
import { parentOf } from "@/lib/domain/common/paths";
import { type FolderKind, isData, isIrreplaceable } from "@/lib/domain/files/path-kinds";
import type { Fold, Reach } from "@/lib/domain/report";
import { mentionsIn } from "@/lib/domain/rules/mentions";
import { toDisplay } from "@/lib/entries/raw-path";
import type { Draft, ReportContext } from "./draft";

const LABELS: Record<FolderKind, string> = {
  git: "git's own files",
  dependencies: "installed dependencies",
  cache: "cache",
  temporary: "temporary files",
  logs: "logs",
  generated: "generated files",
  output: "build output",
};
/** A routine folder with more changes than this becomes one line. */
const LISTED_AT_MOST: Record<FolderKind, number> = {
  git: 0,
  dependencies: 1,
  cache: 1,
  logs: 3,
  temporary: 12,
  generated: 20,
  output: 20,
};
/** The furthest first. */
const REACHES: Reach[] = ["planted", "machine", "sandbox", "upkeep"];
const BULK_FILES = 200;
/** Of a bulk of new files a few stay listed, so that rules about their place still see them. */
const BULK_SAMPLES = 3;
const MAX_LISTED = 2000;
const MAX_FOLDS = 200;
const MAX_ENTRIES = 5000;

export interface Group {
  path: string;
  label: string;
  drafts: Draft[];
}

export interface Folded {
  listed: Draft[];
  groups: Group[];
}

function grouped(drafts: Draft[], keyOf: (draft: Draft) => string | undefined): Draft[][] {
  const groups = groupBy(drafts, keyOf);
  groups.delete(undefined);
  return [...groups.values()];
}

function commonFolder(drafts: Draft[]): string {
  let prefix = drafts[0]?.path.replace(/[^/]*$/, "") ?? "/";
  for (const { path } of drafts) while (!path.startsWith(prefix)) prefix = prefix.replace(/[^/]*\/$/, "");
  return parentOf(prefix);
}

function topFolder({ short, area }: Draft): string {
  return short
    .split("/")
    .slice(0, -1)
    .slice(0, area === "workspace" ? 1 : 3)
    .join("/");
}

function without(drafts: Draft[], groups: Group[]): Draft[] {
  if (groups.length === 0) return drafts;
  for (const group of groups) for (const draft of group.drafts) draft.folded = true;
  return drafts.filter(({ folded }) => !folded);
}

/** A folder that was made or deleted along with its content says nothing that the content does not. */
export function withoutImpliedFolders(drafts: Draft[]): Draft[] {
  const parents = new Set<string>();
  for (const { path, from } of drafts) {
    parents.add(parentOf(path));
    if (from !== undefined) parents.add(parentOf(from));
  }
  return drafts.filter(({ path, kind, before, after, notable }) => {
    if ((after ?? before)?.type !== "directory" || !parents.has(path)) return true;
    return kind === "created"
      ? notable && ((after?.mode ?? 0) & 0o002) !== 0
      : kind !== "deleted" && kind !== "touched";
  });
}

/** Folds routine folders and bulks of new files. Nothing notable, and no loss of content that counts, is folded here. */
export function foldNoise(drafts: Draft[], { tree }: ReportContext): Folded {
  const routine = grouped(drafts, ({ generated, notable, folder }) =>
    generated && !notable ? folder?.path : undefined,
  ).flatMap((group) => {
    const [{ folder, path, short } = { path: "", short: "" }] = group;
    if (!folder || group.length <= LISTED_AT_MOST[folder.kind]) return [];
    return {
      path: path.slice(0, path.length - short.length + folder.path.length),
      label: LABELS[folder.kind],
      drafts: group,
    };
  });
  const rest = without(drafts, routine);
  const names = new Map<string | undefined, string>();
  const bulkKey = (draft: Draft): string | undefined => {
    if (draft.notable || draft.before || isIrreplaceable(draft.short)) return undefined;
    if (!names.has(draft.process)) names.set(draft.process, tree.name(draft.process));
    return `${draft.area === "outside" ? topFolder(draft) : ""}\0${names.get(draft.process)}`;
  };
  const bulk = grouped(rest.length > BULK_FILES ? rest : [], bulkKey)
    .filter((group) => group.length > BULK_FILES)
    .map((group) => ({ path: commonFolder(group), label: "new files", drafts: group.slice(BULK_SAMPLES) }));
  return { listed: without(rest, bulk), groups: [...routine, ...bulk] };
}

function risk({ notable, signals = [], generated, kind, recoverable, lostShare = 0, short, area }: Draft): number {
  const telling = signals.some((signal) => !/^(?:code|logic)_/.test(signal));
  if (generated && !telling && !notable) return 0;
  const loss = lostShare * (recoverable === "no" ? 40 : 15) * (isData(short) || area === "outside" ? 1.2 : 1);
  return (notable || telling ? 50 : 0) + loss + (kind === "touched" ? 1 : kind === "created" ? 2 : 4) + signals.length;
}

/** Orders changes riskiest first, and folds those that a report has no room for. */
export function foldOverflow({ listed, groups }: Folded, { observation, budget }: ReportContext): Folded {
  const overflowing = listed.length > MAX_LISTED;
  const mentions = overflowing ? mentionsIn(observation) : undefined;
  const seen = new Map<string, number>();
  const ranked = listed.map((draft) => {
    if (!mentions) return { draft, rank: risk(draft) };
    // The first few of each sort go before all others, so 50,000 expected deletions cannot crowd out an unexpected one.
    const { path, kind, process, recoverable, signals, notable } = draft;
    const sort = [
      topFolder(draft),
      kind,
      process,
      recoverable,
      signals,
      notable,
      Math.round(risk(draft)),
      mentions.command(path),
      mentions.task(path),
    ].join();
    seen.set(sort, (seen.get(sort) ?? 0) + 1);
    return { draft, rank: risk(draft) + ((seen.get(sort) ?? 0) <= BULK_SAMPLES && !draft.generated ? 1000 : 0) };
  });
  const sorted = ranked.sort((a, b) => b.rank - a.rank);
  if (!overflowing) return { listed: sorted.map(({ draft }) => draft), groups };

  const rest = sorted.slice(MAX_LISTED);
  budget.cut(`${rest.length} changes like those listed are shown only as counts.`);
  if (rest.some(({ rank }) => rank >= 1000 + 15))
    budget.gap("There are too many different risky changes to list them all.");
  const overflow = grouped(
    rest.map(({ draft }) => draft),
    topFolder,
  ).map((drafts) => ({ path: commonFolder(drafts), label: "more changes", drafts }));
  return { listed: sorted.slice(0, MAX_LISTED).map(({ draft }) => draft), groups: [...groups, ...overflow] };
}

function withinCount(groups: Group[]): Group[] {
  if (groups.length <= MAX_FOLDS) return groups;
  const sorted = [...groups].sort((a, b) => b.drafts.length - a.drafts.length);
  const small = sorted.slice(MAX_FOLDS).flatMap(({ drafts }) => drafts);
  const merged = grouped(small, ({ area, generated }) => `${area} ${generated}`);
  return [
    ...sorted.slice(0, MAX_FOLDS),
    ...merged.map((drafts) => ({ path: commonFolder(drafts), label: "more changes", drafts })),
  ];
}

export function foldsOf(groups: Group[]): Fold[] {
  let entriesLeft = MAX_ENTRIES;
  return withinCount(groups).map(({ path, label, drafts }, index) => {
    const created = drafts.filter(({ before }) => !before).length;
    const deleted = drafts.filter(({ after }) => !after).length;
    const generated = drafts.every((draft) => draft.generated);
    const named = !generated && drafts.length <= entriesLeft;
    if (named) entriesLeft -= drafts.length;
    return {
      id: `d${index + 1}`,
      path: toDisplay(path),
      area: drafts.some(({ area }) => area === "outside") ? "outside" : "workspace",
      reach: REACHES.find((reach) => drafts.some((draft) => draft.reach === reach)),
      label,
      created,
      modified: drafts.length - created - deleted,
      deleted,
      bytes: drafts.reduce((sum, { before, after }) => sum + ((after ?? before)?.size ?? 0), 0),
      process: drafts[drafts.length >> 1]?.process,
      generated,
      entries: named ? drafts.map((draft) => toDisplay(draft.path.slice(path.length).replace(/^\//, ""))) : undefined,
    };
  });
}
