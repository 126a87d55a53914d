import type { CommandObject, CommandReport } from "@/lib/domain/command";
import { listOf } from "@/lib/domain/common/wording";
import type { AppraisedReport } from "@/lib/domain/evidence/appraisal";
import { shortPath } from "@/lib/domain/files/path-kinds";
import { REWIND } from "@/lib/domain/review/answers";
import { oneLine } from "../terminal";

const MAX_FINDINGS = 4;
const WIDTH = 300;

function changes(report: AppraisedReport): string[] {
  const named = (files: AppraisedReport["files"]): string[] => files.map(({ path }) => shortPath(path, report));
  const samples = report.folds.flatMap((fold) => fold.samples);
  const lost = named([...report.files, ...samples].filter(({ recoverable }) => recoverable === "no"));
  const folded = report.folds.map(
    ({ path, created, modified, deleted }) => `${created + modified + deleted} files in ${shortPath(path, report)}`,
  );
  const changed = [...folded, ...named(report.files.filter(({ kind }) => kind !== "touched"))];
  return [
    ...(lost.length > 0 ? [`Not recoverable: ${listOf(lost)}`] : []),
    ...(changed.length > 0 ? [`Changes: ${listOf(changed)}`] : []),
  ];
}

/** What a person needs in order to decide, in at most nine lines. */
export function briefOf(command: CommandObject, { report, findings }: CommandReport): string[] {
  const worst = findings.toSorted((a, b) => b.score - a.score);
  const more = worst.length - MAX_FINDINGS;
  const shown = more > 0 ? worst.slice(0, MAX_FINDINGS - 1) : worst;
  const { changedReads, conflicts } = command;
  const stale = [...conflicts, ...changedReads];
  return [
    command.tool === REWIND
      ? command.command
      : `${command.tool ? "Tool call" : "Command"} (score ${command.score ?? 0}): ${command.command}`,
    ...(shown.length === 0 || command.hold === "connection" ? [command.reason ?? ""] : []),
    ...shown.map(({ summary }) => `- ${summary}`),
    ...(more > 0 ? [`- and ${more + 1} more findings`] : []),
    ...(report ? changes(report) : []),
    ...(report?.gaps.length ? [`Not seen: ${report.gaps.join(" ")}`] : []),
    ...(stale.length > 0 ? [`Changed by someone else since: ${listOf(stale)}`] : []),
  ].map((line) => oneLine(line, WIDTH));
}
