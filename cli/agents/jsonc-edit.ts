import { createScanner, findNodeAtLocation, type JSONPath, type Node, parseTree } from "jsonc-parser";

// jsonc-parser's own `modify` reformats the neighbours of a change, and removes the comments before a removed value.
// These two change only the text of the value itself, so that removing what was added restores the file.

function tree(text: string): Node | undefined {
  return parseTree(text.replace(/^\uFEFF/, " "), [], { allowTrailingComma: true });
}

function splice(text: string, start: number, end: number, insert = ""): string {
  return text.slice(0, start) + insert + text.slice(end);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(node.offset + node.length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function startOfSpaceBefore(text: string, offset: number): number {
  return text.slice(0, offset).trimEnd().length;
}

/** Adds a value at the end of the deepest object or list on `path` that exists. `-1` is a list's end. */
export function addValue(text: string, path: JSONPath, value: unknown): string {
  const root = tree(text);
  if (!root) return addValue(`${text.trim() ? `${text.trimEnd()}\n` : ""}{}\n`, path, value);
  const [parentPath, key] = [path.slice(0, -1), path.at(-1)];
  const parent = findNodeAtLocation(root, parentPath);
  if (!parent) return addValue(text, parentPath, key === -1 ? [value] : { [String(key)]: value });

  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = newline + unit.repeat(parentPath.length);
  const member = `\n${key === -1 ? "" : `${JSON.stringify(key)}: `}${JSON.stringify(value, null, unit)}`;
  const closer = parent.offset + parent.length - 1;
  const end = startOfSpaceBefore(text, closer);
  const last = parent.children?.at(-1);
  const hasTrailingComma = last !== undefined && commaAfter(text, last) !== undefined;
  const added =
    member.replaceAll("\n", outer + unit) + (hasTrailingComma ? "," : "") + (!last && end === closer ? outer : "");
  const result = splice(text, end, end, added);
  return last && !hasTrailingComma ? splice(result, last.offset + last.length, last.offset + last.length, ",") : result;
}

export function removeValue(text: string, path: JSONPath): string {
  const root = tree(text);
  const value = root && findNodeAtLocation(root, path);
  const node = value?.parent?.type === "property" ? value.parent : value;
  if (!node) return text;
  const siblings = node.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(node) - 1];
  const comma = commaAfter(text, node) ?? (previous && commaAfter(text, previous));
  const end = node.offset + node.length;
  let start = startOfSpaceBefore(text, node.offset);
  // What follows on this line must not end up inside a comment on the line before.
  if (/\/\/.*$/.test(text.slice(0, start)) && !/^,?[ \t]*\r?\n/.test(text.slice(end))) start = node.offset;
  if (comma === undefined) return splice(text, start, end);
  return comma >= end
    ? splice(splice(text, comma, comma + 1), start, end)
    : splice(splice(text, start, end), comma, comma + 1);
}
