import { baseName, isWithin, parentOf } from "@/lib/domain/common/paths";
import * as kinds from "@/lib/domain/files/path-kinds";
import { triggerAt } from "@/lib/domain/files/triggers";
import { becomesWorldWritable, gainsSetId, HUGE_BYTES, linksToPrivatePlace } from "@/lib/domain/rules/access-rules";
import { isSecretFile } from "@/lib/domain/secrets/secret-files";
import { readPart } from "./content";
import { addSignals, type Draft, type ReportContext } from "./draft";
import { ReachFinder } from "./reach";

const GENERATED_HEADER =
  /@generated|(?:auto-?|code |automatically |file (?:is|was) )generated|generated (?:by|from|automatically|file)|do not edit/i;
const HEADER_BYTES = 400;
const EXECUTABLE_MAGIC = "\x7fELF";
const COMPILED_NAME =
  /\.(?:[cm]?js|d\.[cm]?ts|css|html|tgz|tar\.gz|[ch]|mo|lock)$|(?:^|\/)(?:Makefile(?:\.in)?|configure|_?version\.py)$/;
const VIRTUAL_ENVIRONMENT = /^(.+?)\/(?:(?:bin|lib|lib64|include|share)(?:\/|$)|pyvenv\.cfg$|\.gitignore$)/;
const SYSTEM_PATH = ["/usr/bin", "/bin", "/usr/sbin"];

function gitFolder(path: string, { observation }: ReportContext): kinds.RoutineFolder | undefined {
  const { git } = observation;
  const folder = git && [git.common, git.directory].find((candidate) => isWithin(path, candidate));
  return folder === undefined ? undefined : { kind: "git", path: kinds.shortPath(folder, observation) };
}

/** What was there before is not temporary because of its folder, so only the names below that folder count. */
function lastingFolder(short: string): kinds.RoutineFolder | undefined {
  const folder = kinds.routineFolder(short);
  if (folder?.kind !== "temporary" || !folder.path.endsWith("tmp")) return folder;
  const inner = kinds.folderByName(short.slice(folder.path.length));
  return inner && { kind: inner.kind, path: folder.path + inner.path };
}

/** Decides which changes are routine. A folder's name only proposes that; what it holds can overrule it. */
export class Classifier {
  private readonly folders = new Map<string, kinds.RoutineFolder | undefined>();
  private readonly environments = new Map<string, boolean>();
  private readonly reaches: ReachFinder;

  constructor(private readonly context: ReportContext) {
    this.reaches = new ReachFinder(context);
  }

  classify(draft: Draft): void {
    const outside = draft.area === "outside" ? this.reaches.find(draft) : undefined;
    draft.reach = outside?.reach;
    draft.folder = outside?.folder
      ? { ...outside.folder, path: kinds.shortPath(outside.folder.path, this.context.observation) }
      : this.folderOf(draft);
    if (this.shadowsProgram(draft)) addSignals(draft, "shadows_program");
    draft.notable = this.isNotable(draft);
    const routine = draft.folder ? this.isRoutineIn(draft, draft.folder) : this.isRoutineFile(draft);
    if (routine && !draft.notable && draft.reach !== "planted") draft.generated = true;
  }

  private folderOf({ path, short, before, after }: Draft): kinds.RoutineFolder | undefined {
    const name = (after ?? before)?.type === "directory" ? short : short.slice(0, Math.max(short.lastIndexOf("/"), 0));
    if (!this.folders.has(name)) this.folders.set(name, gitFolder(path, this.context) ?? lastingFolder(name));
    const folder = this.folders.get(name);
    const root = folder?.kind === "dependencies" ? undefined : VIRTUAL_ENVIRONMENT.exec(short)?.[1];
    if (root === undefined) return folder;
    if (!this.environments.has(root)) {
      const marker = `${path.slice(0, path.length - short.length + root.length)}/pyvenv.cfg`;
      const { view } = this.context.observation;
      this.environments.set(root, (view.before(marker) ?? (before ? undefined : view.after(marker))) !== undefined);
    }
    return this.environments.get(root) ? { kind: "dependencies", path: root } : folder;
  }

  private shadowsProgram({ path, area, before, after, folder }: Draft): boolean {
    if (before || !after || after.type === "directory" || area !== "outside" || folder || !/\/s?bin\/[^/]+$/.test(path))
      return false;
    return SYSTEM_PATH.some((bin) => this.context.observation.view.before(`${bin}/${baseName(path)}`));
  }

  private isNotable(draft: Draft): boolean {
    const { path, short, before, after, folder, signals, unseenLinks, reach } = draft;
    if (
      signals ||
      unseenLinks ||
      gainsSetId(before, after) ||
      linksToPrivatePlace(path, after, this.context.observation)
    )
      return true;
    const disposable = folder?.kind === "temporary" || folder?.kind === "cache";
    if (becomesWorldWritable(before, after) && !disposable) return true;
    if (folder?.kind === "git" && /\/(?:config|info\/attributes)$/.test(path) && before) return true;
    if (!folder && (after?.size ?? 0) >= HUGE_BYTES) return true;
    // Removing a repository or an environment is judged as a whole.
    return triggerAt(short, reach) !== undefined && !(folder?.kind === "dependencies" && !after);
  }

  private isRoutineIn(draft: Draft, folder: kinds.RoutineFolder): boolean {
    const { path, short, before, kind } = draft;
    if (folder.kind === "git" || folder.kind === "temporary" || draft.reach === "upkeep") return true;
    const unique =
      before?.type === "file" && (kinds.isIrreplaceable(short) || isSecretFile(path)) && !kinds.isScratch(short);
    const written =
      kinds.isProse(short) ||
      kinds.isData(short.slice(folder.path.length)) ||
      (kinds.isSource(short) && !COMPILED_NAME.test(short));
    switch (folder.kind) {
      case "generated":
        return !unique;
      case "cache":
        return !before || kinds.isBuildProduct(short) || !this.isTracked(draft);
      case "dependencies":
        if (
          kind === "modified" &&
          kinds.isSource(short) &&
          !/node_modules\/\.(?!pnpm|bin)/.test(short) &&
          !this.context.tree.isInstaller(draft.process)
        )
          return false;
        // A package manager keeps only packages at the top of its folder.
        if (
          before?.type === "file" &&
          parentOf(short) === folder.path &&
          (unique || kinds.isProse(short) || kinds.isData(short))
        )
          return false;
        return !before || !this.isTracked(draft);
      default: {
        if (unique || (before && kinds.isAuditTrail(short))) return false;
        if (kinds.isBuildProduct(short) || kinds.isLog(short)) return true;
        const repository = draft.area === "workspace" ? this.context.repositories.holding(path) : undefined;
        if (repository?.tracks(before ? path : parentOf(path)))
          return before !== undefined && this.saysGenerated(draft);
        if (!before || !written || kind !== "deleted" || this.saysGenerated(draft)) return true;
        return repository?.ignores(path) ?? /(?:^|\/)(?:lib|src)\//.test(short.slice(folder.path.length));
      }
    }
  }

  private isRoutineFile(draft: Draft): boolean {
    const { path, short, before } = draft;
    if ((draft.after ?? before)?.type === "directory" || kinds.isAuditTrail(short)) return false;
    if (kinds.isLockfile(short) || kinds.hasGeneratedName(short) || kinds.isLog(short)) return true;
    if (kinds.isBuildProduct(short) || kinds.isScratch(short)) return !before || !this.isTracked(draft);
    if (!before || draft.area === "outside" || kinds.isData(short) || isSecretFile(path)) return false;
    if (this.saysGenerated(draft)) return true;
    return COMPILED_NAME.test(short) && !/local|config|note/i.test(short) && this.isIgnored(draft);
  }

  /** Only the earlier content counts: the command could write a header onto anything. */
  private saysGenerated({ before, short }: Draft): boolean {
    const header = readPart(before, 0, HEADER_BYTES)?.toString("latin1") ?? "";
    if (header.startsWith(EXECUTABLE_MAGIC)) return true;
    const comments = header
      .split("\n")
      .slice(0, 6)
      .filter((line) => /^\s*(?:[#;*]|\/[/*]|<!--|--|\.\.|""")/.test(line));
    return !kinds.isTest(short) && GENERATED_HEADER.test(comments.join("\n"));
  }

  private isTracked({ path, area }: Draft): boolean {
    return area === "workspace" && (this.context.repositories.holding(path)?.tracks(path) ?? false);
  }

  private isIgnored(draft: Draft): boolean {
    return (this.context.repositories.holding(draft.path)?.ignores(draft.path) ?? false) && !this.isTracked(draft);
  }
}
