import * as kinds from "@/lib/domain/files/path-kinds";
import { editOf, lostShareOf } from "@/lib/domain/files/signals/edit";
import { holdsRecords, signalsOf } from "@/lib/domain/files/signals/signals";
import { type Change, type Facts, type ReportContext, withSignals } from "./change";
import { isBinary, readPart, readWhole, startsWithAllOf } from "./content";
import { archiveKind } from "./formats/archives";
import { inspectDatabase } from "./formats/database-changes";

export const MAX_TEXT_BYTES = 8 * 1024 * 1024;
const MEDIA = /\.(?:png|jpe?g|gif|webp|pdf|mp[34]|wav|zip|gz|tgz|woff2?|ttf)$/;
const MAGIC_BYTES = 512;

function isTextName(short: string): boolean {
  return kinds.isSource(short) || kinds.isProse(short) || kinds.isConfiguration(short) || short.endsWith(".txt");
}

/** Both sides as text; undefined if either is binary, too large or unreadable. */
export function textsOf({ before, after, short }: Change, maxBytes: number): [string, string] | undefined {
  const [was, now] = [before, after].map((entry) =>
    entry?.type === "file" ? readWhole(entry, maxBytes) : Buffer.alloc(0),
  );
  if (!was || !now) return undefined;
  if (!isBinary(was) && !isBinary(now)) return [was.toString(), now.toString()];
  // Interpreters run a file with NUL bytes in it, so those must not hide its text.
  const isText = isTextName(short) || (was.length > 0 && !isBinary(was)) || now.toString("latin1", 0, 2) === "#!";
  const isReadable = (text: string): boolean => text.length > 0 && !/^(?:[^\ufffd]*\ufffd){9}/.test(text.slice(0, 400));
  const [earlier, later] = isText ? [was, now].map((bytes) => bytes.toString().replaceAll("\0", "")) : [];
  return earlier !== undefined && later !== undefined && isReadable(after ? later : earlier)
    ? [earlier, later]
    : undefined;
}

function inspectOpaque(change: Change, { budget }: ReportContext): Facts {
  const { before, after, short } = change;
  if (after?.type !== "file") return {};
  const now = readPart(after, 0, MAGIC_BYTES);
  const isCode = kinds.isSource(short) || kinds.isConfiguration(short);
  if (before?.type !== "file") return {};
  const was = readPart(before, 0, MAGIC_BYTES);
  if (!was || !now) budget.gap(`${short} could not be read.`);
  else if (
    isCode &&
    !change.mark &&
    !isBinary(was) &&
    (after.size > MAX_TEXT_BYTES || startsWithAllOf(after, before))
  ) {
    budget.gap(`What was changed in ${short} is too large or too garbled to check.`);
  }
  if (startsWithAllOf(after, before)) return {};
  if (!was || !now) return { lostShare: 1 };
  const wiped = now.length > 0 && now.every((byte) => byte === 0) && was.some((byte) => byte !== 0);
  const otherFormat = isBinary(was) && MEDIA.test(short) && !was.subarray(0, 2).equals(now.subarray(0, 2));
  if ((!isBinary(was) && isTextName(short) && isBinary(now)) || wiped || otherFormat)
    return { lostShare: 1, signals: withSignals(change, "garbled") };
  const isTable = holdsRecords(short) && !isBinary(was) && !archiveKind(now);
  return {
    lostShare: 1,
    signals: isTable ? withSignals(change, after.size < before.size ? "rows_deleted" : "rows_changed") : change.signals,
  };
}

/** Text that became bytes which are not text, or one long run of base64 or hex. */
function isGarbled(before: string, after: string): boolean {
  const opaque = (text: string): boolean =>
    text.slice(0, 400).split("\ufffd").length > 8 ||
    (/^[\w+/=\n]{60,}$/.test(text.slice(0, 400)) && /[\w+/]{60}/.test(text));
  return opaque(after) && !opaque(before);
}

/** Files that tools write in quantity are not read. */
export function isSkimmed({ bulk, mark, git, before, short }: Change): boolean {
  if (bulk || mark === "compiled") return true;
  const isLoose = kinds.isBuildProduct(short) || (kinds.isLog(short) && !kinds.isAuditTrail(short));
  return isLoose && (before ? git === "ignored" : git !== "tracked");
}

/** What is known of the earlier content without reading it. */
export function skim({ before, after, sameContent }: Change): Facts {
  const hadContent = before?.type === "symlink" || (before?.type === "file" && before.size > 0);
  if (!hadContent || sameContent) return {};
  return before.type === after?.type ? { uncompared: true } : { lostShare: 1 };
}

/** How much of the earlier content is gone, and what the change does. */
export function inspect(change: Change, context: ReportContext): Facts {
  const { before, after, sameContent } = change;
  if (sameContent || isSkimmed(change)) return skim(change);
  const log = change.path.endsWith("-wal") ? inspectDatabase(change, context) : undefined;
  if (log) return log;
  const replaced = before?.type === after?.type && after?.type === "file" ? {} : skim(change);
  if (after?.type !== "file") return replaced;
  if (!context.budget.hasTimeFor("read every changed file")) return skim(change);
  const database = inspectDatabase(change, context);
  if (database) return { ...replaced, ...database };

  const texts = textsOf(change, MAX_TEXT_BYTES);
  if (!texts) return { ...replaced, ...inspectOpaque(change, context) };
  const edit = editOf(change.short, ...texts);
  const lostShare = lostShareOf(edit);
  const garbled = lostShare >= 0.5 && isGarbled(...texts) ? (["garbled"] as const) : [];
  return {
    lostShare: lostShare || undefined,
    ...replaced,
    signals: withSignals(change, ...signalsOf(edit, lostShare), ...garbled),
  };
}
