import { type Dirent, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import picomatch from "picomatch";
import { isWithin } from "@/lib/domain/common/paths";
import { isSecretFile } from "@/lib/domain/secrets/secret-files";
import { caperHome } from "@/lib/machine/home";
import { listOf, textOf } from "../agent";
import { isFolder } from "../settings-files";
import { Refusal, type Search } from "./action";
import { meanings, realPath } from "./paths";
import { privatePlaces } from "./private-places";
import { checkRead, refuseHidden, secretText } from "./reads";

const MAX_ENTRIES = 300_000;
const USE_THE_SHELL =
  "Search a narrower folder or kind of file, or use `grep` or `rg` in the shell, which masks secrets.";
const NO_SECRETS_BELOW = /\/(node_modules|site-packages|dist-packages|\.git\/objects)$/;
/** What ripgrep, grep and JavaScript do not all read alike. */
const DIALECT = /\\(?![dDsSwWbBnt])[\w<>`]|\(\?[^:]|\[\^?\]|\[[^\]]*(\[|&&|--|~~)|\{,|[*+?]\+/;
/** In a text beyond ASCII, these match more for ripgrep than for JavaScript. */
const UNICODE_AWARE = /[^\0-\x7f]|\\[dswb]|[.[]/i;
/** ripgrep's types under which no kind of secret file falls. */
const CODE_TYPES = /^(js|ts|py|rust|go|java|c|cpp|cs|ruby|php|swift|kotlin|css|html|md|markdown)$/;

function rootsIn(folders: unknown): string[] {
  const roots = listOf(folders).flatMap((folder) => textOf(folder) ?? []);
  return roots.length > 0 ? roots : ["."];
}

/** A search of files' content, as `rg PATTERN FOLDERS --glob GLOB --type TYPE` makes it. */
export function grep(pattern: string, folders: unknown, glob: unknown, type?: unknown, isLiteral = false): Search {
  const globs = listOf(glob).flatMap((text) => String(text).match(/(?:\{[^}]*\}|[^\s,])+/g) ?? []);
  const typed = globs.length === 0 && CODE_TYPES.test(String(type)) ? [`*.${type}`] : globs;
  return { kind: "search", roots: rootsIn(folders), globs: typed, shows: { pattern, isLiteral } };
}

/** The files that patterns name. A pattern can lead out of its folder, as `../*` and `/home/**` do. */
export function globbed(patterns: string[], folders: unknown, shows: "names" | "everything"): Search {
  const scans = patterns.map((pattern) => picomatch.scan(pattern));
  if (scans.some(({ glob }) => /(^|[/{,])\.\.([/},]|$)|(^|\{|,)\{?[/~]/.test(glob))) {
    throw new Refusal(
      "Caper cannot tell which folders this pattern reaches. Give the folder first, and the wildcards after it.",
    );
  }
  const roots = rootsIn(folders).flatMap((folder) =>
    scans.map(({ base }) => (/^[/~]/.test(base) ? base : join(folder, base))),
  );
  return { kind: "search", roots, globs: scans.map(({ glob }) => glob || "*"), shows };
}

/** True for a glob like `*.ts`: even among SSH's keys, a file with that ending is taken for no secret. */
function namesOnlyCode(glob: string): boolean {
  const endings = /^[^!].*?\.(?:(\w+)|\{([\w,]+)\})$/.exec(glob)?.slice(1).find(Boolean)?.split(",");
  return endings?.every((ending) => !isSecretFile(`/home/.ssh/key.${ending}`)) ?? false;
}

/** Errs towards yes: it looks only at the last part of each glob. */
function nameFilter(globs: string[]): (name: string) => boolean {
  if (globs.length === 0 || globs.some((glob) => /^!|\{[^}]*\/|\/$/.test(glob))) return () => true;
  return picomatch(
    globs.map((glob) => basename(glob)),
    { dot: true, nocase: true },
  );
}

/** Errs towards yes too. */
function wouldShow(shows: Search["shows"], text: string): boolean {
  if (typeof shows === "string") return true;
  if (text.toLowerCase().includes(shows.pattern.toLowerCase())) return true;
  if (shows.isLiteral) return false;
  // An escaped dot, bracket or backslash is a plain character.
  const syntax = shows.pattern.replace(/\\[\\.[\]()*+?{]/g, "_");
  if (DIALECT.test(syntax) || (UNICODE_AWARE.test(syntax) && /[^\0-\x7f]/.test(text))) return true;
  try {
    const expression = new RegExp(shows.pattern, "ims");
    return expression.test(text) || text.split("\n").some((line) => expression.test(line));
  } catch {
    return true;
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Secret files below a folder, and links, which may lead to one. */
function* suspects(root: string): Generator<string> {
  const folders = [root];
  let seen = 0;
  for (let folder = folders.pop(); folder; folder = folders.pop()) {
    for (const entry of entriesOf(folder)) {
      const path = `${folder}/${entry.name}`;
      if (++seen > MAX_ENTRIES) throw new Refusal(`${root} is too large to check for secret files. ${USE_THE_SHELL}`);
      if (!entry.isDirectory()) {
        if (entry.isSymbolicLink() || isSecretFile(path)) yield path;
      } else if (!NO_SECRETS_BELOW.test(path)) folders.push(path);
    }
  }
}

function checkFolder(root: string, { globs, shows }: Search): void {
  const home = realPath(caperHome());
  if (isWithin(home, root) || root === "/proc") {
    const reason = `${root} has Caper's own files below it, which no tool may search. ${USE_THE_SHELL}`;
    throw new Refusal(reason, { path: root, holds: "caper" });
  }
  const hidden = privatePlaces().find((place) => isWithin(place, root));
  if (hidden) {
    throw new Refusal(`This would search ${hidden}, which is private. ${USE_THE_SHELL}`, {
      path: hidden,
      holds: "secrets",
    });
  }
  if (shows === "names" || (shows !== "everything" && globs.length > 0 && globs.every(namesOnlyCode))) return;
  const isNamed = nameFilter(globs);
  for (const path of suspects(root)) {
    if (!isNamed(basename(path))) continue;
    const real = realOrNothing(path);
    if (!real) continue;
    if (shows === "everything") refuseHidden(path);
    const text = secretText(path, real);
    if (text === undefined || !wouldShow(shows, text)) continue;
    throw new Refusal(`This would show ${path}, which holds secrets. ${USE_THE_SHELL}`, { path, holds: "secrets" });
  }
}

function realOrNothing(path: string): string | undefined {
  try {
    return realPath(path);
  } catch {
    return undefined;
  }
}

export function checkSearch(search: Search, cwd: string): void {
  const paths = search.roots.flatMap((root) => meanings(root, cwd));
  for (const path of paths) search.shows === "names" ? refuseHidden(path) : checkRead(path, cwd);
  for (const root of new Set(paths.map((path) => realPath(path)))) {
    if (isFolder(root)) checkFolder(root, search);
  }
}
