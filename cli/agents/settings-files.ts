import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { isRecord } from "@/lib/machine/files";
import type { Json } from "./agent";

export interface SettingsFile {
  path: string;
  settings: Json;
}

export function parseSettings(text: string, path: string): Json {
  const errors: ParseError[] = [];
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const settings: unknown = parse(text.replace(/^\uFEFF/, " "), errors, options) ?? {};
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split("\n").length;
    throw new Error(`${path} is not valid JSON (line ${line}: ${printParseErrorCode(error.error)}). Correct it first.`);
  }
  if (!isRecord(settings)) throw new Error(`${path} does not hold a JSON object. Correct it first.`);
  return settings;
}

export function readSettings(path: string): Json {
  // Most of the files that a hook looks for are absent, and an exception costs more than a look.
  return existsSync(path) ? parseSettings(readFileSync(path, "utf8"), path) : {};
}

export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

export function filesIn(folder: string, extension: string): string[] {
  const names = isFolder(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => name.endsWith(extension)).map((name) => join(folder, name));
}

/** The folder and its parents up to its repository's top, or the folder alone outside a repository. */
export function projectFolders(start: string): string[] {
  const folders: string[] = [];
  for (let folder = start; !folders.includes(folder); folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, ".git"))) return folders;
  }
  return [start];
}
