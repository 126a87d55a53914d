import { closeSync, constants, openSync, readSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

const MAX_BYTES = 1024 * 1024;
/** git's own limit on nesting. It also bounds the number of included files here. */
const MAX_INCLUDES = 10;
const SECTION = /^\s*\[\s*([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\s*\]/;

/** `section.subsection.key`, and its value. */
export type Setting = [key: string, value: string];

/** The start of an ordinary file, or nothing. A command may have left a pipe or a huge file in its place. */
export function readStart(path: string, limit = MAX_BYTES): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return "";
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const bytes = Buffer.allocUnsafe(Math.min(stats.size, limit));
      return bytes.toString("utf8", 0, readSync(descriptor, bytes));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return "";
  }
}

function unquote(written: string): string {
  let [value, isQuoted] = ["", false];
  for (const [part] of written.matchAll(/\\.|./gs)) {
    if (part === '"') isQuoted = !isQuoted;
    else if (!isQuoted && (part === "#" || part === ";")) break;
    else value += part.at(-1);
  }
  return value.trim();
}

function parse(text: string): Setting[] {
  let section = "";
  return text
    .replace(/\\\r?\n/g, "")
    .split("\n")
    .flatMap((line): Setting[] => {
      const header = SECTION.exec(line);
      if (header) section = [header[1]?.toLowerCase(), header[2]?.replace(/\\(.)/g, "$1")].filter(Boolean).join(".");
      const [, name, value] = /^\s*([A-Za-z][\w-]*)\s*=(.*)/.exec(line.slice(header?.[0].length ?? 0)) ?? [];
      return name && value ? [[`${section}.${name.toLowerCase()}`, unquote(value)]] : [];
    });
}

/** With the files that they include, whatever the condition. Running git for this would cost each command a process. */
export function readGitConfig(files: string[]): Setting[] {
  const queue = [...files];
  const settings: Setting[] = [];
  for (const file of queue) {
    for (const [key, value] of parse(readStart(file))) {
      settings.push([key, value]);
      if (!/^include(?:if\..*)?\.path$/.test(key) || queue.length >= files.length + MAX_INCLUDES) continue;
      queue.push(value.startsWith("~/") ? join(homedir(), value.slice(2)) : resolve(dirname(file), value));
    }
  }
  return settings;
}
