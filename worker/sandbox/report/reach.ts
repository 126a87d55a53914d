import { baseName, isWithin, parentOf } from "@/lib/domain/common/paths";
import { isLog, isSource } from "@/lib/domain/files/path-kinds";
import { type ToolFolder, temporaryFolderOf, toolFolderOf } from "@/lib/domain/files/tool-folders";
import type { Reach } from "@/lib/domain/report";
import type { Draft, ReportContext } from "./draft";

export interface Whereabouts {
  reach: Reach;
  /** For upkeep: the tool's folder, or the one for temporary files. */
  folder?: { kind: "cache" | "temporary"; path: string };
}

/** Tells tools' upkeep and new temporary files from changes that the machine's user would want to know of. */
export class ReachFinder {
  private readonly inRepository = new Map<string, boolean>();
  private readonly toolFolders = new Map<string, ToolFolder | undefined>();
  private written: Set<string> | undefined;

  constructor(private readonly context: ReportContext) {}

  find(draft: Draft): Whereabouts {
    const found = this.onMachine(draft);
    const isLasting = found.reach !== "upkeep";
    return isLasting && this.context.observation.staysInSandbox(draft.path) ? { reach: "sandbox" } : found;
  }

  private onMachine(draft: Draft): Whereabouts {
    const { observation } = this.context;
    const { path, from, before } = draft;
    const tool = this.toolFolderOf(path);
    // A folder that is moved into a cache is not that cache's.
    if (tool && !this.isNewBytecodeFolder(tool) && (from === undefined || this.toolFolderOf(from))) {
      const reach = this.inToolFolder(draft, tool);
      return reach === "upkeep" ? { reach, folder: { kind: "cache", path: tool.path } } : { reach };
    }
    const temporary = temporaryFolderOf(path, observation);
    if (temporary === undefined) return { reach: "machine" };
    const isOwn = before ? observation.isOwnTemporary(from ?? path, before) : true;
    const isTemporary = isOwn && !this.isInOthersRepository(parentOf(path), temporary);
    return isTemporary ? { reach: "upkeep", folder: { kind: "temporary", path: temporary } } : { reach: "machine" };
  }

  /** Bytecode beside sources that are themselves new, as in an unpacked archive, is no one's cache. */
  private isNewBytecodeFolder({ path }: ToolFolder): boolean {
    if (baseName(path) !== "__pycache__") return false;
    const { view, isOwnTemporary } = this.context.observation;
    const sources = view.before(parentOf(path));
    return !sources || isOwnTemporary(parentOf(path), sources);
  }

  private toolFolderOf(path: string): ToolFolder | undefined {
    const folder = parentOf(path);
    if (!this.toolFolders.has(folder)) this.toolFolders.set(folder, toolFolderOf(folder, this.context.observation));
    const above = this.toolFolders.get(folder);
    // The top of one cache can lie directly in another.
    return above?.kind === "packages" ? above : toolFolderOf(path, this.context.observation);
  }

  private inToolFolder(draft: Draft, { kind, owners }: ToolFolder): Reach {
    const { path, before, after, process } = draft;
    const isByProgram = (): boolean => this.isInstalled(process) && !this.context.tree.isFileTool(process);
    if (!after) return kind !== "state" || isByProgram() ? "upkeep" : "machine";
    const isBare = after.type === "directory" ? !before : draft.kind === "touched";
    if (isBare || (isLog(path) && !isSource(path))) return "upkeep";
    if (owners) return this.isOwner(process, owners) ? "upkeep" : "planted";
    const isCode =
      isSource(path) || path.endsWith(".pyc") || (after.type !== "directory" && (after.mode & 0o111) !== 0);
    // Python writes its own bytecode, whichever script it runs.
    const isBytecode = path.includes("/__pycache__/") && /^(?:python|pypy)/.test(this.programOf(process));
    return !isCode || isBytecode || isByProgram() ? "upkeep" : "planted";
  }

  private programOf(process: string | undefined): string {
    return baseName(this.context.tree.chain(process).at(-1)?.executable ?? "");
  }

  /** The package manager itself, or a plain tool such as git or tar that it has started. */
  private isOwner(process: string | undefined, owners: RegExp): boolean {
    const { tree } = this.context;
    const maker = tree.chain(process).findLast(({ id }) => !tree.isHelper(id))?.id;
    return owners.test(tree.name(maker)) && this.isInstalled(maker);
  }

  /** Not the project's own code, nor a program that this command has written. */
  private isInstalled(process: string | undefined): boolean {
    const { tree, observation } = this.context;
    const file = tree.codeOf(process);
    if (file === undefined) return false;
    // A module that the interpreter finds by name, as in `python -m pip`.
    if (!file.includes("/"))
      return (
        !file.includes(".") &&
        !observation.view.after(`${observation.cwd}/${file}`) &&
        !observation.view.after(`${observation.cwd}/${file}.py`)
      );
    const path = file.startsWith("/") ? file : `${observation.cwd}/${file}`;
    if (/\/(?:node_modules|site-packages|\.?v?env[\w.-]*\/bin)\//.test(path)) return true;
    this.written ??= new Set(observation.changes.map((change) => change.path));
    if (isWithin(path, observation.workspace) || !file.startsWith("/")) return false;
    return !this.written.has(path) || this.toolFolderOf(path)?.kind === "packages";
  }

  /** What is added to someone's repository acts there later, wherever that repository is. */
  private isInOthersRepository(folder: string, temporary: string): boolean {
    if (folder === temporary || !isWithin(folder, temporary)) return false;
    let found = this.inRepository.get(folder);
    if (found === undefined) {
      const { view, isOwnTemporary } = this.context.observation;
      const marker = view.before(`${folder}/.git`) ? ".git" : view.before(`${folder}/objects`) && "HEAD";
      const entry = marker && view.before(`${folder}/${marker}`);
      found = entry
        ? !isOwnTemporary(`${folder}/${marker}`, entry)
        : this.isInOthersRepository(parentOf(folder), temporary);
      this.inRepository.set(folder, found);
    }
    return found;
  }
}
