import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { inRoot } from "./inputs";
import { runTool } from "./tool";

const COMMON: BuildOptions = {
  absWorkingDir: inRoot(),
  bundle: true,
  platform: "node",
  target: "node20",
  loader: { ".md": "text" },
  // Optional native add-ons, which their callers do without.
  external: ["*.node", "cpu-features", "pg-native"],
  // Its default entry is UMD, whose requires a bundler cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  logLevel: "silent",
};

const COMMONJS: BuildOptions = {
  ...COMMON,
  format: "cjs",
  define: { "import.meta.url": "importMetaUrl" },
  banner: { js: '"use strict"; const importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
};

const MODULES: BuildOptions = {
  ...COMMON,
  format: "esm",
  splitting: true,
  banner: {
    js: `import { createRequire as requireFrom } from "node:module";
import { fileURLToPath as pathFromUrl } from "node:url";
var require = requireFrom(import.meta.url), __dirname = pathFromUrl(new URL(".", import.meta.url));`,
  },
};

/** One file each for `run` and `hook`, which agents call all day, and a module that loads on demand for the others. */
export async function bundleCli(): Promise<void> {
  rmSync(inRoot("dist/commands"), { recursive: true, force: true });
  const commands = readdirSync(inRoot("cli/commands")).map((name) => `cli/commands/${name}`);
  await build({ ...MODULES, entryPoints: commands, outdir: "dist/commands" });
  await build({ ...COMMONJS, entryPoints: ["cli/serve-app.ts"], outfile: "dist/serve-app.cjs" });
  await build({ ...COMMONJS, entryPoints: ["cli/commands/hook.ts"], outfile: "dist/hook.cjs", minifyWhitespace: true });
  await build({ ...COMMONJS, entryPoints: ["cli/agents/resident/main.ts"], outfile: "dist/resident.cjs" });
  await build({ ...COMMONJS, entryPoints: ["cli/main.ts"], outfile: "dist/caper.cjs" });
}

/** The supervisor runs on the sandbox image's Node, which may be older than the host's. */
export async function bundleSupervisor(): Promise<void> {
  await build({
    ...COMMONJS,
    target: "node18",
    entryPoints: ["worker/sandbox/main.ts"],
    outfile: "dist/supervisor.cjs",
    // Every start scans the whole file, also the parts that load on demand. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
  });
}

/** TypeScript leaves import paths as written, but a user's compiler knows no `@/` and may require extensions. */
function makeImportsPortable(folder: string): void {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".d.ts"));
  for (const file of files.map((name) => join(folder, name))) {
    const portable = readFileSync(file, "utf8").replace(
      /(?<=from |import\()"(@\/|\.\.?\/)([^"]+)"/g,
      (_, start, rest) => {
        const target = start === "@/" ? join(folder, rest) : join(dirname(file), start, rest);
        return `"./${relative(dirname(file), target)}.js"`;
      },
    );
    writeFileSync(file, portable);
  }
}

export async function bundleSdk(): Promise<void> {
  rmSync(inRoot("dist/sdk"), { recursive: true, force: true });
  const entryPoints = ["sdk/index.ts", "sdk/openai-agents.ts", "sdk/deepagents.ts"];
  const external = ["deepagents", "@openai/agents"];
  await build({ ...COMMON, format: "esm", splitting: true, external, entryPoints, outdir: "dist/sdk" });
  await runTool("tsc", ["--project", "sdk/tsconfig.json"]);
  makeImportsPortable(inRoot("dist/sdk/types"));
}
