import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inRoot } from "@/scripts/build/inputs";
import { build } from "@/scripts/build/parts";
import { tempFolder } from "../support/cleanup";
import { expectFirstRun, npm } from "./installed";

test("a global install from a git URL starts and runs a first command", { timeout: 1_200_000 }, async () => {
  await build("app");
  const [prefix, cache] = [tempFolder("prefix"), tempFolder("builds")];
  // The clone builds everything but the app, whose inputs are this checkout's unless they have uncommitted changes.
  symlinkSync(inRoot("dist/app"), join(cache, `app-${readFileSync(inRoot(".cache/app.built"), "utf8")}`));
  const source = `git+file://${inRoot()}`;
  await npm(["install", "--global", "--install-links", "--prefix", prefix, source], prefix, {
    CAPER_BUILD_CACHE: cache,
  });
  const env = { PATH: process.env.PATH, CAPER_RUNTIME: "local" };
  expect(await expectFirstRun(join(prefix, "bin/caper"), env)).toContain("Runtime");
});
