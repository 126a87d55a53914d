// Runs one of the repository's TypeScript scripts: `node scripts/run.mjs FILE [ARGUMENTS]`.
// It is plain JavaScript because it must work in a fresh clone, where it first installs the dependencies.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = dirname(dirname(fileURLToPath(import.meta.url)));

function hasLockedDependencies() {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  return Object.keys(packages[""].devDependencies).every((name) => {
    const manifest = join(root, "node_modules", name, "package.json");
    if (!existsSync(manifest)) return false;
    return JSON.parse(readFileSync(manifest, "utf8")).version === packages[`node_modules/${name}`].version;
  });
}

function installDependencies() {
  // npm writes this file last, so an install that was interrupted lacks it.
  const isUpdate = existsSync(join(root, "node_modules/.package-lock.json"));
  if (isUpdate && hasLockedDependencies()) return;
  console.error(isUpdate ? "Updating dependencies…" : "Installing dependencies (about a minute, the first time only)…");
  const action = isUpdate ? ["install", "--no-save"] : ["ci"];
  const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--global=false", "--dry-run=false"];
  const { status } = spawnSync("npm", [...action, ...flags, "--prefix", root, "--loglevel=error"], {
    cwd: root,
    stdio: ["ignore", 2, 2],
  });
  if (status === 0) return;
  console.error("Installing the dependencies failed. Fix the error above, and run this again.");
  process.exit(1);
}

async function compile(source) {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    entryPoints: [source],
    absWorkingDir: root,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    loader: { ".md": "text" },
    write: false,
  });
  const compiled = join(root, ".cache", `${relative(root, source).replaceAll("/", "-")}.mjs`);
  mkdirSync(dirname(compiled), { recursive: true });
  writeFileSync(`${compiled}.${process.pid}`, outputFiles[0].contents);
  renameSync(`${compiled}.${process.pid}`, compiled);
  return compiled;
}

installDependencies();
if (existsSync(join(root, ".dev.env"))) process.loadEnvFile(join(root, ".dev.env"));
process.argv.splice(1, 2, resolve(root, process.argv[2]));
await import(pathToFileURL(await compile(process.argv[1])).href);
