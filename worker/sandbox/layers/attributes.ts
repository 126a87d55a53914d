import { constants } from "node:fs";
import type { EntryStats } from "@/lib/entries/entry-stats";
import type { Handle, System } from "./system";

export type Attributes = [mode: number, uid: number, gid: number];

/** Values in hex. Null for an attribute that this side lacks. */
export type ExtendedAttributes = Record<string, string | null>;

/** Those that a command can set. The rest are the overlay's, or a security module's. */
const SETTABLE = /^(?:user\.(?!overlay\.)|system\.posix_acl_)/;

export function attributesOf(stats: EntryStats): Attributes {
  return [stats.permissions, stats.uid, stats.gid];
}

export function readExtendedAttributes(system: System, path: string): Map<string, string> {
  const fields = system.callForList(["get-xattrs", path]);
  return new Map(fields.flatMap((name, index) => (index % 2 ? [] : [[name, fields[index + 1] ?? ""] as const])));
}

export function changedAttributes(
  system: System,
  beforePath: string,
  afterPath: string,
): [before: ExtendedAttributes, after: ExtendedAttributes] | undefined {
  const [before, after] = [readExtendedAttributes(system, beforePath), readExtendedAttributes(system, afterPath)];
  const names = [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => SETTABLE.test(name) && before.get(name) !== after.get(name),
  );
  const side = (values: Map<string, string>): ExtendedAttributes =>
    Object.fromEntries(names.map((name) => [name, values.get(name) ?? null]));
  return names.length > 0 ? [side(before), side(after)] : undefined;
}

/** An access list sets the mode's group bits, so the mode comes after it. */
export function setAttributes(
  system: System,
  { descriptor }: Handle,
  attributes: Attributes,
  extended: ExtendedAttributes = {},
): void {
  for (const [name, value] of Object.entries(extended)) {
    system.call("set-xattr", descriptor, name, ...(value === null ? [] : [value]));
  }
  system.call("set-owner-and-mode", descriptor, ...attributes);
}

export function setFolderAttributes(
  system: System,
  [root, path]: readonly [string, string],
  attributes: Attributes,
  extended?: ExtendedAttributes,
): void {
  const folder = system.open([root, path], constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    setAttributes(system, folder, attributes, extended);
  } finally {
    folder.close();
  }
}
