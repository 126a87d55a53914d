import type { Cause } from "../command";
import type { AppraisedFold, AppraisedReport } from "../evidence/appraisal";
import { appraise } from "../evidence/appraise";
import { shortPath } from "../files/path-kinds";
import { type Connection, pendingConnection } from "../network/connection";
import type { Report, SecretEvent } from "../report";
import type { State } from "../states";
import type { Assessment, ModelCall, Thresholds, Verdict } from "../verdict";
import { type FilePage, pageOfFiles, rankFiles } from "./files";
import type { CommandRow, Person } from "./live";
import { type ProcessRow, processChain, processTree } from "./processes";
import {
  type ChangeCounts,
  countChanges,
  type EvidenceLink,
  evidenceLabels,
  evidenceLinks,
  type FindingRow,
  findingRows,
  type Loss,
  listLosses,
} from "./summary";

const MAX_LISTED = 200;
const MAX_FOLD_ENTRIES = 20;
const MAX_SURPRISES = 5;

type ByProcess<Entry> = Entry & { by: EvidenceLink | undefined };

/** A list that was cut to a length a page can hold. */
export interface Listed<Row> {
  rows: Row[];
  total: number;
}

export interface ReportView
  extends Pick<
    Report,
    | "ending"
    | "exitCode"
    | "durationMs"
    | "masked"
    | "environment"
    | "cuts"
    | "gaps"
    | "filesPending"
    | "taskByAgent"
    | "tool"
  > {
  functions: NonNullable<Report["functions"]>;
  counts: ChangeCounts;
  surprises: Listed<EvidenceLink>;
  losses: Listed<Loss>;
  files: FilePage;
  generatedFiles: number;
  folds: Omit<AppraisedFold, "samples">[];
  processes: Listed<ProcessRow>;
  secrets: Listed<ByProcess<SecretEvent>>;
  network: Listed<ByProcess<Connection>>;
  git: Listed<ByProcess<Report["git"][number]>>;
  /** The live connection that waits for an answer, and the programs that led to it. */
  pending: (Connection & { chain: EvidenceLink[] }) | undefined;
}

export interface AssessmentView extends Pick<Assessment, "score" | "mustHold" | "escalated"> {
  /** False for what stands in for an assessment that was never made, whose score of 0 says nothing. */
  isScored: boolean;
  findings: FindingRow[];
  model: (ModelCall & { links: EvidenceLink[] }) | null;
}

export interface OutputView {
  name: "stdout" | "stderr";
  /** All that the command wrote, of which the report may have kept less. */
  bytes: number;
  /** Null for binary output. */
  text: string | null;
  cut: boolean;
}

export interface HistoryRow {
  seq: string;
  at: string;
  kind: string;
  /** Where the row is a person's answer, which one. */
  answer: string | undefined;
  actor: string;
  reason: string | null;
}

export interface CommentRow {
  name: string;
  comment: string;
  /** The answer that it came with. */
  answer: string;
  /** It is part of what the agent is given. */
  isTold: boolean;
}

/** The answer that ended a hold, with everyone whose approval counted towards it. */
export interface LastAnswer {
  names: string[];
  hold: "report" | "connection";
  verdict: "commit" | "rollback";
  reportHash: string;
}

/** What came of a reviewer's answer. A commit is `not_applied` when it met a conflict or a fault. */
export type DecisionOutcome =
  "committed" | "committing" | "rolled_back" | "allowed" | "denied" | "awaiting_second_reviewer" | "not_applied";

/** Everything that a command's page shows. Its size is bounded, however large the report. */
export interface CommandView {
  id: string;
  /** Grows with each change to the command, so a page can tell that it is out of date. */
  revision: string;
  /** Names the stored report, also while the command runs and it has no hash. */
  reportKey: string;
  state: State;
  hold: "report" | "connection" | null;
  cause: Cause | null;
  command: string;
  /** The agent's own tool whose call this is, and whether it was told to go ahead. */
  tool: string | null;
  cleared: boolean;
  /** A web fetch or an MCP call, which leaves no files to restore. */
  isIrreversible: boolean;
  task: string | null;
  cwd: string;
  background: boolean;
  submitter: string;
  session: { id: string; name: string | null };
  worker: { machine: string; runtime: string; online: boolean };
  createdAt: string;
  heldAt: string | null;
  deadlineAt: string | null;
  reportHash: string | null;
  /** What the agent was told. */
  reason: string | null;
  notes: string[];
  conflicts: Listed<string>;
  changedReads: Listed<string>;
  /** The approver's verdict, which in observe-only mode was not applied. */
  verdict: Verdict | null;
  observeOnly: boolean;
  policyVersion: number;
  thresholds: Thresholds;
  needsTwoReviewers: boolean;
  /** The policy bars this viewer from committing their own agent's command. */
  selfApprovalBarred: boolean;
  /** A rule could allow the live connection for good. */
  mayBecomeRule: boolean;
  /** Who approved the report on screen, while it waits for a second reviewer. */
  firstApproval: Person | null;
  lastAnswer: LastAnswer | null;
  comments: CommentRow[];
  assessment: AssessmentView | null;
  /** Null before there is one, and after retention has dropped it. */
  report: ReportView | null;
  output: OutputView[];
  outputReleased: boolean;
  earlier: CommandRow[];
  history: HistoryRow[];
}

export function listed<Row>(all: Row[], length = MAX_LISTED): Listed<Row> {
  return { rows: all.slice(0, length), total: all.length };
}

function viewAssessment(assessment: Assessment, labels: Map<string, string>): AssessmentView {
  const { score, mustHold, escalated, findings, modelCall } = assessment;
  const model = modelCall && { ...modelCall, links: evidenceLinks(modelCall.evidence, labels).slice(0, 6) };
  const isScored = !(score === 0 && escalated && mustHold === assessment.reason && findings.length === 0);
  return { score, mustHold, escalated, isScored, findings: findingRows(findings, labels), model };
}

function viewReport(report: AppraisedReport, assessment: Assessment | null, labels: Map<string, string>): ReportView {
  const { ending, exitCode, durationMs, masked, environment, functions = [], cuts, gaps } = report;
  const findings = assessment?.findings ?? [];
  const cited = new Set(findings.flatMap(({ evidence }) => evidence));
  const ranked = rankFiles(report, findings);
  const files = pageOfFiles(ranked, { group: "main" });
  const pending = pendingConnection(report.network);
  const short = (path: string): string => shortPath(path, report);

  function citedFirst<Entry extends { id: string; process?: string }>(entries: Entry[]): Listed<ByProcess<Entry>> {
    const sorted = entries.toSorted((a, b) => Number(cited.has(b.id)) - Number(cited.has(a.id)));
    return listed(sorted.map((entry) => ({ ...entry, by: evidenceLinks([entry.process ?? ""], labels)[0] })));
  }

  return {
    ...{ ending, exitCode, durationMs, masked, environment, functions, cuts, gaps, files },
    filesPending: report.filesPending,
    taskByAgent: report.taskByAgent,
    tool: report.tool,
    counts: countChanges(report),
    surprises: listed(
      ranked.filter((file) => file.surprise).map(({ id, path }) => ({ id, label: path })),
      MAX_SURPRISES,
    ),
    losses: listLosses(report),
    generatedFiles: ranked.length - files.total,
    folds: report.folds.map(({ samples: _, ...fold }) => ({
      ...fold,
      path: short(fold.path),
      entries: fold.entries?.slice(0, MAX_FOLD_ENTRIES),
    })),
    processes: { rows: processTree(report, findings), total: report.processes.length },
    secrets: citedFirst(
      report.secrets.map((it) => ({
        ...it,
        source: short(it.source),
        destination: it.destination && short(it.destination),
      })),
    ),
    network: citedFirst(report.network),
    git: citedFirst(report.git),
    pending: pending && { ...pending, chain: evidenceLinks(processChain(report.processes, pending.process), labels) },
  };
}

export function viewEvidence(
  report: Report | null,
  assessment: Assessment | null,
): Pick<CommandView, "report" | "assessment"> {
  const labels = report ? evidenceLabels(report) : new Map<string, string>();
  return {
    report: report && viewReport(appraise(report), assessment, labels),
    assessment: assessment && viewAssessment(assessment, labels),
  };
}
