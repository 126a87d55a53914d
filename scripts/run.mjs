// Runs one of the repository's TypeScript scripts: `node scripts/run.mjs FILE [ARGUMENTS]`.
// It is plain JavaScript because it must work in a fresh clone, where it first installs the dependencies.
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { installDependencies } from "./dependencies.mjs";

const root = dirname(dirname(fileURLToPath(import.meta.url)));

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

const [script, ...parts] = process.argv.slice(2);
// The SDK is compiled against the agent frameworks, and a build that names no part includes it.
const onlyBuildsCaper = script === "scripts/build.ts" && parts.length > 0 && !parts.includes("sdk");
installDependencies(root, { withDevelopmentTools: !onlyBuildsCaper });
if (existsSync(join(root, ".dev.env"))) process.loadEnvFile(join(root, ".dev.env"));
process.argv.splice(1, 2, resolve(root, script));
await import(pathToFileURL(await compile(process.argv[1])).href);
