import { isSecretFile } from "@/lib/domain/secrets/secret-files";
import { type Change, type Facts, type ReportContext, writtenFile } from "../change";
import { readPart } from "../content";
import type { ObservedEntry } from "../observation";
import { archiveKind, unpack } from "./archives";

const MAX_NAMES = 40;
const MAGIC_BYTES = 512;
const MAX_LISTED_BYTES = 32 * 1024 * 1024;

/** An archive that is small enough to look into. */
export function isListable(file: ObservedEntry | undefined): file is ObservedEntry {
  const head = file && file.size > 20 && file.size <= MAX_LISTED_BYTES ? readPart(file, 0, MAGIC_BYTES) : undefined;
  return head !== undefined && archiveKind(head) !== undefined;
}

/** The members of an archive that was written. */
export function describeArchive(change: Change, { budget }: ReportContext): Facts {
  const file = writtenFile(change);
  if (!isListable(file) || !budget.hasTimeFor("list every archive")) return {};
  const names: string[] = [];
  unpack(file, ({ name }) => {
    if (name !== "" && !name.endsWith("/")) names.push(name);
  });
  if (names.length === 0) return {};
  const secretsFirst = new Set([...names.filter((name) => isSecretFile(`/${name}`)), ...names]);
  const more = secretsFirst.size - MAX_NAMES;
  const shown = [...secretsFirst].slice(0, MAX_NAMES).map((name) => `holds ${name.slice(0, 300)}`);
  return { details: more > 0 ? [...shown, `and ${more} more`] : shown };
}
