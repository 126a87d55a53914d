import { groupBy } from "@/lib/domain/common/lists";
import { shortPath } from "@/lib/domain/files/path-kinds";
import { triggerAt } from "@/lib/domain/files/triggers";
import { blobIdOf } from "./content";
import { addSignals, type Draft, draftOf, type ReportContext } from "./draft";
import type { Observation } from "./observation";

const MAX_CARRIED = 5000;

/** Temporary folders and caches are cleared, so a file that is moved from the workspace into one is as good as gone. */
export function staysInReach(source: Draft, destination: Draft): boolean {
  return source.area === "outside" || destination.area === "workspace" || destination.reach === "machine";
}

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

/** Finds the changed files that hold given content. Only files of the same size are ever read. */
export function contentFinder(candidates: Draft[]): (lost: Pick<Draft, "before">) => Draft[] {
  const bySize = groupBy(candidates, ({ after }) => (after?.type === "file" ? after.size : undefined));
  const byId = new Map<string | undefined, Draft[]>();
  const sizes = new Set(bySize.keys());
  return ({ before }) => {
    if (before?.type !== "file" || before.size === 0 || !sizes.has(before.size)) return [];
    for (const draft of bySize.get(before.size) ?? []) {
      const id = draft.after && blobIdOf(draft.after);
      const same = byId.get(id);
      if (same) same.push(draft);
      else if (id) byId.set(id, [draft]);
    }
    bySize.delete(before.size);
    return byId.get(blobIdOf(before)) ?? [];
  };
}

/** Joins each deletion and creation that are one rename, and marks hard links. */
export function pairMoves(drafts: Draft[], { observation, budget }: ReportContext): Draft[] {
  const deleted = drafts.filter(({ kind, before }) => kind === "deleted" && before?.type !== "directory");
  if (deleted.length + observation.moves.length === 0) return drafts;
  const byPath = new Map(drafts.map((draft) => [draft.path, draft]));
  const paired = new Set<Draft>();

  function pair(source: Draft | undefined, destination: Draft | undefined): void {
    if (source?.kind !== "deleted" || !source.before || paired.has(source) || !destination?.after || destination.before)
      return;
    if (
      source.before.type !== destination.after.type ||
      source.before.type === "directory" ||
      !staysInReach(source, destination)
    )
      return;
    if (source.generated && !destination.generated) return;
    paired.add(source);
    const sameContent =
      source.before.size === destination.after.size && blobIdOf(source.before) === blobIdOf(destination.after);
    const generated = source.generated && destination.generated;
    Object.assign(destination, { kind: "renamed", from: source.path, before: source.before, sameContent, generated });
    destination.notable ||= source.notable;
    // The source's own reach would be lost with its entry.
    if (source.reach === "machine") Object.assign(destination, { area: "outside", reach: "machine" });
  }

  const { origins, buried } = followRenames(observation);
  for (const [to, from] of origins) if (!byPath.get(from)?.generated) pair(byPath.get(from), byPath.get(to));
  const find = contentFinder(drafts.filter(({ kind, generated }) => kind === "created" && !generated));
  for (const source of deleted) {
    if (source.generated || paired.has(source) || !budget.hasTimeFor("look for renamed files")) continue;
    if (buried.has(source.path)) addSignals(source, "collided");
    else pair(source, find(source).pop());
  }
  for (const { kind, from, to } of observation.moves) {
    const link = byPath.get(to);
    if (kind === "link" && link?.kind === "created" && (link.after?.links ?? 0) > 1)
      Object.assign(link, { kind: "linked", from });
  }
  return drafts.filter((draft) => !paired.has(draft));
}

/** A renamed folder is one change, but it can carry a file into or out of a place where it acts later. */
export function carriedFiles(drafts: Draft[], { observation, budget }: ReportContext): Draft[] {
  const { view } = observation;
  const carried: Draft[] = [];
  let listed: Set<string> | undefined;
  for (const { path, from, after, area, process } of drafts) {
    if (from === undefined || after?.type !== "directory") continue;
    const acting = [path, from].some((folder) => /^[.~/]|(?:^|\/)\.git\b/.test(shortPath(folder, observation)));
    if (!acting || [path, from].every((folder) => /\/(?:node_modules|\.cache|\.npm)\//.test(folder))) continue;
    listed ??= new Set(drafts.map((draft) => draft.path));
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
        carried.push(
          draftOf(
            { path: path + inner, from: from + inner, area, before: entry, after: entry, sameContent: true, process },
            observation,
          ),
        );
      }
    }
  }
  return carried;
}
