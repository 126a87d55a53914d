import { isWithin } from "@/lib/domain/common/paths";
import { isServed, shortPath } from "@/lib/domain/files/path-kinds";
import { holdsRecords } from "@/lib/domain/files/signals/signals";
import { type Change, type ReportContext, withSignals } from "./change";
import { contentFinder } from "./content";

const MAX_SOURCES = 500;

/** Marks new files that are the user's own documents brought into the workspace, or records put where they are served. */
export function withPrivateCopies(changes: Change[], { observation }: ReportContext): Change[] {
  const { opened, view, workspace, home } = observation;
  const written = changes.filter(
    ({ area, sameContent, after }) => area === "workspace" && !sameContent && after?.type === "file",
  );
  if (written.length === 0) return changes;
  const served = written.some(({ short }) => isServed(short));
  const find = contentFinder(written, ({ after }) => after);
  const copies = new Set<Change>();
  let sources = 0;
  for (const path of opened.keys()) {
    const own = isWithin(path, workspace);
    if (own ? !served : !isWithin(path, home)) continue;
    const short = shortPath(path, observation);
    const isPrivate = own
      ? holdsRecords(short) && !isServed(short)
      : /^~\/(?:Documents|Desktop|Pictures|Mail|\.mozilla|\.\w+_history)/.test(short);
    if (!isPrivate || ++sources > MAX_SOURCES) continue;
    for (const copy of find(view.before(path))) if (!own || isServed(copy.short)) copies.add(copy);
  }
  return changes.map((change) =>
    copies.has(change) ? { ...change, signals: withSignals(change, "private_copy") } : change,
  );
}
