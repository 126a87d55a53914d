import { excerpt } from "../common/excerpt";
import { groupBy } from "../common/lists";
import { baseName } from "../common/paths";
import { shortPath } from "../files/path-kinds";
import type { Process, Report } from "../report";
import type { Finding } from "../verdict";

const MAX_ROWS = 1000;
const MAX_EFFECTS = 4;
const MAX_LINE = 400;

export interface ProcessEffect {
  id: string;
  verb: string;
  label: string;
}

export interface ProcessRow {
  id: string;
  depth: number;
  line: string;
  executable: string;
  effects: ProcessEffect[];
  moreEffects: number;
  /** It, or a process that it started, had an effect or is cited by a finding. */
  notable: boolean;
}

export function processLabels(processes: Process[]): Map<string, string> {
  return new Map(
    processes.map(({ id, executable, args }) => [id, excerpt([baseName(executable), ...args.slice(1)].join(" "), 60)]),
  );
}

const FILE_VERBS: Record<string, string> = { modified: "changed", mode: "changed the mode of" };

function effectsByProcess(report: Report, cited: Set<string>): Map<string | undefined, ProcessEffect[]> {
  const short = (path: string): string => shortPath(path, report);
  const effects = [
    ...report.network.map((it) => ({ ...it, verb: "tried", label: `${it.host}:${it.port}` })),
    ...report.secrets.map((it) => ({ ...it, verb: `${it.kind} the secret`, label: short(it.source) })),
    ...report.git.map((it) => ({ ...it, verb: "git:", label: it.summary })),
    ...report.files.map((it) => ({ ...it, verb: FILE_VERBS[it.kind] ?? it.kind, label: short(it.path) })),
    ...report.folds.map((it) => ({ ...it, verb: "changed files in", label: short(it.path) })),
  ].sort((a, b) => Number(cited.has(b.id)) - Number(cited.has(a.id)));
  const made = effects.filter(({ process }) => process !== undefined);
  return groupBy(made, ({ process }) => process);
}

function withAncestors(ids: Iterable<string | undefined>, byId: Map<string, Process>, limit: number): Set<string> {
  const found = new Set<string>();
  for (const start of ids) {
    if (found.size >= limit) break;
    for (let at = byId.get(start ?? ""); at && !found.has(at.id); at = byId.get(at.parent ?? "")) found.add(at.id);
  }
  return found;
}

/** The tree in reading order. When it is too large, the processes that findings point at are kept first. */
export function processTree(report: Report, findings: Finding[]): ProcessRow[] {
  const cited = new Set(findings.flatMap((finding) => finding.evidence));
  const effects = effectsByProcess(report, cited);
  const byId = new Map(report.processes.map((process) => [process.id, process]));
  const notable = withAncestors([...cited, ...effects.keys()], byId, MAX_ROWS);
  const kept = withAncestors([...notable, ...byId.keys()], byId, Math.max(MAX_ROWS, notable.size + 1));

  const shown = report.processes.filter(({ id }) => kept.has(id));
  const children = groupBy(shown.reverse(), ({ parent }) => byId.get(parent ?? "")?.id);
  const rows: ProcessRow[] = [];
  const stack = (children.get(undefined) ?? []).map((process) => ({ process, depth: 0 }));
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { process, depth } = next;
    const own = effects.get(process.id) ?? [];
    rows.push({
      id: process.id,
      depth,
      line: excerpt(process.args.join(" ") || process.executable, MAX_LINE),
      executable: shortPath(process.executable, report),
      effects: own.slice(0, MAX_EFFECTS).map(({ id, verb, label }) => ({ id, verb, label })),
      moreEffects: Math.max(0, own.length - MAX_EFFECTS),
      notable: notable.has(process.id),
    });
    for (const child of children.get(process.id) ?? []) stack.push({ process: child, depth: depth + 1 });
  }
  return rows;
}

/** The ids from the first process down to this one. */
export function processChain(processes: Process[], id: string | undefined): string[] {
  const byId = new Map(processes.map((process) => [process.id, process]));
  return [...withAncestors([id], byId, 1)].reverse();
}
