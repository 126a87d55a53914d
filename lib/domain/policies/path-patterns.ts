import picomatch from "picomatch";
import { isWithin } from "../common/paths";
import type { Anchors } from "./places";

type Test = (text: string) => boolean;
type Origin = "project" | "home" | "machine";

/**
 * Why a folder's content is not listed. A pattern that fits at any depth, such as `*.pem`, follows a `moved` folder's
 * files to their new place, and is not meant for `generated` ones. Of `unlisted` files, it may be meant for any.
 */
export type Unseen = "generated" | "moved" | "unlisted";

export interface Pattern {
  text: string;
  negated: boolean;
  foldersOnly: boolean;
  origin: Origin;
  /** From its origin. */
  glob: string;
}

interface Compiled extends Pattern {
  matches: Test;
  /** The `a` of `a/**`, which is protected with its content. */
  isParent: Test;
  /** A folder on the way to what it names, before any `**`. */
  leadsThrough: Test;
  /** A folder at or below where its `**` begins. */
  mayContinueIn: Test;
}

const GLOB_OPTIONS = { dot: true, posix: true, nonegate: true, flags: "s" };
/** Stands for a file whose name is not known. */
const ANY_NAME = "\u0001";

export function parsePattern(text: string): Pattern {
  const trimmed = text.replace(/^\s+|(?<![\\\s])\s+$/g, "");
  const negated = /^!(?!\(.*\))/.test(trimmed);
  const written = trimmed.slice(negated ? 1 : 0);
  const origin = written.startsWith("/") ? "machine" : /^~(?:\/|$)/.test(written) ? "home" : "project";
  const names = written
    .split("/")
    .slice(origin === "home" ? 1 : 0)
    .filter((name) => name !== "" && name !== ".");
  const floats = origin === "project" && !/\/[^/]/.test(written);
  const glob = [...(floats && names[0] !== "**" ? ["**"] : []), ...names].join("/") || "**";
  return { text, negated, foldersOnly: written.endsWith("/") && names.length > 0, origin, glob };
}

/** As git reads it, and also with `{a,b}` and `@(a|b)` as a shell does. So `app/(shop)` and `*.{pem,key}` both work. */
function anyOf(globs: string[]): Test {
  const literal = (glob: string): string =>
    glob.replace(/\\.|\[.+?\]|([(){}|+@!"])/g, (all, sign) => (sign ? `\\${sign}` : all));
  const readings = new Set(globs.filter(Boolean).flatMap((glob) => [glob, literal(glob)]));
  const expressions = [...readings].map((glob) => picomatch.makeRe(glob, GLOB_OPTIONS));
  return (text) => expressions.some((expression) => expression.test(text));
}

function compile(pattern: Pattern): Compiled {
  const { glob } = pattern;
  const names = glob.split("/");
  const open = names.findIndex((name) => name === "**" || /\{[^}]*$/.test(name));
  const fixed = names.slice(0, open < 0 ? -1 : open);
  return {
    ...pattern,
    matches: anyOf([glob.replace(/(^|\/)\*\*$/, "$1**/*")]),
    isParent: anyOf(glob.endsWith("/**") ? [glob.slice(0, -3)] : []),
    leadsThrough: anyOf(fixed.map((_, index) => fixed.slice(0, index + 1).join("/"))),
    mayContinueIn: anyOf(open < 0 ? [] : [[...fixed, "**"].join("/")]),
  };
}

function below(folder: string, path: string): string[] {
  return path !== folder && isWithin(path, folder) ? [path.slice(folder.length).replace(/^\//, "")] : [];
}

/** The ways in which patterns of each origin could write a real path. */
function spellings(path: string, { roots, links }: Anchors): Record<Origin, string[]> {
  const linked = links.flatMap((link) => (isWithin(path, link.real) ? link.path + path.slice(link.real.length) : []));
  return {
    project: roots.flatMap((root) => below(root, path)),
    home: linked.flatMap((name) => below("~", name)),
    machine: [path, ...linked].flatMap((name) => below("/", name)),
  };
}

/** The folder that an absolute or `~/` pattern names before its first wildcard. */
export function fixedFolder({ origin, glob }: Pattern): string | undefined {
  if (origin === "project") return undefined;
  const names = glob.split("/");
  const wild = names.findIndex((name) => /[*?[{(\\]/.test(name));
  return [origin === "home" ? "~" : "", ...(wild < 0 ? names : names.slice(0, wild))].join("/") || "/";
}

const compiled = new WeakMap<readonly string[], Compiled[]>();

/** A list of patterns, with the meaning that it would have in a .gitignore file. */
export class PathPatterns {
  private readonly patterns: Compiled[];
  private readonly folders = new Map<string, Compiled | undefined>();

  constructor(
    texts: readonly string[],
    private readonly anchors: Anchors,
  ) {
    this.patterns = compiled.get(texts) ?? texts.map((text) => compile(parsePattern(text)));
    compiled.set(texts, this.patterns);
  }

  /** The pattern that has the last word on a path. Once a folder is covered, nothing in it can be excepted. */
  deciding(path: string, isFolder: boolean): Pattern | undefined {
    for (let end = path.indexOf("/", 1); end > 0; end = path.indexOf("/", end + 1)) {
      const folder = path.slice(0, end);
      if (!this.folders.has(folder)) this.folders.set(folder, this.lastMatch(folder, true));
      const above = this.folders.get(folder);
      if (above && !above.negated) return above;
    }
    const spelled = spellings(path, this.anchors);
    return (
      this.lastMatch(path, isFolder) ??
      this.patterns.find(({ negated, origin, isParent }) => !negated && spelled[origin].some(isParent))
    );
  }

  covers(path: string, isFolder: boolean): boolean {
    return this.deciding(path, isFolder)?.negated === false;
  }

  /** For a folder whose content is not known. */
  mayCoverInside(folder: string, unseen: Unseen): boolean {
    if (this.covers(`${folder}/${ANY_NAME}`, false)) return true;
    const spelled = spellings(folder, this.anchors);
    return this.patterns.some((pattern) => {
      const floats = pattern.glob.startsWith("**");
      if (pattern.negated || (floats && pattern.origin === "project" && unseen === "generated")) return false;
      const looksDeeper = unseen === "unlisted" || (unseen === "moved" && !floats);
      const tests = [pattern.leadsThrough, ...(looksDeeper ? [pattern.mayContinueIn] : [])];
      return (
        this.startsOf(pattern).some((start) => isWithin(start, folder)) ||
        tests.some((test) => spelled[pattern.origin].some(test))
      );
    });
  }

  private startsOf(pattern: Pattern): string[] {
    const fixed = fixedFolder(pattern);
    if (fixed === undefined) return this.anchors.roots;
    return [fixed, ...this.anchors.links.filter(({ path }) => isWithin(fixed, path)).map(({ real }) => real)];
  }

  private lastMatch(path: string, isFolder: boolean): Compiled | undefined {
    const spelled = spellings(path, this.anchors);
    return this.patterns.findLast(
      ({ foldersOnly, origin, matches }) => (isFolder || !foldersOnly) && spelled[origin].some(matches),
    );
  }
}

/** An imagined project, in which a rule's examples and the form's trial are read. */
export function imaginedProject(folder = ""): { anchors: Anchors; resolve(typed: string): string } {
  const [root, home] = [folder.startsWith("/") ? folder : "/\u0001project", "/\u0001home"];
  return {
    anchors: { roots: [root], links: [{ path: "~", real: home }] },
    resolve(typed) {
      const path = typed.startsWith("/")
        ? typed
        : /^~(?:\/|$)/.test(typed)
          ? home + typed.slice(1)
          : `${root}/${typed}`;
      const names: string[] = [];
      for (const name of path.split("/")) {
        if (name === "..") names.pop();
        else if (name !== "" && name !== ".") names.push(name);
      }
      return `/${names.join("/")}`;
    },
  };
}
