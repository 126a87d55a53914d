import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect } from "vitest";
import { fromBytes, toBytes } from "@/lib/entries/raw-path";
import { compileSanitised, type Sanitised } from "@/tests/native/sanitised";
import { tempFolder } from "@/tests/support/cleanup";
import { FRAME_HEADER_BYTES } from "@/worker/channel/frames";
import { parseListing } from "@/worker/sandbox/layers/listing";
import { encodeFields } from "@/worker/sandbox/layers/system";
import { damage, edits, someBytes } from "./damage";
import { fuzz, unlessRefused } from "./fuzz";

const scratch = tempFolder("fuzz");
let helper: Sanitised;
beforeAll(() => {
  helper = compileSanitised();
});

function listInC(folder: string): Buffer {
  const [requests, answers] = [join(scratch, "requests"), join(scratch, "answers")];
  writeFileSync(requests, encodeFields(["list", folder]));
  writeFileSync(answers, "");
  execFileSync(helper.program, ["serve", requests, answers]);
  expect(helper.reports()).toBe("");
  return readFileSync(answers).subarray(FRAME_HEADER_BYTES);
}

/** Each entry's path, with its size if it is a file. */
function entriesIn(listing: Buffer): Map<string, number | undefined> {
  const nodes = [...parseListing(listing, "/layer").values()].flat();
  return new Map(nodes.map(({ path, stats }) => [path, stats.isFile() ? stats.size : undefined]));
}

const name = fc.oneof(someBytes(1), someBytes(254)).map((bytes) => fromBytes(bytes).replace(/[/\0]/g, "_"));
const files = fc.array(fc.tuple(fc.array(name, { maxLength: 3 }), name, fc.nat(300)));
const damages = fc.array(edits(), { minLength: 20, maxLength: 20 });

fuzz(
  "a tree of any names is listed as it is, and a damaged listing is survived",
  30,
  fc.tuple(files, damages),
  (input) => {
    const top = mkdtempSync(join(scratch, "tree-"));
    const expected = new Map<string, number | undefined>();
    for (const [folders, file, size] of input[0]) {
      let folder = "";
      for (const next of folders) {
        expected.set(`${folder}d${next}`, undefined);
        folder += `d${next}/`;
      }
      mkdirSync(toBytes(`${top}/${folder}`), { recursive: true });
      writeFileSync(toBytes(`${top}/${folder}f${file}`), Buffer.alloc(size));
      expected.set(`${folder}f${file}`, size);
    }
    const listing = listInC(top);
    rmSync(top, { recursive: true });
    expect(entriesIn(listing)).toEqual(expected);
    for (const changes of input[1]) {
      const damaged = damage(listing, changes);
      const paths = unlessRefused(() => [...entriesIn(damaged).keys()]) ?? [];
      expect(paths.filter((path) => !damaged.includes(toBytes(path)))).toEqual([]);
    }
  },
);
