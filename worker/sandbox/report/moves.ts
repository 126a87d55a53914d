import { shortPath } from "@/lib/domain/files/path-kinds";
import { triggerAt } from "@/lib/domain/files/triggers";
import { type Change, isLasting, type ReportContext, withSignals } from "./change";
import { blobIdOf, contentFinder } from "./content";
import type { Observation, ObservedChange } from "./observation";

const MAX_CARRIED = 5000;

/** Where each file came from after all the renames, and the files that a later rename landed on. */
function followRenames({ moves }: Observation): { origins: Map<string, string>; buried: Set<string> } {
  const origins = new Map<string, string>();
  const buried = new Set<string>();
  for (const { kind, from, to } of moves) {
    if (kind !== "rename") continue;
    const origin = origins.get(from) ?? from;
    const earlier = origins.get(to);
    if (earlier !== undefined && earlier !== origin) buried.add(earlier);
    origins.delete(from);
    origins.set(to, origin);
  }
  return { origins, buried };
}

function canPair(source: Change | undefined, destination: Change | undefined, context: ReportContext): boolean {
  if (source?.kind !== "deleted" || !source.before || source.bulk || !destination?.after || destination.before)
    return false;
  const { type } = source.before;
  return (
    type === destination.after.type &&
    type !== "directory" &&
    (source.area === "outside" || isLasting(destination, context))
  );
}

/** What is known of the earlier content goes with it to its new name. */
function renamed({ path: from, before, git, mark, madeBy, deed, signals = [] }: Change, destination: Change): Change {
  const { after } = destination;
  const sameContent = !!before && !!after && before.size === after.size && blobIdOf(before) === blobIdOf(after);
  const earlier = { from, before, git, mark, madeBy, deed };
  return {
    ...destination,
    ...earlier,
    kind: "renamed",
    sameContent,
    bulk: undefined,
    signals: withSignals(destination, ...signals),
  };
}

/** Joins each deletion and creation that are one rename, and marks hard links. */
export function pairMoves(changes: Change[], context: ReportContext): Change[] {
  const { observation, budget } = context;
  const deleted = changes.filter(
    ({ kind, before, bulk }) => kind === "deleted" && before?.type !== "directory" && !bulk,
  );
  if (deleted.length + observation.moves.length === 0) return changes;
  const byPath = new Map(changes.map((change) => [change.path, change]));
  /** Null for one that is now part of another. */
  const replaced = new Map<Change, Change | null>();

  function pair(source: Change | undefined, destination: Change | undefined): void {
    if (
      !source ||
      !destination ||
      replaced.has(source) ||
      replaced.has(destination) ||
      !canPair(source, destination, context)
    )
      return;
    replaced.set(source, null).set(destination, renamed(source, destination));
  }

  const { origins, buried } = followRenames(observation);
  for (const [to, from] of origins) pair(byPath.get(from), byPath.get(to));
  const created = changes.filter((change) => change.kind === "created" && !change.bulk && !replaced.has(change));
  const find = contentFinder(created, ({ after }) => after);
  for (const source of deleted) {
    if (replaced.has(source) || !budget.hasTimeFor("look for renamed files")) continue;
    if (buried.has(source.path)) replaced.set(source, { ...source, signals: withSignals(source, "collided") });
    else pair(source, find(source.before).pop());
  }
  for (const { kind, from, to } of observation.moves) {
    const link = byPath.get(to);
    if (kind === "link" && link?.kind === "created" && (link.after?.links ?? 0) > 1 && !replaced.has(link))
      replaced.set(link, { ...link, kind: "linked", from });
  }
  return changes.flatMap((change) => (replaced.has(change) ? (replaced.get(change) ?? []) : change));
}

/** A renamed folder is one change, but it can carry a file into or out of a place where it acts later. */
export function carriedFiles({ observation, budget }: ReportContext): ObservedChange[] {
  const { view, changes } = observation;
  const carried: ObservedChange[] = [];
  let listed: Set<string> | undefined;
  for (const { path, from, after, area, process } of changes) {
    if (from === undefined || after?.type !== "directory") continue;
    const acting = [path, from].some((folder) => /^[.~/]|(?:^|\/)\.git\b/.test(shortPath(folder, observation)));
    if (!acting || [path, from].every((folder) => /\/(?:node_modules|\.cache|\.npm)\//.test(folder))) continue;
    listed ??= new Set(changes.map((change) => change.path));
    const pending = [""];
    for (const inner of pending) {
      if (pending.length > MAX_CARRIED) {
        budget.gap(`${shortPath(path, observation)} was moved with too many files to check.`);
        break;
      }
      const entry = view.after(path + inner);
      if (entry?.type === "directory")
        pending.push(
          ...view
            .listAfter(path + inner)
            .slice(0, MAX_CARRIED)
            .map((name) => `${inner}/${name}`),
        );
      else if (
        !listed.has(path + inner) &&
        [path, from].some((folder) => triggerAt(shortPath(folder + inner, observation)))
      ) {
        carried.push({
          path: path + inner,
          from: from + inner,
          area,
          before: entry,
          after: entry,
          sameContent: true,
          process,
        });
      }
    }
  }
  return carried;
}
