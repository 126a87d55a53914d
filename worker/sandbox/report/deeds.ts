import { baseName, isWithin, parentOf } from "@/lib/domain/common/paths";
import { shortHash } from "@/lib/domain/common/sha256";
import { linesOf, removedLines } from "@/lib/domain/files/signals/lines";
import { isCopier } from "@/lib/domain/processes/programs";
import { isConclusive } from "@/lib/domain/report";
import type { Deed } from "@/worker/sandbox/settle/authorship";
import type { Change, ReportContext } from "./change";
import { blobIdOf, readText } from "./content";
import type { Copies } from "./copies";
import { ownCommits } from "./git/own-commits";
import { textsOf } from "./inspect";
import { isMarker } from "./marks";
import { isForThisRequest } from "./provenance";
import type { Surroundings } from "./surroundings";

const MAX_DEEDS = 3000;
const MAX_SOURCES = 50;
const MAX_LINES = 500;
const MAX_EDITED_BYTES = 1024 * 1024;

export interface Doings {
  /** With all their facts. */
  listed: Change[];
  /** Every change, folders and folded ones too. */
  all: Change[];
  heirs: Set<string>;
  copies: Copies;
  surroundings: Surroundings;
}

type Claim = Omit<Deed, "path" | "request" | "command" | "fromNs">;

function isIgnoreFile(path: string): boolean {
  return baseName(path) === ".gitignore" || path.endsWith("/info/exclude");
}

/** What would let the agent pass a person's files off as a tool's. */
function planted(
  { path, after }: Change,
  { observation: { view, authorship, action } }: ReportContext,
): Partial<Deed> | undefined {
  const earlier = authorship.at(path);
  if (isMarker(path)) return { addedNs: view.before(path) ? earlier?.addedNs : action.fromNs };
  if (!isIgnoreFile(path)) return undefined;
  const known = new Set(readText(view.before(path)).split(/\r?\n/));
  const added = readText(after)
    .split(/\r?\n/)
    .filter((line) => !known.has(line));
  return { ignoreLines: [...new Set([...(earlier?.ignoreLines ?? []), ...added])] };
}

function made(change: Change, { copies }: Doings, { tree, observation }: ReportContext): Claim | undefined {
  const { path, after, process, bulk } = change;
  const writer = tree.installedName(process);
  // What git puts back was someone's already, unless it is a whole new repository.
  if (writer === "git" && !bulk && !observation.view.after(`${path}/.git`) && baseName(path) !== ".git")
    return undefined;
  const read = isCopier(writer) && writer !== "git" ? copies.readBy(process) : [];
  const originals = [...(bulk || after?.type !== "file" ? [] : copies.originalsOf(change)), ...read];
  const isOthers = (source: string): boolean => {
    const entry = observation.view.before(source);
    const deed = entry && observation.authorship.of(source, entry);
    return entry?.type === "file" && !isWithin(source, path) && (deed?.kind !== "made" || deed.sources !== undefined);
  };
  const sources = [...new Set(originals)].slice(0, MAX_SOURCES).filter(isOthers);
  return { kind: "made", sources: sources.length > 0 ? sources : undefined };
}

function edited(change: Change, context: ReportContext): Claim {
  const { before, deed, process, replacedFrom, sameContent } = change;
  const earlier = deed?.kind === "edited" && isForThisRequest(deed, context) ? deed : undefined;
  if (sameContent) return { kind: "edited", base: earlier?.base, lines: earlier?.lines };
  // Lines that came from a stash, a patch or a copy are not the agent's.
  const isBrought = replacedFrom !== undefined || isCopier(context.tree.installedName(process).replace(/^mv$/, ""));
  const texts = isBrought ? undefined : textsOf(change, MAX_EDITED_BYTES);
  if (!texts || !before) return { kind: "edited" };
  const added = removedLines(linesOf(texts[1]), linesOf(texts[0])).map(shortHash);
  return {
    kind: "edited",
    base: earlier?.base ?? blobIdOf(before),
    lines: [...(earlier?.lines ?? []), ...added].slice(-MAX_LINES),
  };
}

function claimOn(change: Change, doings: Doings, context: ReportContext): Claim | undefined {
  const { before, kind, deed, madeBy, git, bulk } = change;
  const isTools = isConclusive(change.mark);
  if (!before) return made(change, doings, context);
  if (madeBy === "person") return { kind: "inherited" };
  const isOwn = deed?.kind === "made" && (madeBy !== "earlier-request" || bulk !== undefined || isTools);
  if (isOwn) return { kind: "made", sources: deed.sources };
  if (kind === "renamed") return isTools || (git === "ignored" && bulk) ? undefined : { kind: "inherited" };
  if (kind === "modified" && !bulk && !change.mark) return edited(change, context);
  return deed && change.after?.type !== "directory" ? edited(change, context) : undefined;
}

/** What the session's record will say once this command has committed. */
export function deedsOf(doings: Doings, context: ReportContext): Deed[] {
  const { listed, all, heirs, surroundings } = doings;
  const { observation, tree } = context;
  const { action, authorship, view } = observation;
  const deeds = new Map<string, Deed>();
  const detailed = new Map(listed.map((change) => [change.path, change]));

  function newTop(path: string): string {
    const parent = parentOf(path);
    return surroundings.existed(parent) || parent === "/" ? path : newTop(parent);
  }

  for (const observed of all) {
    const change = detailed.get(observed.path) ?? observed;
    const { path, from, after, process, bulk, kind } = change;
    const isShared =
      bulk?.kind === "git" ? surroundings.existed(bulk.path) : bulk?.kind === "cache" && change.area === "outside";
    const isInNewFolder = !change.before && newTop(path) !== path;
    // The files of a new folder are covered by the folder's deed, unless something more is known of them.
    if (!after || (isInNewFolder && !detailed.has(path))) continue;
    const lasting = planted(change, context);
    const hasRoom = deeds.size < MAX_DEEDS || detailed.has(path);
    const claim = isShared || !hasRoom ? undefined : claimOn(change, doings, context);
    if (!claim && !lasting && !isInNewFolder) continue;
    const size = after.type === "directory" ? undefined : after.size;
    const byTool =
      tree.isInstalledTool(process) || (change.before && change.sameContent && change.deed?.byTool) || undefined;
    // A renamed folder's files keep their times.
    const period =
      kind === "renamed" && size === undefined && claim?.kind === "made"
        ? { fromNs: change.deed?.fromNs ?? action.fromNs }
        : {};
    deeds.set(path, { path, ...action, ...(claim ?? { kind: "edited" }), size, byTool, ...lasting, ...period });
    if (kind === "renamed" && size === undefined && from !== undefined) {
      for (const inner of authorship.under(from))
        deeds.set(path + inner.path.slice(from.length), { ...inner, path: path + inner.path.slice(from.length) });
    }
  }
  for (const path of heirs) {
    const [entry, earlier] = [view.after(path), deeds.get(path) ?? authorship.at(path)];
    const isAgents =
      earlier?.kind === "made" || (entry && (authorship.of(path, entry)?.kind === "made" || !view.before(path)));
    if (entry && isAgents)
      deeds.set(path, { ...earlier, path, ...action, kind: "inherited", size: entry.size, toNs: undefined });
    else if (earlier) deeds.set(path, { ...earlier, base: undefined, lines: undefined });
  }
  return [...deeds.values(), ...ownCommits(all, deeds, context)];
}
