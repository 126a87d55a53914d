import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { entryAt } from "@/tests/formats/entry";
import { tempFolder } from "@/tests/support/cleanup";
import { reachedOnlyBy } from "@/worker/sandbox/report/git/history";
import { ObjectStore } from "@/worker/sandbox/report/git/object-store";
import { Pack } from "@/worker/sandbox/report/git/pack";
import { damage, edits, someBytes } from "./damage";
import { fuzz, unlessRefused } from "./fuzz";
import { repositoryAfter } from "./git-fixture";

const HISTORY = `mkdir -p a/b; seq 300 > a/b/long; for n in {1..12}; do echo $n > a/$n; done
  for n in 1 2 3 4; do echo $n >> a/b/long; echo $n >> a/$n; git add -A; git commit -qm "Step $n"; done
  git tag -am Tag last`;
const LIST = "git cat-file --batch-all-objects --batch-check='%(objectname)' > ids; git rev-parse last > tip";
const scratch = tempFolder("fuzz");

/** The store of a git folder in which one file has other content. */
function storeWith(git: string, path = "", content: Buffer = Buffer.of()): ObjectStore {
  const standIn = join(scratch, "stand-in");
  writeFileSync(standIn, content);
  const entry = (wanted: string): ReturnType<typeof entryAt> => entryAt(wanted === path ? standIn : wanted);
  return new ObjectStore({ entry, list: (folder) => readdirSync(folder) }, git);
}

describe.each([
  ["loose objects", "true", "sha1"],
  ["a pack with offset deltas", "git repack -adq", "sha1"],
  ["a pack with SHA-256 id deltas", "git -c repack.useDeltaBaseOffset=false repack -adq", "sha256"],
])("%s", (_, pack, format) => {
  const folder = repositoryAfter(`${HISTORY}; ${pack}; ${LIST}`, format);
  const git = join(folder, ".git");
  const ids = readFileSync(join(folder, "ids"), "utf8").trim().split("\n");
  const tip = readFileSync(join(folder, "tip"), "utf8").trim();
  const files = readdirSync(join(git, "objects"), { recursive: true, encoding: "utf8" })
    .filter((name) => /[0-9a-f]{38}(\.idx|\.pack)?$/.test(name))
    .map((name) => join(git, "objects", name))
    .sort();

  function filesInHistory(store: ObjectStore): number {
    for (const id of ids) if (store.has(id)) store.tree(id);
    const commits = reachedOnlyBy([tip], [], (id) => store.commit(id));
    for (const { tree, parents } of commits) for (const id of [tree, ...parents]) store.has(id);
    return commits.flatMap(({ tree }) => [...store.differences(tree, undefined)]).length;
  }

  fuzz("damage is survived", 100, fc.tuple(fc.nat(), edits(fc.nat()), fc.boolean()), ([pick, changes, inside]) => {
    const path = files[pick % files.length] ?? "";
    const stored = readFileSync(path);
    const isLoose = !path.includes("/pack/");
    const content = isLoose && inside ? deflateSync(damage(inflateSync(stored), changes)) : damage(stored, changes);
    const count = unlessRefused(() => filesInHistory(storeWith(git, path, content))) ?? 0;
    expect(count).toBeLessThan(1000);
  });

  fuzz("a look-up of any text leaves the rest readable", 20, fc.array(fc.nat()), (picks) => {
    const store = storeWith(git);
    for (const pick of picks) expect(store.has(ids[pick % ids.length]?.slice(0, pick % 7) ?? "")).toBe(false);
    expect(ids.filter((id) => !store.has(id))).toEqual([]);
    expect(filesInHistory(store)).toBe(4 * 13);
  });
});

const idOf = (number: number): string => number.toString(16).padStart(2, "0").repeat(20);

// No one checks an object against its id, so a tree can hold itself.
const treeGraphs = fc.array(fc.array(fc.nat(4), { minLength: 1, maxLength: 3 }), { minLength: 4, maxLength: 4 });
fuzz("the walk of trees that hold each other ends", 12, treeGraphs, (trees) => {
  const git = join(scratch, "graph");
  mkdirSync(join(git, "objects/pack"), { recursive: true });
  for (const [number, children] of trees.entries()) {
    const entries = children.flatMap((child, name) => [
      Buffer.from(`40000 ${name}\0`),
      Buffer.from(idOf(child), "hex"),
    ]);
    const path = join(git, "objects", idOf(number).replace(/^../, "$&/"));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, deflateSync(Buffer.concat([Buffer.from("tree 0\0"), ...entries])));
  }
  expect(unlessRefused(() => [...storeWith(git).differences(idOf(0), undefined)]) ?? []).toEqual([]);
});

/** Seven bits a byte, lowest first, as a pack writes its sizes. */
function sizeBytes(size: number): number[] {
  return size < 128 ? [size] : [128 | (size % 128), ...sizeBytes(Math.floor(size / 128))];
}

function packed(type: number, content: Buffer, baseId = ""): Buffer {
  const header = [128 | (type << 4) | (content.length % 16), ...sizeBytes(Math.floor(content.length / 16))];
  return Buffer.concat([Buffer.from(header), Buffer.from(baseId, "hex"), deflateSync(content)]);
}

/** Reads the second object of a pack that holds `base` and a delta against it. */
function readDelta(base: Buffer, delta: Buffer): Buffer | undefined {
  const words = (numbers: number[]): Buffer => Buffer.from(Uint32Array.from(numbers).buffer).swap32();
  const first = packed(3, base);
  const fanout = Array.from({ length: 256 }, (_, byte) => Math.min(byte + 1, 2));
  const ids = Buffer.from(idOf(0) + idOf(1), "hex");
  const [index, data] = [
    [words([0xff744f63, 2, ...fanout]), ids, words([0, 0, 12, 12 + first.length])],
    [Buffer.from("PACK"), words([2, 2]), first, packed(7, delta, idOf(0))],
  ].map((parts, name) => {
    writeFileSync(join(scratch, `${name}`), Buffer.concat(parts));
    return entryAt(join(scratch, `${name}`));
  });
  return index && data && unlessRefused(() => new Pack(index, data).read(idOf(1))?.content);
}

const BASE = Buffer.from(Array.from({ length: 512 }, (_, index) => index % 251));
const deltaSteps = fc.array(
  fc.oneof(
    someBytes(127)
      .filter(({ length }) => length > 0)
      .map((bytes) => ({ code: [bytes.length, ...bytes], bytes })),
    fc
      .tuple(fc.nat(255), fc.integer({ min: 1, max: 255 }))
      .map(([start, size]) => ({ code: [0x91, start, size], bytes: BASE.subarray(start, start + size) })),
  ),
);

fuzz("a delta gives the size that it declares, or nothing", 150, fc.tuple(deltaSteps, edits()), ([steps, changes]) => {
  const result = Buffer.concat(steps.map(({ bytes }) => bytes));
  const sizes = Buffer.from([...sizeBytes(BASE.length), ...sizeBytes(result.length)]);
  const code = Buffer.from(steps.flatMap((step) => step.code));
  expect(readDelta(BASE, Buffer.concat([sizes, code]))).toEqual(result);
  expect([undefined, result.length]).toContain(readDelta(BASE, Buffer.concat([sizes, damage(code, changes)]))?.length);
});

fuzz("a delta of millions of tiny steps is survived", 3, fc.constantFrom([0], [1, 7], [0x90, 1]), (step) => {
  const count = 2_000_000;
  const sizes = Buffer.from([...sizeBytes(BASE.length), ...sizeBytes(count)]);
  const delta = Buffer.concat([sizes, Buffer.alloc(count * step.length, Buffer.from(step))]);
  expect(readDelta(BASE, delta)?.length).toBe(step[0] === 0 ? undefined : count);
});
