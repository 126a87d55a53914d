import { Refusal } from "./action";

export interface Hunk {
  /** The line after `@@`, below which to look. */
  anchor?: string;
  lines: { sign: string; text: string }[];
  atEnd: boolean;
}

export type FilePatch =
  | { kind: "Add"; path: string; lines: string[] }
  | { kind: "Delete"; path: string }
  | { kind: "Update"; path: string; movedTo?: string; hunks: Hunk[] };

function unreadable(line: string | undefined): Refusal {
  return new Refusal(
    `Caper cannot read this patch at the line ${JSON.stringify(line ?? "")}. Correct it, or use the shell.`,
  );
}

function parseHunks(lines: string[]): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of lines) {
    const last = hunks.at(-1);
    if (/^@@( |$)/.test(line)) hunks.push({ anchor: line.slice(3).trimEnd() || undefined, lines: [], atEnd: false });
    else if (line === "*** End of File" && last) last.atEnd = true;
    else if (last?.atEnd ? line !== "" : !/^([ +-]|$)/.test(line)) throw unreadable(line);
    else if (!last) hunks.push({ lines: [{ sign: line[0] ?? " ", text: line.slice(1) }], atEnd: false });
    else if (!last.atEnd) last.lines.push({ sign: line[0] ?? " ", text: line.slice(1) });
  }
  if (hunks.some((hunk) => hunk.lines.length === 0)) throw unreadable("@@");
  return hunks;
}

function parseFile([header, ...body]: string[]): FilePatch {
  const [, kind, path] = /^\*\*\* (Add|Delete|Update) File: (.+?)\s*$/.exec(header ?? "") ?? [];
  if (!path) throw unreadable(header);
  if (kind === "Update") {
    const movedTo = /^\*\*\* Move to: (.+?)\s*$/.exec(body[0] ?? "")?.[1];
    return { kind, path, movedTo, hunks: parseHunks(body.slice(movedTo ? 1 : 0)) };
  }
  const stray = body.find((line) => kind === "Delete" || !line.startsWith("+"));
  if (stray !== undefined) throw unreadable(stray);
  return kind === "Add" ? { kind, path, lines: body.map((line) => line.slice(1)) } : { kind: "Delete", path };
}

/** The format of `apply_patch`, without the slips that some of its readers forgive, and others take differently. */
export function parsePatch(patch: string): FilePatch[] {
  const lines = patch.trim().split("\n");
  const odd = lines.find(
    (line) => line.includes("\r") || /^\s+\*\*\* (\w+ (File:|Patch)|Move to:|End of File)/.test(line),
  );
  if (odd !== undefined) throw unreadable(odd);
  if (lines[0] !== "*** Begin Patch") throw unreadable(lines[0]);
  if (lines.at(-1) !== "*** End Patch") throw unreadable(lines.at(-1));
  const files: string[][] = [];
  for (const line of lines.slice(1, -1)) {
    if (files.length === 0 || /^\*\*\* \w+ File: /.test(line)) files.push([line]);
    else files.at(-1)?.push(line);
  }
  if (files.length === 0) throw new Refusal("The patch changes nothing.");
  return files.map(parseFile);
}
