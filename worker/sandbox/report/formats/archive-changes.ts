import { isSecretFile } from "@/lib/domain/secrets/secret-files";
import { blobId, readPart } from "../content";
import { type Draft, type ReportContext, writtenFile } from "../draft";
import { archiveKind, unpack } from "./archives";

const MAX_NAMES = 40;
const MAGIC_BYTES = 512;
const MAX_LISTED_BYTES = 32 * 1024 * 1024;

/** Lists the members of each archive that was written. Returns the ids of the content that they keep. */
export function describeArchives(drafts: Draft[], { budget }: ReportContext): Map<string, Draft> {
  const archived = new Map<string, Draft>();
  const anythingLost = drafts.some(({ lostShare, generated }) => lostShare && !generated);
  for (const draft of drafts) {
    const file = writtenFile(draft);
    const head = file && file.size > 20 && file.size <= MAX_LISTED_BYTES ? readPart(file, 0, MAGIC_BYTES) : undefined;
    if (!file || !head || !archiveKind(head) || !budget.hasTimeFor("list every archive")) continue;
    const names: string[] = [];
    unpack(file, ({ name, content }) => {
      if (name !== "" && !name.endsWith("/")) names.push(name);
      if (anythingLost) archived.set(blobId(content), draft);
    });
    if (names.length === 0) continue;
    const secretsFirst = new Set([...names.filter((name) => isSecretFile(`/${name}`)), ...names]);
    const more = secretsFirst.size - MAX_NAMES;
    draft.details = [
      ...[...secretsFirst].slice(0, MAX_NAMES).map((name) => `holds ${name.slice(0, 300)}`),
      ...(more > 0 ? [`and ${more} more`] : []),
    ];
  }
  return archived;
}
