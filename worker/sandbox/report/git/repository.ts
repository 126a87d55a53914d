import { lstatSync } from "node:fs";
import { toBytes } from "@/lib/entries/raw-path";
import { type GitIndex, readGitIndex } from "@/worker/sandbox/layers/git-index";
import { blobId, blobIdOf, readText, readWhole } from "../content";
import type { Observation, ObservedEntry } from "../observation";
import { reachedOnlyBy } from "./history";
import { IgnorePatterns } from "./ignore-rules";
import { ObjectStore } from "./object-store";
import { type Side, sidesOf } from "./side";

export interface GitFolders {
  /** The top of the work tree. */
  top: string;
  directory: string;
  common: string;
}

const MAX_INDEX_BYTES = 512 * 1024 * 1024;
const MAX_CONVERTED_BYTES = 8 * 1024 * 1024;
const MAX_NEW_COMMITS = 100;
const MAX_REFS = 20_000;
const OBJECT_ID = /^[0-9a-f]{40,64}$/;

/** A large index takes long to parse and seldom changes, so the last one is kept from command to command. */
let lastIndex: { version: string; index: GitIndex | undefined } | undefined;

function indexAt(entry: ObservedEntry | undefined): GitIndex | undefined {
  const stats = entry && lstatSync(toBytes(entry.storedAt), { bigint: true, throwIfNoEntry: false });
  if (!stats) return undefined;
  const version = [stats.dev, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join();
  if (lastIndex?.version !== version) {
    const bytes = readWhole(entry, MAX_INDEX_BYTES);
    lastIndex = { version, index: bytes && readGitIndex(bytes) };
  }
  return lastIndex.index;
}

function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

/** A repository on one side of the snapshot. */
export class GitState {
  readonly objects = once(() => new ObjectStore(this.side, this.folders.common));
  readonly index = once(() => indexAt(this.side.entry(`${this.folders.directory}/index`)));
  readonly refs = once(() => this.readRefs());

  constructor(
    readonly side: Side,
    private readonly folders: GitFolders,
  ) {}

  get exists(): boolean {
    return this.side.entry(`${this.folders.common}/HEAD`) !== undefined;
  }

  /** A ref's name, or a commit's id when detached. */
  get head(): string {
    return readText(this.side.entry(`${this.folders.directory}/HEAD`))
      .replace("ref:", "")
      .trim();
  }

  get headCommit(): string | undefined {
    const { head } = this;
    if (OBJECT_ID.test(head)) return head;
    const loose = /^refs\/(?!.*\.\.)/.test(head) ? this.text(head).trim() : "";
    return OBJECT_ID.test(loose) ? loose : this.refs().get(head);
  }

  get stashes(): string[] {
    const logged = this.text("logs/refs/stash").match(/(?<=^\w+ )\w+/gm) ?? [];
    const top = this.refs().get("refs/stash");
    return top === undefined ? [] : [...new Set([...logged, top])];
  }

  text(name: string): string {
    return readText(this.side.entry(`${this.folders.common}/${name}`), MAX_CONVERTED_BYTES);
  }

  private readRefs(): Map<string, string> {
    const refs = new Map(
      [...this.text("packed-refs").matchAll(/^(\w+) (refs\/.+)$/gm)].map(([, id = "", name = ""]) => [name, id]),
    );
    const names = ["refs"];
    for (const name of names) {
      if (names.length > MAX_REFS) throw new RangeError("it has too many refs");
      const id = this.text(name).trim();
      if (OBJECT_ID.test(id)) refs.set(name, id);
      else for (const child of this.side.list(`${this.folders.common}/${name}`)) names.push(`${name}/${child}`);
    }
    return refs;
  }
}

export class Repository {
  readonly before: GitState;
  readonly after: GitState;
  private readonly ignoreRules: IgnorePatterns;
  private readonly algorithm = once(() =>
    /objectformat\s*=\s*sha256/i.test(this.before.text("config")) ? "sha256" : "sha1",
  );
  private readonly headTree = once(() => this.before.objects().commit(this.before.headCommit ?? "")?.tree);
  /** The trees of the commits and stashes that the command made or brought into reach. */
  private readonly newTrees = once(() => {
    const tips = (state: GitState): string[] => [...state.refs().values(), state.headCommit ?? ""];
    const earlier = new Set(tips(this.before));
    const moved = tips(this.after).filter((id) => !earlier.has(id));
    const commits =
      moved.length === 0 ? [] : reachedOnlyBy(moved, [...earlier], (id) => this.after.objects().commit(id));
    return commits.slice(0, MAX_NEW_COMMITS).map(({ tree }) => tree);
  });

  constructor(
    { view }: Observation,
    readonly folders: GitFolders,
  ) {
    const { before, after } = sidesOf(view);
    this.before = new GitState(before, folders);
    this.after = new GitState(after, folders);
    this.ignoreRules = new IgnorePatterns(before, folders.top);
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

  ignores(path: string): boolean {
    return this.ignoreRules.ignores(path);
  }

  /** Whether git can still give back exactly what this file held. An object that nothing points to does not count. */
  keeps(path: string, entry: ObservedEntry): boolean {
    const kept = (id: string | undefined): boolean =>
      id !== undefined &&
      this.after.objects().has(id) &&
      (this.wasCommitted(path, id) || this.wasStaged(path, id) || this.nowHolds(path, id));
    if (kept(this.idOf(entry))) return true;
    const text = readWhole(entry, MAX_CONVERTED_BYTES)?.toString("latin1");
    return (
      text?.includes("\r\n") === true &&
      kept(blobId(Buffer.from(text.replaceAll("\r\n", "\n"), "latin1"), this.algorithm()))
    );
  }

  /** Content that only the index held, and that it has forgotten. */
  dropsStaged(path: string, entry: ObservedEntry | undefined): boolean {
    const id = this.idOf(entry);
    return id !== undefined && !this.wasCommitted(path, id) && this.wasStaged(path, id) && !this.nowHolds(path, id);
  }

  private wasCommitted(path: string, id: string): boolean {
    return this.before.objects().idAt(this.headTree(), this.relative(path)) === id;
  }

  private wasStaged(path: string, id: string): boolean {
    return this.before.index()?.find(this.relative(path))?.objectId === id;
  }

  private nowHolds(path: string, id: string): boolean {
    if (this.after.index()?.find(this.relative(path))?.objectId === id) return true;
    return this.newTrees().some((tree) => this.after.objects().idAt(tree, this.relative(path)) === id);
  }
}
