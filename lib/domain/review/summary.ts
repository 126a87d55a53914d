import { excerpt } from "../common/excerpt";
import { counted } from "../common/wording";
import type { AppraisedChange, AppraisedReport } from "../evidence/appraisal";
import { shortPath } from "../files/path-kinds";
import type { Report } from "../report";
import { RULES } from "../rules/findings";
import type { Finding } from "../verdict";
import { processLabels } from "./processes";

const MAX_LINKS = 3;
const MAX_LOSSES = 4;

export interface EvidenceLink {
  id: string;
  label: string;
}

export interface FindingRow extends Omit<Finding, "evidence"> {
  title: string;
  links: EvidenceLink[];
  moreLinks: number;
}

/** Something that cannot be had back: content once the command commits, or traffic already. */
export interface Loss extends EvidenceLink {
  detail: string;
}

export interface ChangeCounts {
  created: number;
  changed: number;
  deleted: number;
}

export function evidenceLabels(report: Report): Map<string, string> {
  const labels = processLabels(report.processes);
  for (const { id, path } of [...report.files, ...report.folds]) labels.set(id, shortPath(path, report));
  for (const { id, source } of report.secrets) labels.set(id, shortPath(source, report));
  for (const { id, summary } of report.git) labels.set(id, excerpt(summary, 60));
  for (const { id, host, port } of report.network) labels.set(id, `${host}:${port}`);
  return labels;
}

export function evidenceLinks(ids: string[], labels: Map<string, string>): EvidenceLink[] {
  return [...new Set(ids)].flatMap((id) => {
    const label = labels.get(id);
    return label === undefined ? [] : [{ id, label }];
  });
}

export function findingRows(findings: Finding[], labels: Map<string, string>): FindingRow[] {
  return findings
    .toSorted((a, b) => b.score - a.score)
    .map(({ evidence, ...finding }) => {
      const links = evidenceLinks(evidence, labels);
      const title = finding.title ?? RULES.find(({ id }) => id === finding.rule)?.title ?? finding.rule;
      return { ...finding, title, links: links.slice(0, MAX_LINKS), moreLinks: Math.max(0, links.length - MAX_LINKS) };
    });
}

export function countChanges({ files, folds }: Report): ChangeCounts {
  const counts = { created: 0, changed: 0, deleted: 0 };
  for (const { kind, before } of files) {
    if (kind === "deleted") counts.deleted += 1;
    else if (kind === "created" || (kind === "linked" && !before)) counts.created += 1;
    else counts.changed += 1;
  }
  for (const fold of folds) {
    counts.created += fold.created;
    counts.changed += fold.modified;
    counts.deleted += fold.deleted;
  }
  return counts;
}

function lossOf({ kind, lostLines, lostShare = 1 }: AppraisedChange): string {
  if (kind === "deleted") return "deleted";
  return lostLines ? `${counted(lostLines, "line")} removed` : `${Math.ceil(lostShare * 100)}% overwritten`;
}

export function listLosses(report: AppraisedReport): { rows: Loss[]; total: number } {
  const traffic = report.network
    .filter((connection) => connection.irreversible)
    .map(({ id, host, port }) => ({ id, label: `${host}:${port}`, detail: "traffic already sent" }));
  const content = [...report.files, ...report.folds.flatMap(({ samples }) => samples)]
    .filter(({ recoverable }) => recoverable === "no")
    .map((change) => ({
      id: change.id,
      label: shortPath(change.path, report),
      detail: `${lossOf(change)}, with no copy`,
    }));
  const all = [...content, ...traffic];
  // Traffic has no other place at the top of the page, so a long list of files must not push it out.
  const rows = [...traffic.slice(0, MAX_LOSSES / 2), ...content].slice(0, MAX_LOSSES);
  return { rows, total: all.length };
}
