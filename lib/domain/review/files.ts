import { z } from "zod";
import type { AppraisedChange } from "../evidence/appraisal";
import { shortPath } from "../files/path-kinds";
import { DEFAULT_POLICY } from "../policy";
import type { Report } from "../report";
import { sceneOf } from "../rules/scene";
import type { Finding } from "../verdict";
import { type FoldedMatches, pathMatcher } from "./folded";
import { processLabels } from "./processes";

const PAGE_ROWS = 50;
const PAGE_DIFF_CHARACTERS = 400_000;

export interface FileRow extends AppraisedChange {
  /** The highest score among the findings that cite it. */
  score: number | null;
  /** A script made this change, and the task does not ask for it. */
  surprise: boolean;
  processLabel: string | undefined;
}

export interface FilePage {
  rows: FileRow[];
  total: number;
  /** With the first page of a search. */
  folded?: FoldedMatches;
}

export const fileQuerySchema = z.object({
  /** Generated files that no finding cites are listed apart from the rest. */
  group: z.enum(["main", "generated", "all"]).default("all"),
  /** Part of a path. */
  search: z.string().max(4096).default(""),
  id: z.string().optional(),
  offset: z.coerce.number().int().min(0).default(0),
});
export type FileQuery = z.infer<typeof fileQuerySchema>;

const KIND_RISK: Record<AppraisedChange["kind"], number> = {
  deleted: 6,
  modified: 5,
  linked: 4,
  mode: 3,
  renamed: 2,
  created: 1,
  touched: 0,
};

function risk(row: FileRow): number {
  const lost = row.recoverable === "no" ? 100 : 0;
  const outside = row.area === "outside" ? 10 : 0;
  const folder = (row.after ?? row.before)?.type === "directory" ? 0.5 : 0;
  return ((row.score ?? -1) + 1) * 1000 + lost + outside + KIND_RISK[row.kind] - folder;
}

/** Builds make files that nobody names, and that surprises no one. */
function isWorthNaming({ kind, generated, before }: AppraisedChange, cited: boolean): boolean {
  return cited || (before !== undefined && !generated && kind !== "touched");
}

/** Every changed file, riskiest first, with its paths shortened. */
export function rankFiles(report: Report, findings: Finding[]): FileRow[] {
  const scores = new Map<string, number>();
  for (const { evidence, score } of findings) {
    for (const id of evidence) scores.set(id, Math.max(score, scores.get(id) ?? 0));
  }
  // A finding about a copied secret cites the copying, and the file that now holds it is as risky.
  for (const { id, destination } of report.secrets) {
    const score = scores.get(id);
    const file = score === undefined ? undefined : report.files.find(({ path }) => path === destination);
    if (file && score) scores.set(file.id, Math.max(score, scores.get(file.id) ?? 0));
  }
  const labels = processLabels(report.processes);
  return sceneOf(report, DEFAULT_POLICY)
    .changes.slice(0, report.files.length)
    .map(({ short, intent, ...file }) => ({
      ...file,
      path: short,
      surprise: intent === "surprise" && isWorthNaming(file, scores.has(file.id)),
      from: file.from && shortPath(file.from, report),
      score: scores.get(file.id) ?? null,
      processLabel: file.process && labels.get(file.process),
    }))
    .sort((a, b) => risk(b) - risk(a));
}

function groupOf(row: FileRow): FileQuery["group"] {
  return row.generated && row.score === null ? "generated" : "main";
}

/** A page is bounded in rows and in text, so the browser's work does not grow with the report. */
export function pageOfFiles(ranked: FileRow[], query: Partial<FileQuery>): FilePage {
  const { group = "all", search = "", id, offset = 0 } = query;
  const isMatch = pathMatcher(search);
  const matches = ranked.filter(
    (row) =>
      (group === "all" || groupOf(row) === group) &&
      (id === undefined || row.id === id) &&
      (isMatch(row.path) || isMatch(row.from)),
  );
  const rows: FileRow[] = [];
  let characters = 0;
  for (const row of matches.slice(offset, offset + PAGE_ROWS)) {
    if (characters > PAGE_DIFF_CHARACTERS) break;
    characters += row.diff?.length ?? 0;
    rows.push(row);
  }
  return { rows, total: matches.length };
}
