import { isWithin } from "../common/paths";

export interface Roots {
  workspace: string;
  home: string;
}

/** Relative to the workspace, from `~/`, or absolute: the form that people read and that patterns here match. */
export function shortPath(path: string, { workspace, home }: Roots): string {
  if (isWithin(path, workspace)) return path.slice(workspace.length + 1) || ".";
  return home !== "/" && isWithin(path, home) ? `~${path.slice(home.length)}` : path;
}

export type FolderKind = "git" | "dependencies" | "cache" | "temporary" | "logs" | "generated" | "output";

export interface RoutineFolder {
  kind: FolderKind;
  /** In short form. */
  path: string;
}

const OUTSIDE_FOLDERS: [FolderKind, RegExp][] = [
  ["temporary", /^\/(?:var\/tmp|tmp|dev\/shm|run|var\/lock)(?=\/|$)/],
  [
    "cache",
    /^(?:~\/\.(?:cache|npm|node-gyp|ccache|local\/state|config\/(?:configstore|go\/telemetry))|\/var\/(?:cache|lib\/(?:apt|dpkg)))(?=\/|$)/,
  ],
  [
    "dependencies",
    /^~\/(?:\.(?:cargo\/(?:registry|git)|rustup|m2\/repository|gradle\/(?:caches|daemon|wrapper)|nvm|pyenv|yarn|bun\/install|nuget|gem|conda|pnpm-store|local\/share\/(?:pnpm|uv|virtualenvs?|pipx|gem))|go\/pkg)(?=\/|$)/,
  ],
];

const FOLDER_NAMES: [FolderKind, RegExp][] = [
  ["git", /^\.git$/],
  [
    "dependencies",
    /^(?:node_modules|bower_components|(?:site|dist)-packages|\.?venv[\w.-]*|\.(?:tox|nox|eggs|terraform|pnpm-store)|Pods)$/,
  ],
  [
    "cache",
    /^(?:__pycache__|\.[\w-]*cache|\.(?:next|nuxt|turbo|vite|svelte-kit|angular|astro|docusaurus|gradle|hypothesis|nyc_output|ipynb_checkpoints|dart_tool|deps|libs|wireit|tap|tshy(?:-build)?)|CMakeFiles|autom4te\.cache|htmlcov|.+\.(?:egg|dist)-info)$/,
  ],
  ["generated", /^(?:_{0,2}generated_{0,2}|\.generated|autogen|__snapshots__)$/],
  ["logs", /^\.?logs?$/],
  [
    "output",
    /^(?:[._]?(?:build|dist|out|output|site)|(?:build|dist|cmake-build)[-_].+|target|obj|gen|coverage|\.?te?mp|cache|artifacts|test-results|playwright-report|storybook-static)$/,
  ],
];

function folderKind(name: string): FolderKind | undefined {
  return FOLDER_NAMES.find(([, pattern]) => pattern.test(name))?.[0];
}

/** The folder that, by its name alone, makes what is in `folder` routine. Its content may still say otherwise. */
export function routineFolder(folder: string): RoutineFolder | undefined {
  for (const [kind, pattern] of OUTSIDE_FOLDERS) {
    const path = pattern.exec(folder)?.[0];
    if (path) return { kind, path };
  }
  return folderByName(folder);
}

/** The same, leaving aside where on the machine the folder is. */
export function folderByName(folder: string): RoutineFolder | undefined {
  const names = folder.split("/");
  const kinds = names.map(folderKind);
  // `build/node_modules` is dependencies, and `/var/log` is a record that nothing makes again.
  const certain = kinds.findIndex((kind) => kind === "git" || kind === "dependencies" || kind === "cache");
  const index = certain >= 0 || folder.startsWith("/var/") ? certain : kinds.findIndex(Boolean);
  const kind = kinds[index];
  return kind && { kind, path: names.slice(0, index + 1).join("/") };
}

function matcher(pattern: RegExp): (path: string) => boolean {
  return (path) => pattern.test(path);
}

export const isBuildProduct = matcher(
  /\.(?:py[co]|[oad]|l[oa]|obj|so(?:\.\d+)*|dylib|dll|exe|class|jar|whl|wasm|rlib|gc(?:da|no|ov)|map|tsbuildinfo|min\.(?:js|css)|te?mp|temp|sw[op]|pid|lock|out|cache|stamp|orig|rej|aux|prof|lcov|(?:db|sqlite3?)-(?:shm|journal))$|~$|(?:^|\/)(?:\.DS_Store|Thumbs\.db|\.coverage(?:\.[^/]+)?|coverage\.(?:xml|json|out)|junit[\w-]*\.xml|\.\w+cache|config\.status|CMakeCache\.txt|next-env\.d\.ts|\.lesshst|\.wget-hsts)$/,
);
export const isLog = matcher(/\.log(?:[.-][\w.-]+)?$/);
export const isAuditTrail = matcher(
  /(?:^|\/)(?:audit[^/]*(?:\/.*|\.log.*)|(?:auth|security)\.log.*|\.\w+_history)$|^\/var\/log\//,
);
export const isLockfile = matcher(
  /(?:^|\/)(?:(?:package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|go\.sum|(?:yarn|bun|deno|Cargo|poetry|uv|pdm|Pipfile|Gemfile|composer|Podfile|flake|mix|pubspec)\.lockb?)$/,
);
export const isServed = matcher(/(?:^|\/)(?:public|static|www|wwwroot|htdocs|public_html)\//);
export const hasGeneratedName = matcher(/[._-](?:gen|generated|pb|pb2|pb2_grpc)\.\w+$|\.snap$/);
export const isSource = matcher(
  /\.(?:[cm]?[jt]sx?|pyi?|rb|go|rs|java|kts?|scala|swift|[ch](?:pp|xx)?|cc|cs|php|pl|lua|exs?|dart|vue|svelte|(?:ba|z)?sh|ps1|sql|tf|proto|mk)$|(?:^|\/)(?:(?:GNUm|M|m)akefile|Dockerfile[^/]*|Jenkinsfile|Rakefile|Gemfile|CMakeLists\.txt)$/,
);
export const isConfiguration = matcher(
  /\.(?:ya?ml|toml|ini|cfg|conf|cnf|properties|jsonc?|service|hcl|rules)$|(?:^|\/)(?:\.[\w-]+rc|\w*_?config|requirements[\w-]*\.txt|go\.mod|pom\.xml|build\.gradle|CODEOWNERS|\.htaccess|\.env[^/]*)$/,
);
export const isProse = matcher(/\.(?:mdx?|rst|adoc|org|tex)$|(?:^|\/)(?:README|LICEN[CS]E|COPYING|NOTICE)[^/]*$/);
export const isTest = matcher(
  /(?:^|\/)(?:tests?|specs?|__tests__|e2e)\/|(?:^|\/)(?:test_[^/]+|conftest\.py|tests?\.\w+)$|[._-](?:test|spec)\.\w+$|Tests?\.(?:java|kt|cs|php)$/,
);

/** Files that no build makes, whatever folder they are in. */
export const isIrreplaceable = matcher(
  /\.(?:db|sqlite3?|(?:db|sqlite3?)-wal|duckdb|rdb|dump|kdbx|docx?|xlsx?|pptx?|od[tsp]|psd|ipynb|tfstate|ckpt|safetensors|sql\.gz)$/,
);
const hasDataName = matcher(
  /\.(?:csv|tsv|parquet|jsonl|ndjson)$|(?:^|\/)(?:data|datasets?|backups?|uploads?|storage|records|dumps?)\/(?!.*(?:README|\.gitkeep$|\.(?:[cm]?[jt]sx?|py|go|rs|java|rb|sh|md)$))/,
);

export function isData(path: string): boolean {
  return isIrreplaceable(path) || hasDataName(path);
}

/** A name that says the file is there to be thrown away. */
export const isScratch = matcher(
  /(?:^|\/)\.?(?:te?mp|scratch|cache)(?:[._-][^/]*)?$|(?:^|\/|[._-])(?:test|te?mp|cache)\.(?:db|sqlite3?)$/,
);
