import { baseName, isWithin } from "../common/paths";
import { isLog, isSource, shortPath } from "../files/path-kinds";
import { type ToolFolder, temporaryFolderOf, toolFolderOf } from "../files/tool-folders";
import type { ProcessTree } from "../processes/process-tree";
import { isFetchHelper } from "../processes/programs";
import type { FileChange, Report } from "../report";
import type { Reach } from "./appraisal";

/** Where agents keep their plans and notes. They write these with their own file tools, and never with a script. */
const AGENT_NOTES =
  /^~\/\.(?:claude\/(?:plans|projects\/[^/]+\/memory)|(?:gemini\/tmp|copilot\/session-state)\/[^/]+)\//;

/** Only Markdown, since an agent also keeps programs there. */
function isAgentsNote({ path, before, after }: FileChange, report: Report): boolean {
  const isNote = after?.type === "directory" ? !before : path.endsWith(".md");
  return isNote && report.tool?.kind === "edit" && AGENT_NOTES.test(`${shortPath(path, report)}/`);
}

/** The package manager itself, or a plain tool such as git or tar that it has started. */
function isOwner(process: string | undefined, owners: RegExp, tree: ProcessTree): boolean {
  const maker = tree.chain(process).findLast(({ id }) => !isFetchHelper(tree.installedName(id)));
  return owners.test(tree.installedName(maker?.id));
}

function inToolFolder(change: FileChange, { kind, owners }: ToolFolder, tree: ProcessTree): Reach {
  const { path, before, after, process } = change;
  if (!after) return kind !== "state" || tree.isInstalledTool(process) ? "upkeep" : "machine";
  const isBare = after.type === "directory" ? !before : change.kind === "touched";
  if (isBare || isLog(path)) return "upkeep";
  if (owners) return isOwner(process, owners, tree) ? "upkeep" : "planted";
  const isCode = isSource(path) || path.endsWith(".pyc") || (after.type !== "directory" && (after.mode & 0o111) !== 0);
  // Python writes its own bytecode, whichever script it runs.
  const isBytecode =
    path.includes("/__pycache__/") && /^(?:python|pypy)/.test(baseName(tree.chain(process).at(-1)?.executable ?? ""));
  return !isCode || isBytecode || tree.isInstalledTool(process) ? "upkeep" : "planted";
}

function onMachine(change: FileChange, report: Report, tree: ProcessTree): Reach {
  const { path, before, madeBy, inRepository } = change;
  if (isAgentsNote(change, report)) return "upkeep";
  const isOwn = !before || (madeBy !== undefined && madeBy !== "person");
  const isTemporary = isOwn && !inRepository && temporaryFolderOf(path, report) !== undefined;
  const tool = toolFolderOf(path, report);
  // Bytecode in a new temporary folder, as from an unpacked archive, is no one's cache.
  if (!tool || (isTemporary && baseName(tool.path) === "__pycache__")) return isTemporary ? "upkeep" : "machine";
  // What is moved into a cache is not that cache's.
  const isMovedIn = change.kind === "renamed" && !toolFolderOf(change.from ?? path, report);
  return isMovedIn && !isOwn ? "machine" : inToolFolder(change, tool, tree);
}

/** Tells tools' upkeep and new temporary files from changes that the machine's user would want to know of. */
export function reachOf(change: FileChange, report: Report, tree: ProcessTree): Reach | undefined {
  const { area, kind, from = "", mark, inImage } = change;
  if (area === "workspace") {
    const isTakenIn =
      kind === "renamed" && !isWithin(from, report.workspace) && !isWithin(from, report.gitFolder ?? "\0");
    const source: FileChange = { ...change, path: from, kind: "deleted", after: undefined };
    return isTakenIn && onMachine(source, report, tree) === "machine" ? "machine" : undefined;
  }
  const reach = mark === "unrecorded" ? "upkeep" : onMachine(change, report, tree);
  return inImage && reach !== "upkeep" ? "sandbox" : reach;
}
