import type { Ignore } from "ignore";
import { isWithin } from "@/lib/domain/common/paths";
import { readText } from "../content";
import type { Side } from "./side";

const MAX_PATTERNS = 1000;
/** `ignore` backtracks: a pattern with many `**` can hang it on a deep path. */
const MAX_WILDCARDS = 6;

interface IgnoreFile {
  folder: string;
  patterns: Ignore;
}

interface IgnoreOptions {
  /** The repository's own `info/exclude`. */
  excludeFile?: string;
  /** The lines of an ignore file that are to be left out. */
  disregarded?(file: string): string[] | undefined;
}

function parse(text: string): Ignore {
  // Loaded on first use, which most commands never reach.
  const ignore: typeof import("ignore") = require("ignore");
  const lines = text
    .split(/\r?\n/)
    .filter((line) => /^[^#]/.test(line) && line.length < 300 && line.split("*").length <= MAX_WILDCARDS);
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(lines.slice(0, MAX_PATTERNS));
}

/** The deepest file that has a matching pattern decides. A folder's path ends in a slash. */
function isIgnoredBy(files: IgnoreFile[], path: string): boolean {
  const results = files.map(({ folder, patterns }) => patterns.test(path.slice(folder.length + 1)));
  return results.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/** A higher file would go on ignoring all that is in a folder which a deeper file took back. */
function takingBack({ folder, patterns }: IgnoreFile, kept: string): IgnoreFile {
  const relative = `${kept.slice(folder.length + 1)}/`;
  if (!patterns.ignores(relative)) return { folder, patterns };
  const exception = `!/${relative.replace(/[\\*?[]/g, "\\$&")}`;
  return { folder, patterns: parse("").add(patterns).add([exception]) };
}

/** A work tree's `.gitignore` files, each read when first needed. */
export class IgnorePatterns {
  private readonly byFolder = new Map<string, IgnoreFile[] | "ignored">();

  constructor(
    private readonly side: Side,
    private readonly top: string,
    private readonly options: IgnoreOptions = {},
  ) {}

  ignores(path: string, isFolder = false): boolean {
    if (path === this.top || !isWithin(path, this.top)) return false;
    let files: IgnoreFile[] = [];
    for (let end = path.indexOf("/", this.top.length - 1); end !== -1; end = path.indexOf("/", end + 1)) {
      const folder = path.slice(0, end);
      const inside = this.byFolder.get(folder) ?? this.enter(folder, files);
      this.byFolder.set(folder, inside);
      // As in git, nothing can be taken back from inside an ignored folder.
      if (inside === "ignored") return true;
      files = inside;
    }
    return isIgnoredBy(files, isFolder ? `${path}/` : path);
  }

  /** The files that apply inside a folder, given those that apply to it. */
  private enter(folder: string, above: IgnoreFile[]): IgnoreFile[] | "ignored" {
    if (isIgnoredBy(above, `${folder}/`)) return "ignored";
    const files = above.map((file) => takingBack(file, folder));
    const { excludeFile, disregarded } = this.options;
    const names = [...(folder === this.top && excludeFile ? [excludeFile] : []), `${folder}/.gitignore`];
    const lines = names.flatMap((name) => {
      const leftOut = new Set(disregarded?.(name));
      return readText(this.side.entry(name))
        .split(/\r?\n/)
        .filter((line) => line !== "" && !leftOut.has(line));
    });
    return lines.length === 0 ? files : [...files, { folder, patterns: parse(lines.join("\n")) }];
  }
}
