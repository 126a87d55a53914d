import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import type { Policy } from "../policy";
import { compact, policyToYaml, readSettings } from "./yaml";

type Fields = Record<string, unknown>;

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isEqual(one: unknown, other: unknown): boolean {
  const sorted = (_: string, value: unknown): unknown =>
    isFields(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return JSON.stringify(one, sorted) === JSON.stringify(other, sorted);
}

function isSameItem(one: unknown, other: unknown): boolean {
  return (
    isFields(one) && isFields(other) && ["id", "title", "host"].some((key) => key in one && one[key] === other[key])
  );
}

/** The comment above a list's first item is stored with the list. It has to go where that item goes. */
function handCommentToFirst(list: YAMLSeq): void {
  const [first] = list.items;
  if (list.flow || !list.commentBefore || !isNode(first)) return;
  first.commentBefore = [list.commentBefore, first.commentBefore].filter(Boolean).join("\n");
  list.commentBefore = undefined;
}

function updateList(document: Document, list: YAMLSeq, before: unknown[], after: unknown[]): void {
  const nodes = list.items.filter((item) => !isScalar(item) || item.value !== null);
  const unused = new Set(before.keys());
  const take = (fits: (earlier: unknown, index: number) => boolean): number | undefined => {
    const found = [...unused].find((index) => fits(before[index], index));
    if (found !== undefined) unused.delete(found);
    return found;
  };
  // An item that is unchanged keeps its comments, then one that is the same thing, then one edited in its place.
  const origins = after
    .map((item) => take((earlier) => isEqual(earlier, item)))
    .map((origin, place) => origin ?? take((earlier) => isSameItem(earlier, after[place])))
    .map((origin, place) => origin ?? take((_, index) => index === place));
  if (origins.includes(0)) handCommentToFirst(list);
  list.items = after.map((item, place) => {
    const origin = origins[place];
    return origin === undefined ? document.createNode(item) : updated(document, nodes[origin], before[origin], item);
  });
  if (before.length === 0) list.flow = false;
}

function updateMap(document: Document, map: YAMLMap, before: Fields, after: Fields): void {
  if (map.items.length === 0) map.flow = false;
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    if (isEqual(before[key], after[key])) continue;
    if (after[key] === undefined) map.delete(key);
    else map.set(key, updated(document, map.get(key, true), before[key], after[key]));
  }
}

/** Changes as little of a node as it can. */
function updated(document: Document, node: unknown, before: unknown, after: unknown): unknown {
  if (isEqual(before, after)) return node;
  if (isSeq(node) && Array.isArray(before) && Array.isArray(after)) updateList(document, node, before, after);
  else if (isMap(node) && isFields(before) && isFields(after)) updateMap(document, node, before, after);
  else {
    const { comment, commentBefore, spaceBefore } = isNode(node) ? node : document.createNode(null);
    const fresh = Object.assign(document.createNode(after), { spaceBefore });
    const isBlock = isCollection(fresh) || String(after).includes("\n");
    const above = [commentBefore, isCollection(fresh) && comment].filter(Boolean).join("\n") || undefined;
    return Object.assign(
      fresh,
      { commentBefore: above, comment: isCollection(fresh) ? undefined : comment },
      isBlock && { spaceBefore: false },
    );
  }
  return node;
}

/** With anchors, an edit in one place could change another, so each alias gets a copy of its own. */
function writeOutAliases(document: Document): void {
  visit(document, (_, node) => {
    if (!isAlias(node)) return undefined;
    const { comment, commentBefore } = node;
    return Object.assign(document.createNode(node.toJS(document), { aliasDuplicateObjects: false }), {
      comment,
      commentBefore,
    });
  });
}

function rewrite(document: Document, before: Policy, after: Policy): string {
  updated(document, document.contents, compact(before), compact(after));
  return document.toString({ lineWidth: 0 });
}

/** Writes a changed policy into its author's file, so that their comments stay. */
export function updateYaml(source: string, policy: Policy): string {
  const before = readSettings(source);
  if (!before) return policyToYaml(policy);
  if (isEqual(before, policy)) return source;
  const isRight = (text: string): boolean => isEqual(readSettings(text), policy);
  for (const keepsAliases of [true, false]) {
    const document = parseDocument(source, { merge: true });
    if (!keepsAliases) writeOutAliases(document);
    try {
      const text = rewrite(document, before, policy);
      if (isRight(text)) return text;
    } catch {
      // An alias has lost its anchor.
    }
  }
  return policyToYaml(policy);
}
