// Installs the locked dependencies. It is plain JavaScript because it runs before any compiler is there.
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The devDependencies that only the tests, the linter and the SDK's build use. */
const DEVELOPMENT_TOOLS = [
  "@axe-core/playwright",
  "@biomejs/biome",
  "@langchain/core",
  "@langchain/openai",
  "@openai/agents",
  "@opentelemetry/otlp-transformer",
  "@playwright/test",
  "deepagents",
  "fast-check",
  "langchain",
  "vitest",
];

function readJson(...path) {
  return JSON.parse(readFileSync(join(...path), "utf8"));
}

function npm(args, folder) {
  const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--global=false", "--dry-run=false"];
  const { status } = spawnSync("npm", [...args, ...flags, "--prefix", folder, "--loglevel=error"], {
    cwd: folder,
    stdio: ["ignore", 2, 2],
  });
  if (status === 0) return;
  console.error("Installing the dependencies failed. Fix the error above, and run this again.");
  process.exit(1);
}

/**
 * npm can leave out only all devDependencies, and what builds Caper cannot be a `dependency`, or the built package
 * would install it too. So npm gets a shorter package.json in a folder of its own, with the same lock file.
 */
function installWithoutTools(root) {
  const draft = join(root, ".cache/install");
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  const { name, version, dependencies, devDependencies } = readJson(root, "package.json");
  for (const tool of DEVELOPMENT_TOOLS) delete devDependencies[tool];
  writeFileSync(join(draft, "package.json"), JSON.stringify({ name, version, dependencies, devDependencies }));
  for (const file of ["package-lock.json", ".npmrc"]) {
    if (existsSync(join(root, file))) copyFileSync(join(root, file), join(draft, file));
  }
  // Otherwise Playwright and Vitest come back, as optional peers of Next and Better Auth.
  npm(["ci", "--legacy-peer-deps"], draft);
  rmSync(join(root, "node_modules"), { recursive: true, force: true });
  renameSync(join(draft, "node_modules"), join(root, "node_modules"));
  rmSync(draft, { recursive: true });
}

/** Does nothing if what is needed is there, and never takes the development tools away again. */
export function installDependencies(root, { withDevelopmentTools }) {
  const { packages } = readJson(root, "package-lock.json");
  const manifestOf = (name) => join(root, "node_modules", name, "package.json");
  const isPresent = (name) => existsSync(manifestOf(name));
  const isCurrent = (name) =>
    isPresent(name) && readJson(manifestOf(name)).version === packages[`node_modules/${name}`].version;
  const needed = Object.keys(packages[""].devDependencies).filter(
    (name) => withDevelopmentTools || !DEVELOPMENT_TOOLS.includes(name),
  );
  // npm writes this file last, so an install that was interrupted lacks it.
  const isUpdate = existsSync(join(root, "node_modules/.package-lock.json"));
  if (isUpdate && needed.every(isCurrent)) return;
  console.error(isUpdate ? "Updating dependencies…" : "Installing dependencies (about a minute, the first time only)…");
  if (withDevelopmentTools || isPresent("vitest")) npm(isUpdate ? ["install", "--no-save"] : ["ci"], root);
  else installWithoutTools(root);
}
