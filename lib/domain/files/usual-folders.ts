import { oneOf } from "./names";

/** `scratch` is where tools write, and people keep results too. */
export type FolderKind = "git" | "dependencies" | "cache" | "temporary" | "logs" | "output" | "scratch";

export interface UsualFolder {
  kind: FolderKind;
  /** In short form. */
  path: string;
}

const NAMES: [FolderKind, (name: string) => boolean][] = [
  ["git", oneOf(".git")],
  [
    "dependencies",
    oneOf(
      "node_modules bower_components site-packages dist-packages venv* .venv* .tox .nox .eggs .terraform .pnpm-store Pods",
    ),
  ],
  [
    "cache",
    oneOf(`__pycache__ .*cache .next .nuxt .turbo .vite .svelte-kit .angular .astro .docusaurus .gradle .hypothesis .nyc_output
      .ipynb_checkpoints .dart_tool .deps .libs .wireit .tap .tshy .tshy-build CMakeFiles autom4te.cache htmlcov *.egg-info *.dist-info`),
  ],
  ["logs", oneOf("log logs .log .logs")],
  [
    "output",
    oneOf(`build .build _build build-* build_* cmake-build-* dist .dist dist-* dist_* out .out .output site _site target obj gen
      generated .generated _generated __generated__ autogen coverage test-results playwright-report storybook-static`),
  ],
  ["scratch", oneOf("output _output tmp temp .tmp .temp cache artifacts")],
];

/** The folder, at or above this one, whose name is that of a place where tools write. */
export function usualFolder(folder: string): UsualFolder | undefined {
  // The machine's temporary folder is judged by what is in it.
  const start = /^\/(?:var\/)?tmp(?=\/|$)/.exec(folder)?.[0] ?? "";
  const names = folder.slice(start.length).split("/");
  const kinds = names.map((name) => NAMES.find(([, isOne]) => isOne(name))?.[0]);
  // `build/node_modules` is dependencies, and `/var/log` is a record that nothing makes again.
  const certain = kinds.findIndex((kind) => kind === "git" || kind === "dependencies" || kind === "cache");
  const index = certain >= 0 || folder.startsWith("/var/") ? certain : kinds.findIndex(Boolean);
  const kind = kinds[index];
  return kind && { kind, path: start + names.slice(0, index + 1).join("/") };
}

/** The same for the folder that holds a file, given in short form. */
export function usualFolderOf(file: string): UsualFolder | undefined {
  return usualFolder(file.slice(0, Math.max(file.lastIndexOf("/"), 0)));
}
