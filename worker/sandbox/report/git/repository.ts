import { once } from "@/lib/domain/common/once";
import { baseName } from "@/lib/domain/common/paths";
import { isLargeFileObject } from "@/lib/domain/files/git-files";
import { blobId, blobIdOf, readWhole } from "../content";
import type { Observation, ObservedEntry } from "../observation";
import { reachedOnlyBy } from "./history";
import { oidOf, parsePointer, pointerTo, storedAt } from "./large-files";
import { sidesOf } from "./side";
import { type GitFolders, GitState } from "./state";

const MAX_CONVERTED_BYTES = 8 * 1024 * 1024;
const MAX_NEW_COMMITS = 100;
const MAX_SEARCHED_COMMITS = 300;

export class Repository {
  readonly before: GitState;
  readonly after: GitState;
  private readonly algorithm = once(() =>
    /objectformat\s*=\s*sha256/i.test(this.before.text("config")) ? "sha256" : "sha1",
  );
  private readonly checkFormat = once(() => this.before.checkFormat());
  private readonly headTree = once(() => this.before.objects().commit(this.before.headCommit ?? "")?.tree);
  private readonly usesLargeFiles = once(
    () => this.after.side.entry(`${this.folders.common}/lfs/objects`) !== undefined,
  );
  /** The commits and stashes that the command made or brought into reach. */
  readonly newCommits = once(() => {
    const tips = (state: GitState): string[] => [...state.refs().values(), state.headCommit ?? ""];
    const earlier = new Set(tips(this.before));
    const moved = tips(this.after).filter((id) => !earlier.has(id));
    const commits =
      moved.length === 0 ? [] : reachedOnlyBy(moved, [...earlier], (id) => this.after.objects().commit(id));
    return commits.slice(0, MAX_NEW_COMMITS);
  });

  /** The trees of every ref and stash, and of the commits just behind them. */
  private readonly reachableTrees = once(() => {
    const ids = new Set([this.after.headCommit ?? "", ...this.after.stashes, ...this.after.refs().values()]);
    const trees: string[] = [];
    for (const id of ids) {
      const commit = this.after.objects().commit(id);
      if (commit && trees.push(commit.tree) >= MAX_SEARCHED_COMMITS) break;
      for (const parent of commit?.parents ?? []) ids.add(parent);
    }
    return trees;
  });

  constructor(
    { view }: Observation,
    readonly folders: GitFolders,
  ) {
    const { before, after } = sidesOf(view);
    this.before = new GitState(before, folders);
    this.after = new GitState(after, folders);
  }

  relative(path: string): string {
    return path.slice(this.folders.top.length + 1);
  }

  idOf(entry: ObservedEntry | undefined): string | undefined {
    return entry && blobIdOf(entry, this.algorithm());
  }

  /** Whether, before the command, git tracked this file or anything in this folder. */
  tracks(path: string): boolean {
    const index = this.before.index();
    return (
      index !== undefined &&
      (index.find(this.relative(path)) !== undefined || index.tracksAnythingUnder(this.relative(path)))
    );
  }

  /** Whether git can still give back exactly what this file held. An object that nothing points to does not count. */
  keeps(path: string, entry: ObservedEntry): boolean {
    if (this.keepsObject(path, this.idOf(entry))) return true;
    const text = readWhole(entry, MAX_CONVERTED_BYTES)?.toString("latin1");
    const converted = text?.includes("\r\n") && Buffer.from(text.replaceAll("\r\n", "\n"), "latin1");
    if (converted && this.keepsObject(path, blobId(converted, this.algorithm()))) return true;
    if (isLargeFileObject(path) ? this.isCheckedOut(baseName(path), entry.size) : this.keepsLargeFile(path, entry))
      return true;
    this.checkFormat();
    return false;
  }

  keepsObject(path: string, id: string | undefined): boolean {
    if (id === undefined || !this.after.objects().has(id)) return false;
    if (this.wasCommitted(path, id) || this.wasStaged(path, id) || this.nowHolds(path, id)) return true;
    if (this.after.index()?.nameWith(id) !== undefined) return true;
    return this.reachableTrees().some((tree) => this.after.objects().idAt(tree, this.relative(path)) === id);
  }

  /** The file as it was last committed, and as it is still staged. */
  keptText(path: string): string {
    const ids = [
      this.before.objects().idAt(this.headTree(), this.relative(path)),
      this.after.index()?.find(this.relative(path))?.objectId,
    ];
    return [...new Set(ids)].map((id) => this.after.objects().blob(id)?.toString() ?? "").join("\n");
  }

  /** Where the record of the agent's work has this commit. */
  deedPath(commit: string): string {
    return `${this.folders.common}/commit-${commit}`;
  }

  /** Content that only the index held, and that it has forgotten. */
  dropsStaged(path: string, entry: ObservedEntry | undefined): boolean {
    const id = this.idOf(entry);
    return id !== undefined && !this.wasCommitted(path, id) && this.wasStaged(path, id) && !this.nowHolds(path, id);
  }

  /** Files that were staged and never committed, and that now neither the index nor the work tree has. */
  forgottenFiles(): string[] {
    const index = this.before.index();
    const paths = index?.namesNotIn(this.after.index()).map((name) => `${this.folders.top}/${name}`) ?? [];
    return paths.filter((path) => {
      const id = index?.find(this.relative(path))?.objectId ?? "";
      return (
        !this.before.side.entry(path) &&
        !this.after.side.entry(path) &&
        !this.wasCommitted(path, id) &&
        !this.nowHolds(path, id) &&
        !!this.before.objects().blob(id)?.length
      );
    });
  }

  private keepsLargeFile(path: string, entry: ObservedEntry): boolean {
    if (!this.usesLargeFiles() || entry.type !== "file") return false;
    // Hashing is slow, so it is kept for files that are in LFS, or that the command may have put there.
    const staged = parsePointer(this.before.objects().blob(this.before.index()?.find(this.relative(path))?.objectId));
    const oid = staged || this.newCommits().length > 0 ? oidOf(entry) : undefined;
    if (oid === undefined || this.after.side.entry(storedAt(this.folders.common, oid))?.size !== entry.size)
      return false;
    return this.keepsObject(path, blobId(pointerTo(oid, entry.size), this.algorithm()));
  }

  /** Whether the work tree has the content of this LFS object. */
  private isCheckedOut(oid: string, size: number): boolean {
    const name = this.after.index()?.nameWith(blobId(pointerTo(oid, size), this.algorithm()));
    const file = name === undefined ? undefined : this.after.side.entry(`${this.folders.top}/${name}`);
    return file?.size === size && oidOf(file) === oid;
  }

  private wasCommitted(path: string, id: string): boolean {
    return this.before.objects().idAt(this.headTree(), this.relative(path)) === id;
  }

  private wasStaged(path: string, id: string): boolean {
    return this.before.index()?.find(this.relative(path))?.objectId === id;
  }

  private nowHolds(path: string, id: string): boolean {
    if (this.after.index()?.find(this.relative(path))?.objectId === id) return true;
    return this.newCommits().some(({ tree }) => this.after.objects().idAt(tree, this.relative(path)) === id);
  }
}
