import {
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { withLock } from "@/lib/machine/lock";
import { withProgress } from "@/lib/machine/progress";
import { inRoot } from "./inputs";
import { runTool } from "./tool";

const KEPT_SHARED_BUILDS = 12;

/** Copies with symbolic links resolved, because `npm pack` drops them. */
function copyTree(from: string, to: string, copyFile: (from: string, to: string) => void): void {
  const entry = statSync(from, { throwIfNoEntry: false });
  if (entry?.isFile()) copyFile(realpathSync(from), to);
  if (!entry?.isDirectory()) return;
  mkdirSync(to, { recursive: true });
  for (const name of readdirSync(from)) copyTree(join(from, name), join(to, name), copyFile);
}

function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to);
  }
}

function replaceFolder(folder: string, fill: (draft: string) => void): void {
  const draft = `${folder}.draft`;
  rmSync(draft, { recursive: true, force: true });
  fill(draft);
  rmSync(folder, { recursive: true, force: true });
  renameSync(draft, folder);
}

/** Takes the place of the server that Next wrote, and uses the packages that Next traced for that one. */
function bundleServer(outfile: string): void {
  const entryPoints = [inRoot("lib/server/http/custom-server.ts")];
  buildSync({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", external: ["next"] });
}

async function compileInto(folder: string): Promise<void> {
  await withProgress("Building the app", () => runTool("next", ["build"], { NODE_ENV: "production" }));
  replaceFolder(folder, (draft) => {
    copyTree(inRoot(".next/standalone"), draft, copyFileSync);
    copyTree(inRoot(".next/static"), join(draft, ".next/static"), copyFileSync);
    copyTree(inRoot("public"), join(draft, "public"), copyFileSync);
    bundleServer(join(draft, "server.js"));
    // Next copies the builder's own settings, which must not be shipped.
    for (const name of [".env", ".env.production"]) rmSync(join(draft, name), { force: true });
  });
}

function dropOldBuilds(cache: string): void {
  const builds = readdirSync(cache)
    .filter((name) => name.startsWith("app-"))
    .map((name) => join(cache, name))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  for (const folder of builds.slice(KEPT_SHARED_BUILDS)) rmSync(folder, { recursive: true, force: true });
}

/** With CAPER_BUILD_CACHE, clones take turns to build, and share finished builds by the hash of their inputs. */
export async function buildApp(hash: string): Promise<void> {
  const cache = process.env.CAPER_BUILD_CACHE;
  if (!cache) return compileInto(inRoot("dist/app"));
  const shared = join(cache, `app-${hash}`);
  if (!existsSync(shared)) {
    await withLock(join(cache, "lock"), async () => {
      if (!existsSync(shared)) await compileInto(shared);
      dropOldBuilds(cache);
    });
  }
  replaceFolder(inRoot("dist/app"), (draft) => copyTree(shared, draft, linkOrCopy));
}
