export interface DiffLine {
  /** The line's place in the diff. */
  index: number;
  kind: "added" | "removed" | "context" | "note";
  text: string;
  oldNumber?: number;
  newNumber?: number;
  /** The part that differs from the line it replaces, or that replaces it. */
  edit?: [start: number, end: number];
}

export type SplitRow = [left: DiffLine | undefined, right: DiffLine | undefined];

const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

/** Reads unified hunks. It trusts no count in a header, so a diff that was cut short still shows. */
export function parseDiff(diff: string): DiffLine[] {
  let oldNumber = 0;
  let newNumber = 0;
  const lines = diff
    .replace(/\n$/, "")
    .split("\n")
    .map((raw, index): DiffLine => {
      const text = raw.slice(1);
      if (raw.startsWith("+")) return { index, kind: "added", text, newNumber: newNumber++ };
      if (raw.startsWith("-")) return { index, kind: "removed", text, oldNumber: oldNumber++ };
      if (raw.startsWith(" ")) return { index, kind: "context", text, oldNumber: oldNumber++, newNumber: newNumber++ };
      const header = HUNK_HEADER.exec(raw);
      if (header) [oldNumber, newNumber] = [Number(header[1]), Number(header[2])];
      return { index, kind: "note", text: raw };
    });
  for (const [left, right] of splitRows(lines)) {
    if (left && right && left !== right) markEdit(left, right);
  }
  return lines;
}

/** Sets each run of removed lines beside the added lines that follow it. */
export function splitRows(lines: DiffLine[]): SplitRow[] {
  const rows: SplitRow[] = [];
  let unpaired = 0;
  for (const line of lines) {
    if (line.kind === "removed") {
      rows.push([line, undefined]);
      continue;
    }
    const partner = line.kind === "added" ? rows[unpaired] : undefined;
    if (partner) partner[1] = line;
    else rows.push([line.kind === "added" ? undefined : line, line]);
    unpaired = partner ? unpaired + 1 : rows.length;
  }
  return rows;
}

const WORD = /[\p{L}\p{N}_]+|./gsu;

function markEdit(removed: DiffLine, added: DiffLine): void {
  const before = removed.text.match(WORD) ?? [];
  const after = added.text.match(WORD) ?? [];
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head += 1;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  const start = before.slice(0, head).join("");
  const end = before.slice(before.length - tail).join("");
  if ((start + end).trim() === "") return;
  for (const line of [removed, added]) line.edit = [start.length, line.text.length - end.length];
}
