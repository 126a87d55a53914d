import type { FileChange } from "@/lib/domain/tool-call";
import { type EditAction, Refusal } from "./action";
import { EditedFile } from "./files";
import { type FilePatch, type Hunk, parsePatch } from "./patch-text";

interface Line {
  text: string;
  ending: string;
}

/** Codex keeps each line's ending. For other agents' readers, only files of whole lines that end in LF are certain. */
export type PatchReader = "codex" | "other";

const ANCHOR_FORMS: ((text: string) => string)[] = [(text) => text, (text) => text.trimEnd(), (text) => text.trim()];

function notFound(path: string, text: string | undefined): Refusal {
  return new Refusal(
    `${path} has no such lines as ${JSON.stringify(text)}… there. Read it again, and copy them exactly.`,
  );
}

function afterAnchor(lines: Line[], anchor: string, from: number, path: string): number {
  for (const form of ANCHOR_FORMS) {
    const found = lines.findIndex(({ text }, index) => index >= from && form(text) === form(anchor));
    if (found >= 0) return found + 1;
  }
  throw notFound(path, anchor);
}

function locate(lines: Line[], { lines: wanted, atEnd }: Hunk, from: number, form = (text: string) => text): number {
  const old = wanted.filter(({ sign }) => sign !== "+");
  if (old.length === 0) return lines.at(-1)?.text === "" ? -1 : lines.length;
  const first = atEnd ? Math.max(from, lines.length - old.length) : from;
  const fits = (start: number): boolean =>
    old.every(({ text }, offset) => form(lines[start + offset]?.text ?? "\0") === form(text));
  return lines.findIndex((_, start) => start >= first && fits(start));
}

/** A blank line at a hunk's end is often only a gap before the next, which readers drop when they find no match with it. */
function placed(lines: Line[], hunk: Hunk, from: number, path: string): { start: number; hunk: Hunk } {
  const start = locate(lines, hunk, from);
  if (start >= 0) return { start, hunk };
  const last = hunk.lines.at(-1);
  const isGap = last?.sign === " " && last.text === "" && locate(lines, hunk, from, (text) => text.trim()) < 0;
  const shorter = { ...hunk, lines: hunk.lines.slice(0, -1) };
  const second = isGap && shorter.lines.some(({ sign }) => sign !== "+") ? locate(lines, shorter, from) : -1;
  if (second < 0) throw notFound(path, hunk.lines.find(({ sign }) => sign !== "+")?.text ?? "");
  return { start: second, hunk: shorter };
}

function patched(content: string, hunks: Hunk[], path: string): string {
  const lines = [...content.matchAll(/([^\r\n]*)(\r\n?|\n)|([^\r\n]+)$/g)].map(
    ([, text, ending = "", last = ""]): Line => ({ text: text ?? last, ending }),
  );
  const ending = lines[0]?.ending || "\n";
  const result: Line[] = [];
  let copied = 0;
  for (const given of hunks) {
    const from = given.anchor ? afterAnchor(lines, given.anchor, copied, path) : copied;
    const { start, hunk } = placed(lines, given, from, path);
    for (; copied < start; copied++) result.push(lines[copied] as Line);
    for (const { sign, text } of hunk.lines) {
      const line = sign === "+" ? { text, ending } : lines[copied++];
      if (line && sign !== "-") result.push(line);
    }
  }
  return [...result, ...lines.slice(copied)].map((line) => line.text + (line.ending || ending)).join("");
}

function changesOf(patch: FilePatch, cwd: string, reader: PatchReader): FileChange[] {
  const file = new EditedFile(patch.path, cwd);
  if (patch.kind === "Delete") return [file.remove()];
  if (patch.kind === "Add") return [file.write(patch.lines.map((line) => `${line}\n`).join(""))];
  const before = file.text();
  if (reader === "other" && /\r|[^\n]$|^\uFEFF/.test(before)) {
    throw new Refusal(
      `${file.path} has CRLF, a byte order mark or no last line break, so Caper cannot tell what this tool would write. Use the shell.`,
    );
  }
  const content = patched(before, patch.hunks, patch.path);
  return patch.movedTo ? [new EditedFile(patch.movedTo, cwd).write(content), file.remove()] : [file.write(content)];
}

export function applyPatch(patch: string, cwd: string, reader: PatchReader): EditAction {
  const changes = parsePatch(patch).flatMap((file) => changesOf(file, cwd, reader));
  const twice = changes.find(({ path }, index) => changes.findIndex((other) => other.path === path) !== index);
  if (twice) throw new Refusal(`The patch changes ${twice.path} twice. Give each file one section.`);
  return { kind: "edit", changes, recordedAs: { tool: "apply_patch", cwd } };
}
