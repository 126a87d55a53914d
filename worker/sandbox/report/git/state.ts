import { lstatSync } from "node:fs";
import { once } from "@/lib/domain/common/once";
import { toBytes } from "@/lib/entries/raw-path";
import { type GitIndex, readGitIndex } from "@/worker/sandbox/layers/git-index";
import { readText, readWhole } from "../content";
import type { ObservedEntry } from "../observation";
import { ObjectStore } from "./object-store";
import { type Reftables, readReftables } from "./reftable";
import type { Side } from "./side";

export interface GitFolders {
  /** The top of the work tree. */
  top: string;
  directory: string;
  common: string;
}

const MAX_INDEX_BYTES = 512 * 1024 * 1024;
const MAX_FILE_BYTES = 8 * 1024 * 1024;
const MAX_REFS = 20_000;
const OBJECT_ID = /^[0-9a-f]{40,64}$/;

/** The extensions that change nothing which is read here, or that are read as they require. */
const KNOWN_EXTENSION =
  /^(?:objectformat=sha(?:1|256)|refstorage=(?:files|reftable)|(?:worktreeconfig|preciousobjects|partialclone|relativeworktrees|noop(?:-v1)?)(?:=.*)?)$/;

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

/** A repository on one side of the snapshot. What cannot be read throws a RangeError. */
export class GitState {
  readonly objects = once(() => new ObjectStore(this.side, this.folders.common));
  readonly index = once(() => indexAt(this.side.entry(`${this.folders.directory}/index`)));
  readonly refs = once(() => this.tables()?.refs ?? this.readRefFiles());
  private readonly tables = once(() => this.tablesIn(this.folders.common));
  /** A linked worktree has its HEAD in tables of its own. */
  private readonly ownTables = once(() =>
    this.folders.directory === this.folders.common ? this.tables() : this.tablesIn(this.folders.directory),
  );

  constructor(
    readonly side: Side,
    private readonly folders: GitFolders,
  ) {}

  get exists(): boolean {
    return this.side.entry(`${this.folders.common}/HEAD`) !== undefined;
  }

  /** A ref's name, or a commit's id when detached. */
  get head(): string {
    return (
      this.ownTables()?.head ??
      readText(this.side.entry(`${this.folders.directory}/HEAD`))
        .replace("ref:", "")
        .trim()
    );
  }

  get headCommit(): string | undefined {
    const { head } = this;
    if (OBJECT_ID.test(head)) return head;
    const loose = /^refs\/(?!.*\.\.)/.test(head) && !this.tables() ? this.text(head).trim() : "";
    return OBJECT_ID.test(loose) ? loose : this.refs().get(head);
  }

  get stashes(): string[] {
    const logged = this.tables()?.logOf("refs/stash") ?? this.text("logs/refs/stash").match(/(?<=^\w+ )\w+/gm) ?? [];
    const top = this.refs().get("refs/stash");
    return top === undefined ? [] : [...new Set([...logged, top])];
  }

  get hasReflog(): boolean {
    return (
      (this.ownTables()?.logOf("HEAD").length ?? this.side.entry(`${this.folders.directory}/logs/HEAD`)?.size ?? 0) > 0
    );
  }

  text(name: string): string {
    return readText(this.side.entry(`${this.folders.common}/${name}`), MAX_FILE_BYTES);
  }

  /** Throws for a format that is not understood here, which would otherwise read as an empty repository. */
  checkFormat(): void {
    const config = this.text("config")
      .toLowerCase()
      .replace(/[ \t\r"]/g, "");
    const extensions = [...config.matchAll(/^\[extensions\]([^[]*)/gm)].flatMap(([, body = ""]) => body.split("\n"));
    const unknown = extensions.find((line) => /^[a-z]/.test(line) && !KNOWN_EXTENSION.test(line));
    if (unknown)
      throw new RangeError(
        `it uses the extension ${unknown.split("=")[0]?.slice(0, 60)} in a way that Caper does not know`,
      );
    if (/^repositoryformatversion=(?![01]$)/m.test(config))
      throw new RangeError("its format is newer than Caper knows");
    if (this.side.entry(`${this.folders.directory}/index`)?.size && !this.index())
      throw new RangeError("its index is split, damaged or of an unknown version");
  }

  private tablesIn(folder: string): Reftables | undefined {
    const list = this.side.entry(`${folder}/reftable/tables.list`);
    const names = readText(list).split("\n").filter(Boolean);
    return (
      list &&
      readReftables(names.map((name) => readWhole(this.side.entry(`${folder}/reftable/${name}`), MAX_INDEX_BYTES)))
    );
  }

  private readRefFiles(): Map<string, string> {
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
