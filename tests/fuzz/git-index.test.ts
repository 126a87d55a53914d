import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { readGitIndex } from "@/worker/sandbox/layers/git-index";
import { damage, edits } from "./damage";
import { ending, fuzz } from "./fuzz";
import { repositoryAfter } from "./git-fixture";

const PATHS = ["a/b/one", "a/b/two", "a/größe", "later", "z"];

describe.each([
  [2, "sha1"],
  [3, "sha256"],
  [4, "sha1"],
  [4, "sha256"],
])("version %i with %s", (version, format) => {
  const script = `mkdir -p a/b; touch ${PATHS.join(" ")}; git add a z; git add ${version === 2 ? "" : "-N"} later
    git update-index --index-version ${version}`;
  const whole = readFileSync(join(repositoryAfter(script, format), ".git/index"));

  fuzz("a damaged index is refused, or answers with whole ids", 500, edits(), (changes) => {
    expect(PATHS.filter((path) => readGitIndex(whole)?.find(path))).toEqual(PATHS);
    const index = ending(() => readGitIndex(damage(whole, changes)));
    if (!index) return;
    expect(index.stagedDigest()).toMatch(/^[0-9a-f]{64}$/);
    for (const path of PATHS) expect([undefined, 40, 64]).toContain(index.find(path)?.objectId.length);
    expect(index.tracksAnythingUnder("nowhere")).toBe(false);
  });
});

const growth = fc.record({ count: fc.integer({ min: 1, max: 60_000 }), added: fc.integer({ min: 1, max: 40 }) });
fuzz("names that each extend the one before cannot outgrow memory", 10, growth, ({ count, added }) => {
  const header = Buffer.from("DIRC\0\0\0\x04\0\0\0\0");
  header.writeUInt32BE(count, 8);
  const entries = Array.from({ length: count }, (_, number) => {
    const entry = Buffer.alloc(64 + added).fill("n", 63, 63 + added);
    entry.writeUInt16BE(Math.min((number + 1) * added, 0xfff), 60);
    return entry;
  });
  const digest = ending(() => readGitIndex(Buffer.concat([header, ...entries]))?.stagedDigest());
  expect(count * added < 4096 ? [64] : [64, undefined]).toContain(digest?.length);
});
