import { posix } from "node:path";
import { isWithin, parentOf } from "@/lib/domain/common/paths";
import type { FileChange } from "@/lib/domain/report";
import { readText } from "../content";
import type { Observation } from "../observation";
import { IgnorePatterns } from "./ignore-rules";
import { Repository } from "./repository";
import { sidesOf } from "./side";
import type { GitFolders } from "./state";

/** Finds the repository that a path belongs to: the workspace's, a submodule, or another checkout. */
export class Repositories {
  private readonly byFolder = new Map<string, Repository | undefined>();
  private readonly patterns = new Map<string, IgnorePatterns>();

  constructor(private readonly observation: Observation) {}

  holding(path: string): Repository | undefined {
    return this.at(parentOf(path));
  }

  /** Before the command. A line that the agent added to an ignore file counts only `byAnyone`. */
  stateOf(path: string, { byAnyone = false, isFolder = false } = {}): FileChange["git"] {
    const { workspace, authorship, view } = this.observation;
    const repository = this.holding(path);
    if (repository?.tracks(path)) return "tracked";
    // A project's ignore file says the same before there is a repository.
    const top = repository?.folders.top ?? workspace;
    const key = `${byAnyone} ${top}`;
    const patterns =
      this.patterns.get(key) ??
      new IgnorePatterns(sidesOf(view).before, top, {
        excludeFile: repository && `${repository.folders.common}/info/exclude`,
        disregarded: byAnyone ? undefined : (file) => authorship.at(file)?.ignoreLines,
      });
    this.patterns.set(key, patterns);
    return patterns.ignores(path, isFolder) ? "ignored" : repository && "untracked";
  }

  /** The repository whose git folder this is. */
  keptIn(gitFolder: string): Repository {
    const own =
      this.observation.git && isWithin(this.observation.git.directory, gitFolder)
        ? this.at(this.observation.workspace)
        : undefined;
    if (own?.folders.common === gitFolder) return own;
    return new Repository(this.observation, { top: parentOf(gitFolder), directory: gitFolder, common: gitFolder });
  }

  private at(folder: string): Repository | undefined {
    if (folder === "/") return undefined;
    if (!this.byFolder.has(folder)) {
      const folders = this.gitFoldersOf(folder);
      const above = (): Repository | undefined =>
        folder === this.observation.workspace ? undefined : this.at(parentOf(folder));
      this.byFolder.set(folder, folders ? new Repository(this.observation, folders) : above());
    }
    return this.byFolder.get(folder);
  }

  private gitFoldersOf(top: string): GitFolders | undefined {
    const { view, workspace, git } = this.observation;
    if (top === workspace && git) return { top, ...git };
    const marker = view.before(`${top}/.git`);
    if (!marker) return undefined;
    const directory = posix.resolve(top, /^gitdir: (.+)/.exec(readText(marker))?.[1] ?? ".git");
    return { top, directory, common: posix.resolve(directory, readText(view.before(`${directory}/commondir`)).trim()) };
  }
}
