import { isWithin } from "../common/paths";

/** A folder that the caller has told a tool to use, and the usual one that it stands for. */
export type Relocation = [folder: string, usual: string];

export interface ToolLocations {
  home: string;
  relocations: Relocation[];
}

export interface ToolFolder {
  /** Absolute. */
  path: string;
  /** Anyone may clear a cache. State is its program's to remove. */
  kind: "packages" | "cache" | "state";
  /** For packages, which later builds run: the programs that may write there. */
  owners?: RegExp;
}

const RELOCATED_BY = {
  TMPDIR: "/tmp",
  XDG_CACHE_HOME: "~/.cache",
  XDG_STATE_HOME: "~/.local/state",
  XDG_CONFIG_HOME: "~/.config",
  XDG_DATA_HOME: "~/.local/share",
  CARGO_HOME: "~/.cargo",
  RUSTUP_HOME: "~/.rustup",
  GOPATH: "~/go",
  GOMODCACHE: "~/go/pkg/mod",
  GOCACHE: "~/.cache/go-build",
  GRADLE_USER_HOME: "~/.gradle",
  npm_config_cache: "~/.npm",
  NPM_CONFIG_CACHE: "~/.npm",
  PIP_CACHE_DIR: "~/.cache/pip",
  UV_CACHE_DIR: "~/.cache/uv",
};

const JAVASCRIPT = /^(?:np[mx](?:-cli\.js)?|pnp[mx](?:\.c?js)?|yarn(?:pkg|\.c?js)?|corepack(?:\.c?js)?|bun|deno)$/;
const PYTHON = /^(?:pip[\dx.]*|uvx?|poetry|pdm|pipenv|pre-commit|virtualenv)$/;

const TOOL_FOLDERS: (Omit<ToolFolder, "path"> & { pattern: RegExp })[] = [
  { kind: "cache", pattern: /^~\/\.cache\/go-build\/fuzz/ },
  {
    kind: "packages",
    pattern:
      /^~\/(?:\.npm\/(?:_cacache|_npx)|\.cache\/(?:yarn|pnpm|node\/corepack|deno)|\.yarn\/berry|\.bun\/install\/cache|\.pnpm-store|\.local\/share\/pnpm\/store)/,
    owners: JAVASCRIPT,
  },
  {
    kind: "packages",
    pattern: /^~\/(?:\.cache\/(?:pip|uv|pypoetry|pdm|pipenv|pre-commit)|\.local\/share\/virtualenv)/,
    owners: PYTHON,
  },
  { kind: "packages", pattern: /^~\/\.cargo\/(?:registry|git)/, owners: /^cargo(?:-\w+)?$/ },
  { kind: "packages", pattern: /^~\/(?:go\/pkg|\.cache\/go-build)/, owners: /^(?:go|gopls)$/ },
  {
    kind: "packages",
    pattern: /^~\/\.(?:m2\/(?:repository|wrapper)|gradle\/(?:caches|wrapper)|ivy2)/,
    owners: /^java$/,
  },
  { kind: "packages", pattern: /^~\/\.nuget\/packages/, owners: /^(?:dotnet|nuget)$/ },
  { kind: "packages", pattern: /^~\/\.cache\/composer/, owners: /^composer(?:\.phar)?$/ },
  {
    kind: "packages",
    pattern: /^\/var\/(?:cache\/apt|lib\/apt\/lists)/,
    owners: /^(?:apt(?:-\w+)?|https?|store|gpgv)$/,
  },
  {
    kind: "cache",
    pattern:
      /^(?:~\/\.(?:cache|npm|node-gyp|ccache|cargo\/\.(?:package-cache(?:-mutate)?|global-cache(?:-journal)?)|gradle\/(?:daemon|native|workers|notifications|\.tmp)|rustup\/(?:tmp|downloads))|\/var\/cache)/,
  },
  {
    kind: "cache",
    pattern:
      /^\/tmp\/(?:node-compile-cache|v8-compile-cache-\d+|jest(?:_\w+)?|tsx-\w+|playwright-transform-cache[\w-]*|pytest-of-[^/]+|hsperfdata_[^/]+)/,
  },
  { kind: "cache", pattern: /^.*?\/__pycache__/ },
  {
    kind: "state",
    pattern:
      /^~\/\.(?:local\/state|config\/(?:configstore|go\/telemetry|(?:nextjs|prisma)-nodejs|chromium\/Crash Reports)|lesshst|wget-hsts)/,
  },
];
const WHOLE_NAMES = TOOL_FOLDERS.map((folder) => ({
  ...folder,
  pattern: new RegExp(`${folder.pattern.source}(?=/|$)`),
}));
const TEMPORARY = /^\/(?:var\/)?tmp(?=\/)/;

/** A folder that holds the home folder would make all of it a cache. */
export function relocationsIn(env: Record<string, string>, home: string): Relocation[] {
  const relocations = Object.entries(RELOCATED_BY).flatMap(([name, usual]): Relocation[] => {
    const folder = env[name]?.split(":", 1)[0]?.replace(/\/+$/, "");
    return folder?.startsWith("/") && !isWithin(home, folder) ? [[folder, usual]] : [];
  });
  return relocations.sort(([one], [other]) => other.length - one.length);
}

/** The start of `path` that `pattern` matches, once the path is written as it would be by default. */
function matchUsualForm(path: string, { home, relocations }: ToolLocations, pattern: RegExp): string | undefined {
  const [folder, usual] = [...relocations, [home, "~"] as Relocation].find(
    ([start]) => start !== "/" && isWithin(path, start),
  ) ?? ["", ""];
  const matched = pattern.exec(usual + path.slice(folder.length))?.[0];
  return matched === undefined ? undefined : folder + matched.slice(usual.length);
}

/** The cache, state or log folder that holds a path outside the workspace. */
export function toolFolderOf(path: string, locations: ToolLocations): ToolFolder | undefined {
  for (const { pattern, kind, owners } of WHOLE_NAMES) {
    const folder = matchUsualForm(path, locations, pattern);
    if (folder !== undefined) return { path: folder, kind, owners };
  }
  return undefined;
}

export function isToolFile(path: string, locations: ToolLocations): boolean {
  return toolFolderOf(path, locations) !== undefined;
}

/** The folder for temporary files that holds this path. A home folder is none, wherever it is. */
export function temporaryFolderOf(path: string, locations: ToolLocations): string | undefined {
  return matchUsualForm(path, locations, TEMPORARY);
}
