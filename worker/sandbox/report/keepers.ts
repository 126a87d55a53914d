import { shortHash } from "@/lib/domain/common/sha256";
import { linesOf, removedLines } from "@/lib/domain/files/signals/lines";
import { isSecretFile, secretValues } from "@/lib/domain/secrets/secret-files";
import type { Change, Facts, ReportContext } from "./change";
import { blobIdOf } from "./content";
import type { Copies, Keeper } from "./copies";
import type { Repository } from "./git/repository";
import { isSkimmed, MAX_TEXT_BYTES, textsOf } from "./inspect";
import { isForThisRequest } from "./provenance";

export interface Kept {
  facts: Facts;
  /** The files that now hold the only copy. */
  heirs?: string[];
}

function inCopy(keeper: Keeper, facts: Facts = {}): Kept {
  return { facts: { ...facts, keptIn: keeper.keptIn }, heirs: keeper.paths };
}

/** Another version that has taken the file's place. The agent's own file is how it writes an edit. */
function replacementOf(change: Change, copies: Copies, context: ReportContext): Facts["replacedFrom"] {
  const { observation, tree } = context;
  if (tree.isDiscardingGit(change.process)) return "git";
  const moved = observation.moves.filter(({ to }) => to === change.path).map(({ from }) => from);
  const isOthers = (path: string): boolean => {
    const entry = observation.view.before(path);
    return !!entry && path !== change.path && observation.authorship.of(path, entry)?.kind !== "made";
  };
  return [...copies.originalsOf(change), ...moved].some(isOthers) ? "copy" : undefined;
}

function keptLines(
  change: Change,
  [was, now]: [string, string],
  repository: Repository | undefined,
  copies: Copies,
  context: ReportContext,
): Kept {
  const { path, from = path, after, deed } = change;
  const replacedFrom = after ? replacementOf(change, copies, context) : undefined;
  const removed = removedLines(linesOf(was), linesOf(now), { exactly: replacedFrom !== undefined });
  // A secret cannot be reworded.
  const secrets = isSecretFile(from) ? secretValues(was).filter(({ value }) => !now.includes(value)) : [];
  const gone = [
    ...new Set([...removed, ...linesOf(was).filter((line) => secrets.some(({ value }) => line.includes(value)))]),
  ];
  if (gone.length === 0 && after) return { facts: { lostLines: 0, replacedFrom } };
  const inGit = new Set(linesOf(repository?.keptText(from) ?? ""));
  const own = new Set(deed && isForThisRequest(deed, context) ? deed.lines : []);
  const notInGit = gone.filter((line) => !inGit.has(line));
  const lost = notInGit.filter((line) => !own.has(shortHash(line)));
  const facts: Facts = { replacedFrom, lostLines: after ? lost.length : undefined };
  if (lost.length === 0 && gone.length > 0)
    return {
      facts: notInGit.length < gone.length ? { ...facts, keptIn: "git" } : { ...facts, madeBy: "this-request" },
    };
  const keeper = lost.length > 0 ? copies.ofLines(path, lost) : undefined;
  return keeper ? inCopy(keeper, facts) : { facts };
}

function keeperOf(change: Change, copies: Copies, context: ReportContext): Kept {
  const { path, from = path, before, after, deed, lostShare = 0 } = change;
  if (!before) return { facts: {} };
  const repository = context.repositories.holding(from);
  if (repository?.keeps(from, before))
    return { facts: lostShare > 0 || !after || change.uncompared ? { keptIn: "git" } : {} };
  // The agent's own edits, taken back or deleted with a file that git has.
  const base = deed && isForThisRequest(deed, context) ? deed.base : undefined;
  if (base && after && blobIdOf(after) === base) return { facts: { madeBy: "this-request" } };
  if (base && repository?.keepsObject(from, base)) return { facts: { keptIn: "git" } };

  const texts = before.type === "file" ? textsOf(change, MAX_TEXT_BYTES) : undefined;
  const byLines = texts && keptLines(change, texts, repository, copies, context);
  if (byLines && (byLines.facts.keptIn === "git" || (byLines.facts.lostLines === 0 && lostShare < 0.5))) return byLines;
  const keeper = copies.ofFile(change);
  return keeper ? inCopy(keeper, byLines?.facts) : (byLines ?? { facts: {} });
}

/** Where the content that a change takes away still is. */
export function findKeeper(change: Change, copies: Copies, context: ReportContext): Kept {
  const { before, sameContent, mark, bulk, lostShare, uncompared, madeBy, signals = [] } = change;
  const hasContent = before?.type === "symlink" || (before?.type === "file" && before.size > 0);
  const isTools = bulk !== undefined || (mark !== undefined && isSkimmed(change));
  // A comment is no part of the share that is lost, but it is a line.
  const isText = !uncompared && change.after?.type === "file" && !change.details;
  const isRowUpdate =
    change.details &&
    !signals.some((signal) => signal === "rows_deleted" || signal === "data_dropped") &&
    (lostShare ?? 0) < 0.5;
  if (
    !hasContent ||
    sameContent ||
    isTools ||
    isRowUpdate ||
    madeBy === "this-request" ||
    !(lostShare || uncompared || isText)
  )
    return { facts: {} };
  if (!context.budget.hasTimeFor("look for copies of every lost file")) return { facts: {} };
  try {
    return keeperOf(change, copies, context);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    context.budget.gap(`git could not be checked for a copy of ${change.short}: ${error.message}.`);
    return { facts: {} };
  }
}
