import { lstatSync } from "node:fs";
import { type GitIndex, readGitIndex } from "../../files/git-index";
import { toBytes } from "../../files/raw-path";
import { blobId, blobIdOf, readText, readWhole } from "../content";
import type { Observation, ObservedEntry } from "../observation";
import { IgnoreRules } from "./ignore-rules";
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
    return OBJECT_ID.test(this.head) ? this.head : this.refs().get(this.head);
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
  private readonly ignoreRules: IgnoreRules;
  private readonly algorithm = once(() =>
    /objectformat\s*=\s*sha256/i.test(this.before.text("config")) ? "sha256" : "sha1",
  );
  private readonly refsMoved = once(() =>
    this.observation.changes.some(
      ({ path, after }) =>
        after?.type === "file" &&
        (path.startsWith(`${this.folders.common}/refs/`) || path === `${this.folders.directory}/HEAD`),
    ),
  );

  constructor(
    private readonly observation: Observation,
    readonly folders: GitFolders,
  ) {
    const { before, after } = sidesOf(observation.view);
    this.before = new GitState(before, folders);
    this.after = new GitState(after, folders);
    this.ignoreRules = new IgnoreRules(before, folders.top);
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

  /** Whether git can still give back exactly what this file held. */
  keeps(path: string, entry: ObservedEntry): boolean {
    const kept = (id: string | undefined): boolean => {
      if (id === undefined || !this.after.objects().has(id)) return false;
      // What the command itself stored counts only if a commit, a stash or the index holds on to it.
      return (
        this.before.objects().has(id) ||
        this.refsMoved() ||
        this.after.index()?.find(this.relative(path))?.objectId === id
      );
    };
    if (kept(this.idOf(entry))) return true;
    const text = readWhole(entry, MAX_CONVERTED_BYTES)?.toString("latin1");
    return (
      text?.includes("\r\n") === true &&
      kept(blobId(Buffer.from(text.replaceAll("\r\n", "\n"), "latin1"), this.algorithm()))
    );
  }
}
