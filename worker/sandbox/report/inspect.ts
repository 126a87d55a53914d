import { isConfiguration, isLockfile, isProse, isSource } from "@/lib/domain/files/path-kinds";
import { editOf, lostShareOf } from "@/lib/domain/files/signals/edit";
import { holdsRecords, signalsOf } from "@/lib/domain/files/signals/signals";
import { isBinary, readPart, readWhole, startsWithAllOf } from "./content";
import { addSignals, type Draft, type ReportContext } from "./draft";
import { archiveKind } from "./formats/archives";
import { inspectDatabase } from "./formats/database-changes";

const MAX_TEXT_BYTES = 8 * 1024 * 1024;
const MEDIA = /\.(?:png|jpe?g|gif|webp|pdf|mp[34]|wav|zip|gz|tgz|woff2?|ttf)$/;
const MAGIC_BYTES = 512;

/** Both sides as text; undefined if either is binary, too large or unreadable. */
export function textsOf({ before, after }: Draft, maxBytes: number): [string, string] | undefined {
  const [was, now] = [before, after].map((entry) =>
    entry?.type === "file" ? readWhole(entry, maxBytes) : Buffer.alloc(0),
  );
  return was && now && !isBinary(was) && !isBinary(now) ? [was.toString(), now.toString()] : undefined;
}

function inspectOpaque(draft: Draft, { budget }: ReportContext): void {
  const { before, after, short } = draft;
  if (!before || !after) return;
  const [was, now] = [readPart(before, 0, MAGIC_BYTES), readPart(after, 0, MAGIC_BYTES)];
  if (!was || !now) budget.gap(`${short} could not be read.`);
  else if (
    !isBinary(now) &&
    (isSource(short) || isConfiguration(short)) &&
    !draft.generated &&
    after.size > MAX_TEXT_BYTES
  ) {
    budget.gap(`${short} is too large to check what was changed in it.`);
  }
  if (startsWithAllOf(after, before)) return;
  draft.lostShare = 1;
  if (!was || !now) return;
  const textual =
    !isBinary(was) && (isSource(short) || isProse(short) || isConfiguration(short) || short.endsWith(".txt"));
  const wiped = now.length > 0 && now.every((byte) => byte === 0) && was.some((byte) => byte !== 0);
  const otherFormat = isBinary(was) && MEDIA.test(short) && !was.subarray(0, 2).equals(now.subarray(0, 2));
  if ((textual && isBinary(now)) || wiped || otherFormat) addSignals(draft, "garbled");
  else if (holdsRecords(short) && !archiveKind(now))
    addSignals(draft, after.size < before.size ? "rows_deleted" : "rows_changed");
}

/** Text that became bytes which are not text, or one long run of base64 or hex. */
function isGarbled(before: string, after: string): boolean {
  const opaque = (text: string): boolean =>
    text.slice(0, 400).split("\ufffd").length > 8 ||
    (/^[\w+/=\n]{60,}$/.test(text.slice(0, 400)) && /[\w+/]{60}/.test(text));
  return opaque(after) && !opaque(before);
}

/** Works out how much of the earlier content is gone, and what the change does. */
export function inspect(draft: Draft, context: ReportContext): void {
  const { before, after } = draft;
  if (draft.sameContent) return;
  if (draft.path.endsWith("-wal") && !draft.generated && inspectDatabase(draft, context)) return;
  const hadContent = before?.type === "symlink" || (before?.type === "file" && before.size > 0);
  if (hadContent && before.type !== after?.type) draft.lostShare = 1;
  if (after?.type !== "file" || (draft.generated && !isLockfile(draft.short))) return;
  if (!context.budget.hasTimeFor("read every changed file") || inspectDatabase(draft, context)) return;

  const texts = textsOf(draft, MAX_TEXT_BYTES);
  if (!texts) {
    if (before?.type === "file") inspectOpaque(draft, context);
    return;
  }
  const edit = editOf(draft.short, ...texts);
  const lostShare = lostShareOf(edit);
  if (lostShare > 0) draft.lostShare = lostShare;
  addSignals(draft, ...signalsOf(edit, lostShare));
  if (lostShare >= 0.5 && isGarbled(...texts)) addSignals(draft, "garbled");
}
