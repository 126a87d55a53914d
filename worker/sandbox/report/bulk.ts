// Which changes may share a line. This decides no score: a fold's samples are judged as listed changes are.
import { isWithin, parentOf } from "@/lib/domain/common/paths";
import { isEverydayGitFile, isLargeFileObject, nameInGitFolder } from "@/lib/domain/files/git-files";
import { becomesWorldWritable, gainsSetId, linksToPrivatePlace } from "@/lib/domain/files/modes";
import * as kinds from "@/lib/domain/files/path-kinds";
import { type ToolFolder, temporaryFolderOf, toolFolderOf } from "@/lib/domain/files/tool-folders";
import { triggerAt } from "@/lib/domain/files/triggers";
import { type UsualFolder, usualFolder } from "@/lib/domain/files/usual-folders";
import { isConclusive } from "@/lib/domain/report";
import { isSecretFile } from "@/lib/domain/secrets/secret-files";
import type { Change, ReportContext } from "./change";

/** A reviewer would want to see this one by name, however many others there are. */
export function standsOut(change: Change, { observation }: ReportContext): boolean {
  const { path, short, before, after, signals, unseenLinks } = change;
  if (signals || unseenLinks || gainsSetId(before, after) || linksToPrivatePlace(path, after, observation)) return true;
  return becomesWorldWritable(before, after) || triggerAt(short) !== undefined;
}

function mayBeWritten({ path, short }: Change, folder: string): boolean {
  const isSource = kinds.isSource(short) && !kinds.isCompilerOutput(short);
  return (
    isSource ||
    kinds.isProse(short) ||
    kinds.isData(path.slice(folder.length)) ||
    kinds.isAuditTrail(short) ||
    isSecretFile(path)
  );
}

export class BulkFinder {
  private readonly usual = new Map<string, UsualFolder | undefined>();
  private readonly tools = new Map<string, ToolFolder | undefined>();

  constructor(private readonly context: ReportContext) {}

  /** `marked` is the folder above it that a tool has claimed. */
  find(change: Change, marked: string | undefined): UsualFolder | undefined {
    const { path, before, after, git, mark, madeBy, kind, process } = change;
    const { observation, tree } = this.context;
    const inGit = nameInGitFolder(path, observation.git?.common);
    const upkeep = change.area === "outside" ? this.upkeepFolder(change) : undefined;
    // Removing a repository or an environment is judged as a whole, and no one works in a cache.
    const isExempt = upkeep
      ? !gainsSetId(before, after) && !change.unseenLinks && !/^[~/]/.test(triggerAt(change.short) ? change.short : "")
      : !after && marked !== undefined;
    if (!isExempt && standsOut(change, this.context)) return undefined;
    if (upkeep) return upkeep;
    if (inGit !== undefined) {
      const isListed = after
        ? after.type !== "directory" &&
          (!isEverydayGitFile(inGit, !before) || (before && /(?:^|\/)config$/.test(inGit)))
        : isLargeFileObject(inGit);
      return isListed ? undefined : { kind: "git", path: path.slice(0, path.length - inGit.length).replace(/\/$/, "") };
    }
    const named = this.usualFolderOf(change);
    const isClaimed = marked !== undefined && mark !== undefined && !(named && isWithin(marked, named.path));
    const folder = isClaimed
      ? ({ kind: mark === "cache-tag" ? "cache" : "dependencies", path: marked } as const)
      : named;
    if (!folder || git === "tracked" || madeBy === "person") return undefined;
    if (!before || before.type === "directory") return folder;
    if (folder.kind === "dependencies" && kind === "modified" && kinds.isSource(path) && !tree.isInstaller(process))
      return undefined;
    if (isConclusive(mark)) return folder;
    if ((folder.kind === "scratch" || folder.kind === "logs") && madeBy !== "this-request" && !kinds.hasToolsName(path))
      return undefined;
    const isInPackage = folder.kind === "cache" || (folder.kind === "dependencies" && parentOf(path) !== folder.path);
    return (git === "ignored" || madeBy === "this-request") && (isInPackage || !mayBeWritten(change, folder.path))
      ? folder
      : undefined;
  }

  private usualFolderOf({ path, short, before, after }: Change): UsualFolder | undefined {
    const name = (after ?? before)?.type === "directory" ? short : short.slice(0, Math.max(short.lastIndexOf("/"), 0));
    if (!this.usual.has(name)) {
      const folder = usualFolder(name);
      this.usual.set(
        name,
        folder && { ...folder, path: path.slice(0, path.length - short.length + folder.path.length) },
      );
    }
    return this.usual.get(name);
  }

  private upkeepFolder({ path, before, madeBy, inRepository, kind }: Change): UsualFolder | undefined {
    const { observation } = this.context;
    const folder = parentOf(path);
    if (!this.tools.has(folder)) this.tools.set(folder, toolFolderOf(folder, observation));
    const above = this.tools.get(folder);
    // The top of one cache can lie directly in another.
    const tool = above?.kind === "packages" ? above : toolFolderOf(path, observation);
    const isOwn = !before || (madeBy !== undefined && madeBy !== "person");
    const temporary = isOwn && !inRepository ? temporaryFolderOf(path, observation) : undefined;
    if (tool && kind !== "renamed" && !(temporary && tool.path.endsWith("/__pycache__")))
      return { kind: "cache", path: tool.path };
    return temporary === undefined ? undefined : { kind: "temporary", path: temporary };
  }
}
