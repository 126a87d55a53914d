import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { recentGit } from "@/tests/support/tools";
import { readReftables } from "@/worker/sandbox/report/git/reftable";
import { damage, edits } from "./damage";
import { fuzz, unlessRefused } from "./fuzz";
import { repositoryAfter } from "./git-fixture";

const folder = repositoryAfter(`PATH=${await recentGit()}:$PATH; rm -r .git; git init -q --ref-format=reftable
  git commit -q --allow-empty -m One; git commit -q --allow-empty -m Two; git tag -a one -m One; git branch größe; git pack-refs`);
const tables = join(folder, ".git/reftable");
const whole = readFileSync(join(tables, readFileSync(join(tables, "tables.list"), "utf8").trim()));

function read(table: Buffer) {
  const { refs, logOf } = readReftables([table]);
  return { refs, log: logOf("HEAD") };
}

fuzz("a damaged reftable is refused, or answers with refs", 1000, edits(), (changes) => {
  expect([read(whole).refs.has("refs/heads/größe"), read(whole).log.length]).toEqual([true, 2]);
  const names = [...(unlessRefused(() => read(damage(whole, changes)))?.refs.keys() ?? [])];
  expect(names.filter((name) => !name.startsWith("refs/"))).toEqual([]);
});
