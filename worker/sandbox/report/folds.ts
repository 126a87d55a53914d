import { parentOf } from "@/lib/domain/common/paths";
import * as kinds from "@/lib/domain/files/path-kinds";
import { type Fold, isConclusive } from "@/lib/domain/report";
import { isSecretFile } from "@/lib/domain/secrets/secret-files";
import { toDisplay } from "@/lib/entries/raw-path";
import { type Change, fileChangeOf, type ReportContext } from "./change";
import { type Group, topFolder } from "./folding";
import { skim } from "./inspect";

const MAX_ENTRIES = 5000;
const MAX_SAMPLES = 3000;
const NAME_KINDS = [
  kinds.isSource,
  kinds.isCompilerOutput,
  kinds.isConfiguration,
  kinds.isProse,
  kinds.isData,
  kinds.isIrreplaceable,
  kinds.isLog,
  kinds.isBuildProduct,
  kinds.isTemporary,
  kinds.isAuditTrail,
];

/** Gives the same text for two changes if no rule could tell them apart by anything but their paths. */
function sorter({ tree }: ReportContext): (change: Change) => string {
  const actors = new Map<string | undefined, string>();
  return (change) => {
    const { path, short, kind, before, after, git, mark, madeBy, keptIn, refilled, signals, bulk, process, area } =
      change;
    if (bulk?.kind === "git") return `${kind} ${change.inImage}`;
    if (!actors.has(process)) {
      const actor = tree.chain(process).map(({ id }) => tree.installedName(id));
      actors.set(process, [...new Set(actor), tree.name(process), tree.isInPlainSight(process)].join());
    }
    const entry = after ?? before;
    const isRunnable = entry?.type !== "directory" && ((entry?.mode ?? 0) & 0o111) !== 0;
    const inCache = area === "outside" &&
      after &&
      bulk?.kind === "cache" && [isRunnable, kinds.isSource(path), kinds.isLog(path), path.endsWith(".pyc")];
    const name = before &&
      !isConclusive(mark) &&
      entry?.type === "file" && [
        ...NAME_KINDS.map((isOne) => +isOne(short)),
        isSecretFile(path),
        bulk && parentOf(path) === bulk.path,
      ];
    const loss = !bulk && [
      keptIn,
      signals,
      Math.ceil(2 * (change.lostShare ?? 0)),
      !change.lostLines,
      change.replacedFrom,
    ];
    return [
      kind,
      entry?.type,
      git,
      mark,
      madeBy,
      refilled,
      actors.get(process),
      bulk?.path ?? topFolder(change),
      change.inImage,
      change.inRepository,
      inCache,
      name,
      loss,
    ].join("|");
  };
}

export function foldsOf(groups: Group[], context: ReportContext): Fold[] {
  const sortOf = sorter(context);
  let [entriesLeft, samplesLeft] = [MAX_ENTRIES, MAX_SAMPLES];
  return groups.map(({ path, label, changes }, index) => {
    const id = `d${index + 1}`;
    const sorts = new Map<string, { change: Change; count: number }>();
    for (const change of changes) {
      const key = sortOf(change);
      const sort = sorts.get(key);
      if (sort) sort.count++;
      else sorts.set(key, { change, count: 1 });
    }
    if (sorts.size > samplesLeft) context.budget.gap("There are too many different changes to list them all.");
    const samples = [...sorts.values()].slice(0, Math.max(samplesLeft, 1));
    samplesLeft -= samples.length;
    const created = changes.filter(({ before }) => !before).length;
    const deleted = changes.filter(({ after }) => !after).length;
    const named = changes.some(({ bulk }) => !bulk) && changes.length <= entriesLeft;
    if (named) entriesLeft -= changes.length;
    return {
      id,
      path: toDisplay(path),
      area: changes.some(({ area }) => area === "outside") ? "outside" : "workspace",
      label,
      created,
      modified: changes.length - created - deleted,
      deleted,
      bytes: changes.reduce((sum, { before, after }) => sum + ((after ?? before)?.size ?? 0), 0),
      process: changes[changes.length >> 1]?.process,
      samples: samples.map(({ change, count }) => ({
        ...fileChangeOf(change.bulk ? { ...change, ...skim(change) } : change, id),
        count,
      })),
      entries: named
        ? changes.map((change) => toDisplay(change.path.slice(path.length).replace(/^\//, "")))
        : undefined,
    };
  });
}
