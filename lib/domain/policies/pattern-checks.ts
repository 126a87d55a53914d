import { fixedFolder, imaginedProject, PathPatterns, type Pattern, parsePattern } from "./path-patterns";

const MAX_PATTERN_LENGTH = 1000;
const QUOTED = /^(!?)["'`“”„‘’«»]+(.*?)["'`“”„‘’«»]+$/s;
const STRAY_QUOTE = /^!?[“”„‘’«»]|[“”„‘’«»]$/;
/** A backslash that escapes nothing, or a wildcard that a file's name would hardly hold. */
const WINDOWS_SLASH = /\\(?![[\](){}!#?+@ \\])/g;
/** What Linux and macOS have at the top of the disk. */
const USUAL_TOP_FOLDERS = new Set(
  `bin boot dev etc home lib lib64 media mnt nix opt proc root run sbin snap srv sys tmp usr var
  Applications Library System Users Volumes private`.split(/\s+/),
);

export interface PatternMistake {
  index: number;
  message: string;
}

function mistakeIn(text: string, followsPattern: boolean): string | undefined {
  if (text.length > MAX_PATTERN_LENGTH) return `a pattern may have at most ${MAX_PATTERN_LENGTH} characters`;
  if (/^!?$/.test(text.trim())) return "this pattern is empty; remove it";
  if (STRAY_QUOTE.test(text)) return `${text} has curly quotes, which would count as part of the name; remove them`;
  if (QUOTED.test(text)) return `${text} has quotes that would count as part of the name; remove them`;
  if (text.search(WINDOWS_SLASH) >= 0) return `${text} has a backslash; write ${text.replace(WINDOWS_SLASH, "/")}`;
  if (parsePattern(text).negated && !followsPattern) {
    return `${text} is an exception, so it must come after the pattern that it is an exception to`;
  }
  return undefined;
}

/** Patterns that cannot do what they seem to. They are refused. */
export function patternMistakes(texts: string[]): PatternMistake[] {
  const first = texts.findIndex((text) => !parsePattern(text).negated);
  return texts.flatMap((text, index) => {
    const message = mistakeIn(text, first >= 0 && first < index);
    return message ? [{ index, message }] : [];
  });
}

/** The top folder of an absolute pattern, unless every machine has it. */
function unusualTopFolder(pattern: Pattern): string | undefined {
  const name = pattern.origin === "machine" ? fixedFolder(pattern)?.split("/")[1] : undefined;
  return name && !USUAL_TOP_FOLDERS.has(name) ? `/${name}` : undefined;
}

function fromProject({ negated, glob, foldersOnly }: Pattern): string {
  return `${negated ? "!" : ""}${glob.includes("/") ? "" : "./"}${glob}${foldersOnly ? "/" : ""}`;
}

function overruledException(pattern: Pattern, texts: string[]): string | undefined {
  if (!pattern.negated || pattern.glob.startsWith("**") || /[?[{(\\]/.test(pattern.glob)) return undefined;
  const { anchors, resolve } = imaginedProject();
  const sample = resolve({ project: "", home: "~/", machine: "/" }[pattern.origin] + pattern.glob.replace(/\*+/g, "x"));
  const winner = new PathPatterns(texts, anchors).deciding(sample, pattern.foldersOnly);
  if (!winner || winner.negated) return undefined;
  return `${pattern.text} has no effect, because ${winner.text} comes later or covers a whole folder above it. As in .gitignore, write folder/** and then the exception, with one for each folder on the way.`;
}

/** Patterns that may be right, and probably are not. `isReal` says whether a top folder is known to exist. */
export function patternWarnings(texts: string[], isReal: (folder: string) => boolean): string[] {
  return texts.map(parsePattern).flatMap((pattern) => {
    const { text, glob } = pattern;
    const top = unusualTopFolder(pattern);
    if (top && !isReal(top) && !texts.includes(fromProject(pattern))) {
      return `${text} is an absolute path, and Caper knows of no folder ${top}. For a folder of the project, write ${fromProject(pattern)}.`;
    }
    if (glob.split("/").includes("..")) return `${text} matches nothing, because of its "..". Write the absolute path.`;
    if (/^!?\$\{?\w+\}?\//.test(text)) return `${text} is read as written, with no variables. The home folder is ~/.`;
    return overruledException(pattern, texts) ?? [];
  });
}

function meanings(stored: string): string[] {
  const text = stored.trim().replace(QUOTED, "$1$2").replace(new RegExp(STRAY_QUOTE, "g"), "");
  if (/^!?$/.test(text) || text.length > MAX_PATTERN_LENGTH) return [];
  const withSlashes = text.replace(WINDOWS_SLASH, "/");
  const unescaped = /\\(?:\w|\*\*)/.test(text) ? withSlashes : text.replace(/\\\*/g, "[*]").replace(WINDOWS_SLASH, "");
  const pattern = parsePattern(withSlashes);
  return [withSlashes, unescaped, ...(unusualTopFolder(pattern) ? [fromProject(pattern)] : [])];
}

/**
 * Release 0.1.0 took any text as a glob, in any order. This gives a list that protects all that such a list's author
 * meant, and that can be saved again.
 */
export function upgradePatterns(stored: string[]): string[] {
  const texts = stored.flatMap((text) => [...new Set(meanings(text))]);
  const first = texts.findIndex((text) => !parsePattern(text).negated);
  if (first >= 0) return [...texts.slice(first), ...texts.slice(0, first)];
  // Exceptions alone stood for "everything but these".
  const whole = (text: string): string[] => (text.endsWith("*") ? [text] : [text, `${text.replace(/\/+$/, "")}/**`]);
  return texts.length > 0 ? ["*", "!*/", ...texts.flatMap(whole)] : [];
}
