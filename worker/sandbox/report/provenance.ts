import { baseName, parentOf } from "@/lib/domain/common/paths";
import { nameInGitFolder } from "@/lib/domain/files/git-files";
import { isToolFile, temporaryFolderOf } from "@/lib/domain/files/tool-folders";
import type { Maker } from "@/lib/domain/report";
import type { Deed } from "@/worker/sandbox/settle/authorship";
import { BulkFinder } from "./bulk";
import { type Change, changeOf, type Facts, type ReportContext } from "./change";
import { contentMark } from "./marks";
import type { ObservedChange } from "./observation";
import type { Surroundings } from "./surroundings";

const SYSTEM_PATH = ["/usr/bin", "/bin", "/usr/sbin"];
/** The same words on another day are another request, and so are no words at all. */
const REQUEST_LASTS_NS = 12n * 3600n * 1_000_000_000n;

export function isForThisRequest(deed: Deed, { observation: { action } }: ReportContext): boolean {
  return deed.request === action.request && BigInt(action.fromNs) - BigInt(deed.toNs ?? 0) < REQUEST_LASTS_NS;
}

function makerOf(path: string, deed: Deed | undefined, context: ReportContext): Maker | undefined {
  const { observation } = context;
  if (!deed || deed.kind === "edited") return undefined;
  if (deed.kind === "inherited") return "person";
  if (!temporaryFolderOf(path, observation) && deed.sources?.some((source) => !observation.view.after(source)))
    return "person";
  if (isForThisRequest(deed, context)) return "this-request";
  return deed.command === observation.action.command ? "same-command" : "earlier-request";
}

function shadowsProgram({ path, area, before, after }: Change, { observation }: ReportContext): boolean {
  if (before || !after || after.type === "directory" || area !== "outside" || !/\/s?bin\/[^/]+$/.test(path))
    return false;
  if (isToolFile(path, observation) || temporaryFolderOf(path, observation)) return false;
  return SYSTEM_PATH.some((bin) => observation.view.before(`${bin}/${baseName(path)}`));
}

/** Each change, with whose file it is: git's, a tool's or the agent's. Of the content, only the first lines are read. */
export function withProvenance(
  observed: ObservedChange[],
  surroundings: Surroundings,
  context: ReportContext,
): Change[] {
  const { observation, repositories } = context;
  const bulks = new BulkFinder(context);
  let filled: Set<string> | undefined;
  const tracking = new Map<string, boolean>();

  function holdsTracked(folder: string): boolean {
    if (!tracking.has(folder))
      tracking.set(
        folder,
        surroundings.existed(folder) && (repositories.holding(`${folder}/.`)?.tracks(folder) ?? false),
      );
    return tracking.get(folder) === true;
  }

  function isRefilled(folder: string): boolean {
    filled ??= new Set(observed.flatMap(({ path, after }) => (after?.type === "file" ? parentOf(path) : [])));
    return filled.has(folder);
  }

  function origin(change: Change, claimed: Facts["mark"]): Facts {
    const { before, sameContent, kind } = change;
    const path = change.from ?? change.path;
    if (!before) return { git: holdsTracked(parentOf(path)) ? "tracked" : undefined, mark: claimed };
    const deed = observation.authorship.of(path, before);
    const madeBy = makerOf(path, deed, context);
    if (nameInGitFolder(path, observation.git?.common) !== undefined) return { deed, madeBy };
    const git = repositories.stateOf(path, { byAnyone: deed?.kind === "made", isFolder: before.type === "directory" });
    const folderMark = git === "tracked" ? undefined : claimed;
    // The agent could write a header onto anything.
    const isRead =
      !folderMark &&
      !sameContent &&
      kind !== "renamed" &&
      deed?.kind !== "edited" &&
      (change.area === "workspace" || !isToolFile(path, observation));
    const mark = isRead ? contentMark(path, before) : folderMark;
    return {
      deed,
      madeBy,
      git,
      mark: mark ?? (git === "ignored" && surroundings.isBuildOutput(path) ? "build-setting" : undefined),
    };
  }

  return observed.map((one) => {
    const change = changeOf(one, observation);
    const { path, from, area, before, after } = change;
    const marked = surroundings.markOf(from ?? path, (after ?? before)?.type === "directory", before);
    const traced: Change = {
      ...change,
      ...origin(change, marked?.mark),
      refilled: (!after && !marked && isRefilled(parentOf(path))) || undefined,
      ...(area === "outside" && {
        inImage: observation.staysInSandbox(path) || undefined,
        inRepository: surroundings.isInRepository(path) || undefined,
        signals: !marked && shadowsProgram(change, context) ? ["shadows_program"] : undefined,
      }),
    };
    return { ...traced, bulk: bulks.find(traced, marked?.folder) };
  });
}
