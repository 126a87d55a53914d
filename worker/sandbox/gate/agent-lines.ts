import { sha256 } from "@/lib/domain/common/sha256";
import { type Pairing, pairingsIn } from "@/lib/domain/network/credentials";
import { isSecretFile } from "@/lib/domain/secrets/secret-files";
import { readText } from "@/worker/sandbox/report/content";
import type { ObservedChange, ObservedEntry, SnapshotView } from "@/worker/sandbox/report/observation";

export const MAX_SECRET_FILE_BYTES = 1024 * 1024;

/** One for the line that names the host, and one for each secret's tie to it. */
export function hashesOf({ host: { host, port }, line, values }: Pairing): string[] {
  return [line, ...values.map((value) => [host, port, value].join("\0"))].map((text) => sha256(text));
}

function hashesIn(path: string, entry: ObservedEntry | undefined): string[] {
  return pairingsIn(path, readText(entry, MAX_SECRET_FILE_BYTES)).flatMap(hashesOf);
}

/** What a command's changes newly say of where a credential goes. What it copied from another such file is not new. */
export function linesWritten(changes: ObservedChange[], sources: () => string[], view: SnapshotView): string[] {
  const changed = changes.filter(({ path, after }) => after?.type === "file" && isSecretFile(path));
  const written = changed.flatMap(({ path, after }) => hashesIn(path, after));
  if (written.length === 0) return [];
  const originals = [...changed.map(({ path }) => path), ...sources().filter(isSecretFile)];
  const old = new Set(originals.flatMap((path) => hashesIn(path, view.before(path))));
  return [...new Set(written)].filter((hash) => !old.has(hash));
}
