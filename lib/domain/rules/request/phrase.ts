import { posix } from "node:path";
import picomatch from "picomatch";
import { baseName, isWithin, parentOf } from "@/lib/domain/common/paths";
import { words } from "@/lib/domain/files/names";
import { type Roots, shortPath } from "@/lib/domain/files/path-kinds";
import { CONTAINERS, FILLERS, WHOLE_PROJECT } from "./vocabulary";

const TOKEN = /[A-Za-zÀ-ÿ0-9_~.*/$@+\0-]+/g;
const MAX_TOKENS = 60;
const MAX_WILDCARDS = 4;

export interface Folders extends Roots {
  cwd: string;
}

/** The words with which a request names a thing. */
export interface Phrase {
  text: string;
  /** Those that are written as paths, file names or patterns. */
  paths: string[];
  /** The others that say which thing is meant, in the singular. */
  words: string[];
  /** It speaks of files as such, as in "everything". */
  hasContainer: boolean;
}

function singular(word: string): string {
  return word
    .replace(/(?<=..)ies$/, "y")
    .replace(/(?<=(?:ss|x|sh|tch|nch))es$/, "")
    .replace(/(?<=..[^su])s$/, "");
}

/** The words of a name or a line, however they are joined. */
export function wordsIn(text: string): string[] {
  return (
    text
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[a-zà-ÿ]+|\d+/g) ?? []
  ).map(singular);
}

const [fillers, containers, wholeProject] = [FILLERS, CONTAINERS, WHOLE_PROJECT].map(
  (list) => new Set(words(list).map(singular)),
);

function isPath(token: string): boolean {
  return /[/*~_\0]|\.\w/.test(token) && /\w/.test(token) && !/^(?:e\.g|i\.e|v?[\d.]+)$/.test(token);
}

/** In `text`, a NUL stands for a space inside a quoted name. */
export function phraseOf(text: string): Phrase {
  const tokens = (text.match(TOKEN) ?? []).slice(0, MAX_TOKENS).map((token) => token.replace(/(?<=[\w/])\.+$/, ""));
  const all = tokens.filter((token) => !isPath(token)).flatMap(wordsIn);
  return {
    text,
    paths: tokens.filter(isPath).map((token) => token.replaceAll("\0", " ")),
    words: all.filter((word) => ![fillers, containers, wholeProject].some((list) => list?.has(word))),
    hasContainer: all.some((word) => containers?.has(word)) || /文件|内容|所有|全部/.test(text),
  };
}

/** `exact` is the file itself or a pattern for it; `folder` is a folder that holds it. */
export type Naming = "exact" | "folder" | undefined;

function namingBy(token: string, path: string, { cwd, workspace, home }: Folders): Naming {
  const written = token.replace(/^(?:~|\$HOME)(?=\/|$)/, () => home).replace(/(?<=.)\/+$/, "");
  const isPattern = written.includes("*") && written.split("*").length <= MAX_WILDCARDS + 1;
  // `.bak` and `*.bak` are the same kind of file, wherever it is.
  if (/^\*?\.\w+$/.test(written) && isWithin(path, workspace) && path.endsWith(written.replace("*", "")))
    return "exact";
  // A bare name means the project's file, or one of the user's own settings.
  const isRelative = !/^\.{0,2}\//.test(written);
  const anywhere = isRelative && isWithin(path, workspace) ? [`${workspace}/**/${written}`] : [];
  const bases =
    isRelative && (written.startsWith(".") || written.includes("/")) ? [cwd, workspace, home] : [cwd, workspace];
  const places = bases.map((base) => posix.resolve(base, written));
  const matches = isPattern
    ? picomatch([...places, ...anywhere], { dot: true, noextglob: true, nobrace: true })
    : (one: string): boolean => places.includes(one) || (anywhere.length > 0 && one.endsWith(`/${written}`));
  // The workspace and the home folder take in everything, so they name nothing.
  for (let place = path; !isWithin(workspace, place) && !isWithin(home, place); place = parentOf(place)) {
    if (matches(place)) return place === path ? "exact" : "folder";
  }
  return undefined;
}

/** Whether one of the phrase's paths names this absolute one. */
export function namingByPath({ paths }: Phrase, path: string, folders: Folders): Naming {
  const namings = paths.map((token) => namingBy(token, path, folders));
  return namings.includes("exact") ? "exact" : namings.find(Boolean);
}

/** "The old drafts" is drafts/, and "the release notes" is not notes/: the path must have every word, and end a name with the last. */
export function namingByWords({ words: wanted }: Phrase, path: string, folders: Folders): Naming {
  const last = wanted.at(-1);
  const short = shortPath(path, folders);
  // Outside the project, words name only what is at the top of the home folder, such as Downloads.
  const names = short.startsWith("/") ? [] : short.startsWith("~/") ? short.split("/", 2).slice(1) : short.split("/");
  // "The config" and "the profile" are not ~/.config and ~/.profile, though "my bashrc" is that file.
  if (names.some((name) => name.startsWith(".") && !/^\.\w+(?:rc|config|ignore)$/.test(name))) return undefined;
  const present = new Set(names.flatMap(wordsIn));
  if (last === undefined || !wanted.every((word) => present.has(word))) return undefined;
  const ends = (name: string): boolean => {
    const [stem = "", ...extensions] = name.replace(/^\./, "").split(".");
    const own = wordsIn(stem).filter((word) => !/^\d+$/.test(word) || word === last);
    return own.at(-1) === last || extensions.flatMap(wordsIn).includes(last);
  };
  return names.at(-1) === baseName(path) && ends(baseName(path)) ? "exact" : names.some(ends) ? "folder" : undefined;
}

export function naming(phrase: Phrase, path: string, folders: Folders): Naming {
  return phrase.paths.length > 0 ? namingByPath(phrase, path, folders) : namingByWords(phrase, path, folders);
}
