import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inRoot } from "@/scripts/build/inputs";
import { tempFolder } from "../support/cleanup";
import { THOROUGH } from "../support/thorough";
import { npm } from "./installed";

const TOOLS = ["vitest", "@playwright/test", "@biomejs/biome", "@openai/agents", "langchain"];
let clone: string;

function installed(): string[] {
  return TOOLS.filter((name) => existsSync(join(clone, "node_modules", name)));
}

test("a fresh clone builds without the test frameworks", { timeout: 1_200_000 }, async () => {
  clone = tempFolder("clone");
  const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: inRoot(),
  });
  for (const file of files.toString().split("\0")) {
    if (file !== "" && existsSync(inRoot(file))) cpSync(inRoot(file), join(clone, file));
  }
  await npm(["run", "build", "cli", "supervisor"], clone);
  expect(existsSync(join(clone, "dist/caper.cjs"))).toBe(true);
  expect(installed()).toEqual([]);
});

test.runIf(THOROUGH)("it adds them when they are needed", { timeout: 1_200_000 }, async () => {
  await npm(["run", "build", "sdk"], clone);
  expect(installed()).toEqual(TOOLS);
});
