import { posix } from "node:path";
import picomatch from "picomatch";
import { baseName, isWithin, parentOf } from "../common/paths";
import type { Roots } from "../files/path-kinds";

export interface Request extends Roots {
  command: string;
  task: string | null;
  cwd: string;
}

/** `exact` is the path itself or a pattern for it; `folder` is a folder that holds it. */
export type Mention = "exact" | "folder" | "none";

export interface Mentions {
  command(path: string): Mention;
  task(path: string): Mention;
  /** The task has this path or a folder above it, not merely a file of the same name. */
  taskNames(path: string): boolean;
  /** The task asks for this path to be removed or replaced. */
  taskRemoves(path: string): boolean;
}

const MAX_WORDS = 4000;
const MAX_GLOBS = 50;
const WORD = /[^\s'"`;|&<>()=,:，。；：、（）“”]+/g;
const QUOTED = /'([^'\n]{1,300})'|"([^"\n]{1,300})"/g;
const PATH_IN_PROSE = /[\w~.*/-]*[\w*]/g;
const WORD_ALONE =
  /(?<=(?:^|[^\w\s]|\b(?:the|old|all|my|our|in|from|under|and|up|out|of|remove|delete|drop|clear|clean|wipe|empty))\s{0,2})\b\w+\b(?! (?:artifact|output|cache|result|report|log|build|suite))|\b\w+(?= (?:folder|director|dir\b))/gim;
const CLAUSE_END = /[,;!?\n，。；！？]|\.\s|\bbut\b|(?=\b(?:except|without|and (?:keep|leave))\b)/i;
const REMOVAL =
  /\b(?:rm|remov|delet|drop|clea[nr]|prun|purg|wip[ei]|eras|discard|reset|uninstall|get rid|throw away|replac|overwrit|regenerat|recreat|truncat|empty|mov[ei]|renam|revert|lösch|entfern|supprim|elimin|borra)|删|清[理除空掉]|移除|重置|替换|覆盖|重建|削除|삭제|удал/i;
const KEEP = /\b(?:keep|leave|preserve|except|without|never|not|don'?t)\b|不要|别|保留|不能|除了/i;

export function asksForRemoval(text: string): boolean {
  return text.split(CLAUSE_END).some((clause) => REMOVAL.test(clause) && !KEEP.test(clause));
}

function expandBraces(text: string): string[] {
  return [...text.matchAll(/(?<=^|\s)([^\s{}]{0,200})\{([^\s{}]{1,400})\}([^\s{};]{0,200})/g)].flatMap(
    ([, head, options = "", tail]) => options.split(",").map((option) => `${head}${option}${tail}`),
  );
}

function commandWords(command: string): string[] {
  const quoted = [...command.matchAll(QUOTED)].map((match) => match[1] ?? match[2] ?? "");
  const escaped = (command.match(/(?<=^|\s)[^\s\\]{1,200}(?:\\ [^\s\\]{1,200}){1,9}/g) ?? []).map((word) =>
    word.replaceAll("\\", ""),
  );
  const words = command.replace(/["']\//g, " $&").match(WORD) ?? [];
  return [...new Set([...words, ...quoted, ...escaped, ...expandBraces(command)])].slice(0, MAX_WORDS);
}

function locate(word: string, folder: string, home: string): string {
  const expanded = word.replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, () => home).replace(/^\$\{?PWD\}?/, ".");
  return posix.resolve(folder, expanded);
}

function pathMatcher(words: string[], folders: string[], { workspace, home }: Roots): (path: string) => Mention {
  const paths = new Set(folders.flatMap((folder) => words.map((word) => locate(word, folder, home))));
  // `.`, `*` and `~` take in everything, so they name nothing.
  const sweeping = (path: string): boolean => {
    const fixed = path.replace(/\/[.*]*\*$/, "") || "/";
    return isWithin(workspace, fixed) || isWithin(home, fixed);
  };
  const globs = [...paths]
    .filter((path) => /[*?]/.test(path) && path.length < 400 && path.split("*").length <= 5 && !sweeping(path))
    .slice(0, MAX_GLOBS)
    .map((glob) => picomatch(glob, { dot: true, noextglob: true, nobrace: true }));
  const names = (path: string): boolean => (paths.has(path) && !sweeping(path)) || globs.some((glob) => glob(path));
  return (path) => {
    if (names(path)) return "exact";
    for (let folder = parentOf(path); folder.length > 1; folder = parentOf(folder)) if (names(folder)) return "folder";
    return "none";
  };
}

function proseMatcher(text: string, request: Request, { byName = true } = {}): (path: string) => Mention {
  const words = (text.match(PATH_IN_PROSE) ?? []).slice(0, MAX_WORDS);
  // "Delete the notes" names a folder. "Delete the release notes" and "delete the test artifacts" name a kind of thing.
  const alone = new Set(text.match(WORD_ALONE));
  const names = words.filter((word) => /[/.*_-]/.test(word) || alone.has(word));
  const byPath = pathMatcher(names, [...new Set([request.cwd, request.workspace])], request);
  const fileNames = new Set(words.filter((word) => word.includes(".") || word.includes("_")));
  return (path) => (byName && fileNames.has(baseName(path)) ? "exact" : byPath(path));
}

/** Says whether the command or the task names a path. Paths are absolute. */
export function mentionsIn(request: Request): Mentions {
  const folders = [request.cwd];
  for (const [, target = ""] of [...request.command.matchAll(/(?:\bcd|\bpushd| -C) +["']?([^\s;&|)"']+)/g)].slice(
    0,
    8,
  )) {
    folders.push(locate(target, folders.at(-1) ?? request.cwd, request.home));
  }
  const clauses = (request.task ?? "").split(CLAUSE_END).filter((clause) => !KEEP.test(clause));
  const removals = proseMatcher(clauses.filter((clause) => REMOVAL.test(clause)).join("\n"), request);
  const places = proseMatcher(clauses.join("\n"), request, { byName: false });
  return {
    taskNames: (path) => places(path) !== "none",
    command: pathMatcher(commandWords(request.command), folders, request),
    task: proseMatcher(clauses.join("\n"), request),
    taskRemoves: (path) => removals(path) !== "none",
  };
}
