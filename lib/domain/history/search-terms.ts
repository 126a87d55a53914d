import type { Report } from "../report";

// Scripts without spaces between words are matched a character at a time.
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}])+/gu;

export function wordTerms(...texts: (string | null | undefined)[]): string[] {
  const words = texts.join(" ").normalize("NFKC").toLowerCase().match(WORD);
  return [...new Set(words)].map((word) => `word:${word}`);
}

export function personTerm(userId: string): string {
  return `person:${userId}`;
}

export function ruleTerm(rule: string): string {
  return `rule:${rule}`;
}

export function pathTerm(path: string): string {
  return exactPathTerm(path.normalize("NFC").toLowerCase());
}

/** As version 0.1.0 indexed a path. The paths of the reports that it dropped are known only so. */
export function exactPathTerm(path: string): string {
  return `path:${path.replace(/^(\.\/)+/, "").replace(/(?<=.)\/+$/, "")}`;
}

type Touching = Pick<Report, "workspace" | "home" | "files" | "folds" | "secrets">;

/** A path is found by its name, or by itself or any folder above it: absolute, from the workspace or from `~`. */
export function pathTerms({ workspace, home, files, folds, secrets }: Touching): string[] {
  const touched = [
    ...files.flatMap(({ path, from }) => (from ? [path, from] : [path])),
    ...folds.flatMap(({ path, entries = [] }) => [path, ...entries.map((entry) => `${path}/${entry}`)]),
    ...secrets.map(({ source }) => source).filter((source) => source.startsWith("/")),
  ];
  const spellings = new Set<string>();
  for (const path of touched) {
    spellings.add(path.slice(path.lastIndexOf("/") + 1));
    for (let at = path; at !== "" && !spellings.has(at); at = at.slice(0, Math.max(0, at.lastIndexOf("/")))) {
      spellings.add(at);
      if (at.startsWith(`${workspace}/`)) spellings.add(at.slice(workspace.length + 1));
      else if (at.startsWith(`${home}/`)) spellings.add(`~${at.slice(home.length)}`);
    }
  }
  return [...new Set([...spellings].map(pathTerm))];
}
