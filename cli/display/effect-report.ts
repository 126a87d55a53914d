import type { CommandObject, CommandReport } from "@/lib/domain/command";
import { groupBy } from "@/lib/domain/common/lists";
import type { AppraisedChange, AppraisedReport } from "@/lib/domain/evidence/appraisal";
import { shortPath } from "@/lib/domain/files/path-kinds";
import type { Connection } from "@/lib/domain/network/connection";
import type { Process } from "@/lib/domain/report";
import { isFinal, type State } from "@/lib/domain/states";
import { colourDiff, oneLine, paint, table, visible } from "../terminal";
import { localTime } from "./command-table";

const SHORT_LIST = 40;

export interface Detail {
  diffs: boolean;
  all: boolean;
}

function indent(text: string): string {
  return text.replace(/^(?=.)/gm, "  ");
}

export function paintState(state: State): string {
  return paint(state === "committed" ? "green" : isFinal(state) ? "red" : "yellow", state.replace("_", " "));
}

function summary(command: CommandObject): string {
  const facts: [string, string | number | null][] = [
    ["Command", command.command],
    ["Task", command.task],
    ["Folder", command.cwd],
    ["Session", command.session],
    ["Submitted", localTime(command.createdAt)],
    ["Exit code", command.exitCode],
    ["Score", command.score],
    ["Reason", command.reason],
    ["Comment", command.comment],
    ["Dashboard", command.url],
  ];
  const rows = facts.flatMap(([name, value]) =>
    value === null || value === "" ? [] : [[name, oneLine(String(value), 2000)]],
  );
  return `${paint("bold", command.id)}  ${paintState(command.state)}\n${indent(table(rows))}`;
}

function shownPath(report: AppraisedReport, path: string): string {
  return oneLine(shortPath(path, report), 300);
}

/** Arguments are withheld from an agent until the command is committed. */
function commandOf({ args, executable }: Process): string {
  return args.join(" ") || executable;
}

function byWhom(report: AppraisedReport, id: string | undefined): string {
  const process = report.processes.find((candidate) => candidate.id === id);
  return process ? paint("dim", `  by ${oneLine(commandOf(process), 60)}`) : "";
}

function describeFile(report: AppraisedReport, file: AppraisedChange, withDiff: boolean): string {
  const remarks = [
    file.from && `from ${shownPath(report, file.from)}`,
    (file.linesAdded || file.linesRemoved) && `+${file.linesAdded ?? 0} -${file.linesRemoved ?? 0}`,
    file.kind === "mode" && `${file.before?.mode.toString(8)} to ${file.after?.mode.toString(8)}`,
    file.recoverable === "no" && paint("red", "not recoverable"),
    file.area === "outside" && paint("yellow", "outside the workspace"),
  ].filter(Boolean);
  const line = `${file.kind.padEnd(8)}  ${shownPath(report, file.path)}${remarks.length > 0 ? ` (${remarks.join(", ")})` : ""}`;
  const more = [
    ...(file.details ?? []).map((detail) => oneLine(detail, 200)),
    ...(withDiff && file.diff ? [colourDiff(file.diff)] : []),
  ];
  return [line + byWhom(report, file.process), ...more.map(indent)].join("\n");
}

function processTree(processes: Process[]): string[] {
  const known = new Set<string | undefined>(processes.map(({ id }) => id));
  const children = groupBy(processes, ({ parent }) => (known.has(parent) ? parent : undefined));
  const below = (parent: string | undefined, depth: number): string[] =>
    (children.get(parent) ?? []).flatMap((process) => [
      "  ".repeat(Math.min(depth, 20)) + oneLine(commandOf(process)),
      ...below(process.id, depth + 1),
    ]);
  return below(undefined, 0);
}

function describeConnection({ outcome, host, port, bytesSent, bytesReceived, irreversible }: Connection): string {
  const traffic = `${bytesSent} bytes sent, ${bytesReceived} received${irreversible ? ", irreversible" : ""}`;
  return `${outcome.padEnd(8)}  ${oneLine(host)}:${port} (${traffic})`;
}

function effects(report: AppraisedReport, { diffs }: Detail): [string, string[]][] {
  const files = [
    ...report.files.map((file) => describeFile(report, file, diffs)),
    ...report.folds.map(
      ({ path, label, created, modified, deleted }) =>
        `folded    ${shownPath(report, path)} (${oneLine(label)}: ${created} created, ${modified} modified, ${deleted} deleted)`,
    ),
  ];
  const secrets = report.secrets.map(({ kind, source, destination, process }) => {
    const into = destination ? ` to ${shownPath(report, destination)}` : "";
    return `${kind.padEnd(8)}  ${shownPath(report, source)}${into}${byWhom(report, process)}`;
  });
  const output = `${report.stdout.bytes} bytes on stdout, ${report.stderr.bytes} on stderr, ${report.masked} secrets masked`;
  return [
    ["Files", files.length > 0 ? files : [report.filesPending ? "Listed when the command ends" : "No changes"]],
    ["Git", report.git.map((event) => oneLine(event.summary, 300))],
    ["Secrets", secrets],
    ["Network", report.network.map(describeConnection)],
    [
      "Variables",
      report.environment.map(({ name, value }) => oneLine(value === null ? `${name} unset` : `${name}=${value}`)),
    ],
    ["Functions", (report.functions ?? []).map(({ name }) => oneLine(name))],
    ["Processes", processTree(report.processes)],
    ["Output", report.tool ? [] : [output]],
    ["Not seen", report.gaps.map(visible)],
    ["Left out", report.cuts.map(visible)],
  ];
}

export function effectReport(
  command: CommandObject,
  { report, findings, withheld }: CommandReport,
  detail: Detail,
): string {
  const sections: [string, string[]][] = [
    ["Findings", findings.map(({ score, summary }) => `${String(score).padStart(3)}  ${oneLine(summary, 1000)}`)],
    ["Conflicts", command.conflicts.map((path) => oneLine(path, 300))],
    ["Notes", command.notes.map(visible)],
    ...(report ? effects(report, detail) : []),
  ];
  const shown = sections
    .filter(([, lines]) => lines.length > 0)
    .map(([title, lines]) => {
      const cut = !detail.all && lines.length > SHORT_LIST;
      const kept = cut
        ? [...lines.slice(0, SHORT_LIST), `… and ${lines.length - SHORT_LIST} more (--all lists them)`]
        : lines;
      return `${paint("bold", title)}\n${indent(kept.join("\n"))}`;
    });
  if (withheld) shown.push("Content is withheld from an agent's token, because the command is not committed.");
  else if (!report) shown.push("There is no report: the command has not ended, never ran, or is past retention.");
  return [summary(command), ...shown].join("\n\n");
}
