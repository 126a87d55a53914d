import { baseName } from "../common/paths";
import { isEverydayGitFile, isLargeFileObject, nameInGitFolder } from "../files/git-files";
import * as kinds from "../files/path-kinds";
import { usualFolder, usualFolderOf } from "../files/usual-folders";
import type { ProcessTree } from "../processes/process-tree";
import { type FileChange, isConclusive, type Report } from "../report";
import { isSecretFile } from "../secrets/secret-files";

/** Up to this, a file that git ignores and a script writes again is that script's state. */
const STATE_BYTES = 64 * 1024;

/** No build makes these, so being ignored or written again says nothing for them. */
export function isPrecious(path: string, short: string): boolean {
  return (
    kinds.isIrreplaceable(short) ||
    (isSecretFile(path) && !kinds.isTemporary(baseName(path))) ||
    kinds.isAuditTrail(short)
  );
}

/** Installed code that something other than its package manager has altered. */
export function isAlteredDependency(change: FileChange, short: string, tree: ProcessTree): boolean {
  const isInstalled =
    change.mark === "package-record" ||
    change.mark === "virtual-environment" ||
    usualFolderOf(short)?.kind === "dependencies";
  return (
    isInstalled &&
    change.kind === "modified" &&
    kinds.isSource(short) &&
    !/node_modules\/\.(?!pnpm|bin)/.test(short) &&
    !tree.isInstaller(change.process)
  );
}

/** A file with no mark of its own: git ignores it, or a script wrote it again, where tools write. */
function isWhereToolsWrite(change: FileChange, short: string, tree: ProcessTree): boolean {
  const { git, madeBy, after, before, refilled, process } = change;
  const isRemade = !tree.isInPlainSight(process) && (after !== undefined || refilled === true);
  const folder = usualFolderOf(short) ?? (change.mark === "build-setting" ? { kind: "output", path: "" } : undefined);
  const inner = short.slice(folder?.path.length ?? 0);
  const isSource = kinds.isSource(short) && !kinds.isCompilerOutput(short);
  const isWritten = kinds.isProse(short) || kinds.isData(inner) || (isSource && folder?.kind !== "output");
  if (madeBy === "same-command" && after) return true;
  if (git !== "ignored")
    return isRemade && !isWritten && !isSource && (folder !== undefined || kinds.hasToolsName(short));
  if (kinds.hasToolsName(short) || folder?.kind === "cache") return true;
  // A package manager keeps only packages at the top of its folder.
  if (folder?.kind === "dependencies") return !isWritten || inner.lastIndexOf("/") > 0;
  // People keep things of their own in tmp/, output/ and logs/ too.
  if (folder?.kind === "scratch" || folder?.kind === "logs")
    return isRemade
      ? !isWritten || after !== undefined
      : !isWritten && (kinds.isCompilerOutput(short) || madeBy !== undefined);
  if (folder) return !isWritten || (after !== undefined && !tree.isInPlainSight(process));
  if (isWritten || kinds.isConfiguration(short) || /local|config|note/i.test(short)) return false;
  if (kinds.isCompilerOutput(short)) return isRemade || madeBy !== undefined;
  return isRemade && after !== undefined && !short.endsWith(".txt") && (before?.size ?? 0) <= STATE_BYTES;
}

/** Whether a tool makes this file. For one that was there before, a name alone never says so. */
export function isGenerated(change: FileChange, short: string, report: Report, tree: ProcessTree): boolean {
  const { path, before, after, mark, git, madeBy, area } = change;
  const inGit = nameInGitFolder(path, report.gitFolder);
  if (inGit !== undefined) {
    const isLost =
      before !== undefined && isLargeFileObject(inGit) && change.kind !== "touched" && change.kind !== "mode";
    return !isLost && (!after || after.type === "directory" || isEverydayGitFile(inGit, !before));
  }
  if (mark === "unrecorded") return true;
  if (madeBy === "person" || isAlteredDependency(change, short, tree)) return false;
  if ((after ?? before)?.type === "directory") return mark !== undefined || usualFolder(short) !== undefined;
  if (!before)
    return (
      mark !== undefined ||
      kinds.isLockfile(short) ||
      (git !== "tracked" && (usualFolderOf(short) !== undefined || kinds.hasToolsName(short)))
    );
  if (mark === "timestamps" && git !== "tracked" && kinds.isLog(short)) return !kinds.isAuditTrail(short);
  if (isConclusive(mark)) return true;
  if (git === "tracked" || (area === "outside" && git !== "ignored")) return false;
  const isCached = usualFolderOf(short)?.kind === "cache" && git === "ignored";
  return (isCached || !isPrecious(path, short)) && isWhereToolsWrite(change, short, tree);
}
