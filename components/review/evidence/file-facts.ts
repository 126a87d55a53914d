import { formatBytes } from "@/components/ui/format";
import type { AppraisedChange } from "@/lib/domain/evidence/appraisal";
import type { Entry } from "@/lib/domain/report";

const OMITTED: Record<NonNullable<AppraisedChange["diffOmitted"]>, string> = {
  binary: "Binary content is not shown",
  too_large: "Too large to compare",
  secret: "The content is secret, so it was not recorded",
  generated: "A generated file's content is not recorded",
  budget: "The report had no room left for this diff",
};

const RECOVERY: Record<NonNullable<AppraisedChange["recoverable"]>, string> = {
  git: "The earlier content is in git",
  regenerable: "The earlier content can be generated again",
  copied: "The earlier content is in another file",
  own: "The agent made the earlier content, for this request",
  no: "The earlier content has no other copy",
};

function change(name: string, before: string | undefined, after: string | undefined): string | undefined {
  if (before === undefined || after === undefined || before === after) return undefined;
  return `${name} ${before} → ${after}`;
}

const mode = (entry?: Entry): string | undefined => entry?.mode.toString(8).padStart(3, "0");
const owner = (entry?: Entry): string | undefined => entry && `${entry.uid}:${entry.gid}`;
const size = (entry?: Entry): string | undefined => (entry?.type === "file" ? formatBytes(entry.size) : undefined);

/** What a diff does not say about a change. */
export function fileFacts({ before, after, kind, diff, diffOmitted, recoverable }: AppraisedChange): string[] {
  const entry = after ?? before;
  const unusualMode = !before && after?.type === "file" && (after.mode & 0o7113) !== 0;
  return [
    change("Type", before?.type, after?.type),
    entry && ["fifo", "socket", "device"].includes(entry.type) && `A ${entry.type}`,
    change("Link", before?.target, after?.target) ?? (entry?.target && `Link to ${entry.target}`),
    change("Mode", mode(before), mode(after)) ?? (unusualMode && `Mode ${mode(after)}`),
    change("Owner", owner(before), owner(after)),
    !diff && (change("Size", size(before), size(after)) ?? size(entry)),
    kind === "touched" && "Only its timestamp changed",
    recoverable && RECOVERY[recoverable],
    diffOmitted && OMITTED[diffOmitted],
  ].filter((fact) => typeof fact === "string");
}
