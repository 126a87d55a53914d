import { posix } from "node:path";
import { inflateSync } from "node:zlib";
import { fromBytes } from "@/lib/entries/raw-path";
import { readText, readWhole } from "../content";
import { type GitObject, MAX_OBJECT_BYTES, Pack } from "./pack";
import type { Side } from "./side";

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** The author and the moment of writing, which an amend or a rebase keeps. */
  authorship: string;
  time: number;
}

export type Tree = Map<string, { id: string; isTree: boolean }>;

const MAX_PACKS = 500;
const MAX_TAG_DEPTH = 4;
/** Trees can hold each other, or the same tree many times over, so a few of them can make a walk endless. */
const MAX_TREE_DEPTH = 500;
const MAX_WALKED_ENTRIES = 2_000_000;
const OBJECT_ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;

/** git's objects, read from their files. git itself is never run, so nothing that a repository configures can be. */
export class ObjectStore {
  private readonly folders: string[];
  private packs?: Pack[];
  private readonly trees = new Map<string, Tree>();

  constructor(
    private readonly side: Side,
    common: string,
  ) {
    const own = `${common}/objects`;
    const alternates = readText(side.entry(`${own}/info/alternates`))
      .split("\n")
      .filter(Boolean)
      .slice(0, 5);
    this.folders = [own, ...alternates.map((folder) => posix.resolve(own, folder))];
  }

  has(id: string): boolean {
    if (!OBJECT_ID.test(id)) return false;
    return this.allPacks().some((pack) => pack.has(id)) || this.loose(id) !== undefined;
  }

  commit(id: string, depth = 0): Commit | undefined {
    const object = this.read(id);
    const header = object?.content.toString("latin1").split("\n\n", 1)[0] ?? "";
    const field = (name: string): string[] =>
      [...header.matchAll(new RegExp(`^${name} (.*)$`, "gm"))].map(([, value = ""]) => value);
    if (object?.type === "tag" && depth < MAX_TAG_DEPTH) return this.commit(field("object")[0] ?? "", depth + 1);
    if (object?.type !== "commit") return undefined;
    const time = Number(field("committer")[0]?.split(" ").at(-2)) || 0;
    return { id, tree: field("tree")[0] ?? "", parents: field("parent"), authorship: field("author")[0] ?? "", time };
  }

  tree(id: string | undefined): Tree {
    const known = this.trees.get(id ?? "");
    if (known || !id) return known ?? new Map();
    const tree: Tree = new Map();
    const content = this.read(id)?.content ?? Buffer.alloc(0);
    for (let at = 0, end = content.indexOf(0); end > 0; at = end + 1 + id.length / 2, end = content.indexOf(0, at)) {
      const name = fromBytes(content.subarray(content.indexOf(" ", at) + 1, end));
      tree.set(name, { id: content.toString("hex", end + 1, end + 1 + id.length / 2), isTree: content[at] === 0x34 });
    }
    this.trees.set(id, tree);
    return tree;
  }

  blob(id: string | undefined): Buffer | undefined {
    const object = id === undefined ? undefined : this.read(id);
    return object?.type === "blob" ? object.content : undefined;
  }

  idAt(tree: string | undefined, path: string): string | undefined {
    return path.split("/").reduce((id, name) => this.tree(id).get(name)?.id, tree);
  }

  /** Each file of `tree` that `base` lacks or has otherwise. Throws a RangeError if there is no end to them. */
  *differences(
    tree: string | undefined,
    base: string | undefined,
    prefix = "",
    depth = 0,
    walked = { entries: 0 },
  ): Generator<{ path: string; id: string }> {
    for (const [name, { id, isTree }] of this.tree(tree)) {
      if (depth > MAX_TREE_DEPTH || ++walked.entries > MAX_WALKED_ENTRIES)
        throw new RangeError("its trees are too large to compare");
      const other = this.tree(base).get(name);
      if (other?.id === id || prefix.length > 4096) continue;
      if (isTree)
        yield* this.differences(id, other?.isTree ? other.id : undefined, `${prefix}${name}/`, depth + 1, walked);
      else yield { path: prefix + name, id };
    }
  }

  private read(id: string): GitObject | undefined {
    if (!OBJECT_ID.test(id)) return undefined;
    try {
      const compressed = readWhole(this.loose(id), MAX_OBJECT_BYTES);
      if (!compressed)
        return this.allPacks()
          .find((pack) => pack.has(id))
          ?.read(id);
      const bytes = inflateSync(compressed, { maxOutputLength: MAX_OBJECT_BYTES });
      return { type: bytes.toString("latin1", 0, bytes.indexOf(" ")), content: bytes.subarray(bytes.indexOf(0) + 1) };
    } catch {
      // A damaged object is as good as a missing one.
      return undefined;
    }
  }

  private loose(id: string): ReturnType<Side["entry"]> {
    return this.folders
      .map((folder) => this.side.entry(`${folder}/${id.slice(0, 2)}/${id.slice(2)}`))
      .find((entry) => entry?.size);
  }

  private allPacks(): Pack[] {
    this.packs ??= this.folders.flatMap((folder) =>
      this.side
        .list(`${folder}/pack`)
        .filter((name) => name.endsWith(".idx"))
        .slice(0, MAX_PACKS)
        .flatMap((name) => {
          const [index, data] = [name, name.replace(/idx$/, "pack")].map((file) =>
            this.side.entry(`${folder}/pack/${file}`),
          );
          return index && data ? [new Pack(index, data)] : [];
        }),
    );
    return this.packs;
  }
}
