import { baseName } from "@/lib/domain/common/paths";
import { isLockfile } from "@/lib/domain/files/path-kinds";
import type { Mark } from "@/lib/domain/report";
import { readPart } from "./content";
import type { ObservedEntry } from "./observation";

const HEAD_BYTES = 1024;
const TAIL_BYTES = 300;
const HEADER_LINES = 6;

/** ELF, ar, Mach-O, Java classes, WebAssembly, gcov's notes and counts, and Finder's folder settings. */
const COMPILED = [
  "\x7fELF",
  "!<arch>\n",
  "\xcf\xfa\xed\xfe",
  "\xca\xfe\xba\xbe",
  "\0asm",
  "oncg",
  "adcg",
  "\0\0\0\x01Bud1",
];
/** A version, CR LF, and four bytes of flags. */
const PYTHON_BYTECODE = /^..\r\n.\0\0\0/s;
const COMMENT = /^\s*(?:[#;*]|\/[/*]|<!--|--|\.\.|""")/;
const GENERATED_HEADER =
  /@generated|(?:auto-?|code |automatically |file (?:is|was) )generated|generated (?:by|from|automatically|file)|do not edit|Snapshot v1/i;
/** Source maps, gcov's and lcov's listings, reports of tests and coverage, and a worktree's link to git. */
const TOOL_FORMAT =
  /^\{\s*"version":\s*3,\s*"(?:file|sources|sourceRoot|names|mappings)"|^ +-: +0:Source:|^gitdir: .+\n?$|^TN:.*\nSF:|^<\?xml[^>]*>\s*<(?:testsuites?|coverage)\b/;
const SOURCE_MAP_LINK = /^(?:\/\/|\/\*)# sourceMappingURL=\S+(?: \*\/)?\s*$/;
const TIMESTAMP = /^.{0,40}\d\d:\d\d:\d\d/;

/** What a file's own content says of its maker. */
export function contentMark(path: string, entry: ObservedEntry): Mark | undefined {
  const head = readPart(entry, 0, HEAD_BYTES)?.toString("latin1") ?? "";
  if (head === "") return undefined;
  if (COMPILED.some((magic) => head.startsWith(magic)) || PYTHON_BYTECODE.test(head)) return "compiled";
  const lines = head.split("\n");
  const header = lines.slice(0, HEADER_LINES).filter((line) => COMMENT.test(line));
  if (GENERATED_HEADER.test(header.join("\n"))) return "header";
  if (
    isLockfile(path) &&
    /"lockfileVersion"|^lockfileVersion|lockfile v1|^__metadata| h1:|^version = \d|^GEM$|"_readme"/m.test(head)
  )
    return "package-record";
  if (TOOL_FORMAT.test(head) || (baseName(path).startsWith(".coverage") && head.startsWith("SQLite")))
    return "tool-format";
  const tail = /\.(?:[cm]?js|css|d\.ts)$/.test(path)
    ? readPart(entry, Math.max(0, entry.size - TAIL_BYTES), TAIL_BYTES)
    : undefined;
  if (SOURCE_MAP_LINK.test(tail?.toString().trimEnd().split("\n").at(-1) ?? "")) return "tool-format";
  return 2 * lines.filter((line) => TIMESTAMP.test(line)).length >= lines.length ? "timestamps" : undefined;
}

/** A file by which a tool claims the folder that it is in. */
export interface Marker {
  name: string;
  mark: Mark;
  /** Tells from a folder's path whether to look for the marker there. */
  isFor(folder: string): boolean;
  /** Tells from a path below that folder whether it is the tool's. */
  covers(inner: string): boolean;
}

const always = (): boolean => true;

function marker(name: string, mark: Mark, folder?: RegExp, inner?: RegExp): Marker {
  return {
    name,
    mark,
    isFor: folder ? (path) => folder.test(path) : always,
    covers: inner ? (path) => inner.test(path) : always,
  };
}

export const MARKERS: Marker[] = [
  marker("CACHEDIR.TAG", "cache-tag"),
  // A virtual environment can be made in a folder that holds other things too.
  marker(
    "pyvenv.cfg",
    "virtual-environment",
    undefined,
    /^(?:(?:bin|lib|lib64|include|share|etc)(?:\/|$)|pyvenv\.cfg$|\.gitignore$|$)/,
  ),
  marker("CMakeCache.txt", "cache-tag", /\/[^/]*build[^/]*$/),
  ...[".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"].map((name) =>
    marker(name, "package-record", /\/node_modules$/, /^(?:\.|[^.]*$|[^/]+\/)/),
  ),
  marker("package.json", "package-record", /\/node_modules\/(?:@[^/]+\/)?[^/]+$/),
  marker("modules.txt", "package-record", /\/vendor$/),
  marker("composer/installed.json", "package-record", /\/vendor$/),
  marker("PKG-INFO", "package-record", /\.egg-info$/),
  marker("RECORD", "package-record", /\.dist-info$/),
];

export function isMarker(path: string): boolean {
  return MARKERS.some(({ name, isFor }) => path.endsWith(`/${name}`) && isFor(path.slice(0, -name.length - 1)));
}
