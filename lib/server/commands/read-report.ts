import type { CommandReport } from "@/lib/domain/command";
import type { AppraisedChange, AppraisedReport } from "@/lib/domain/evidence/appraisal";
import { appraise } from "@/lib/domain/evidence/appraise";
import { can } from "@/lib/domain/roles";
import { parseReport } from "@/lib/domain/stored-report";
import type { Caller } from "../auth/caller";
import { db } from "../db";
import { toAssessment } from "./assessment";
import { maySeeContent } from "./command-object";
import { findCommand, visibleTo } from "./record";

const NO_STREAM = { bytes: 0, keptBytes: 0, sha256: "" };

function outlineOf({
  id,
  path,
  area,
  reach,
  kind,
  from,
  process,
  generated,
  recoverable,
}: AppraisedChange): AppraisedChange {
  return { id, path, area, reach, kind, from, process, generated, recoverable };
}

/**
 * Which paths and programs were involved, and nothing that was read or written. Arguments, link targets, URLs and
 * variables can all carry a file's content. Fields are picked one by one, so that a new one starts out withheld.
 */
function outline(report: AppraisedReport): AppraisedReport {
  const { version, command, task, workspace, home, cwd, ending, durationMs, masked, conflicts, notes, gaps } = report;
  return {
    ...{ version, command, task, workspace, home, cwd, ending, durationMs, masked, conflicts, notes, gaps },
    finalCwd: cwd,
    exitCode: null,
    taskByAgent: report.taskByAgent,
    tool: report.tool,
    relocations: [],
    files: report.files.map(outlineOf),
    filesPending: report.filesPending,
    refusals: report.refusals,
    folds: report.folds.map((fold) => ({
      ...fold,
      samples: fold.samples.map((one) => ({ ...outlineOf(one), count: one.count })),
    })),
    processes: report.processes.map(({ id, parent, pid, executable }) => ({ id, parent, pid, executable, args: [] })),
    secrets: report.secrets.map(({ id, kind, source, destination, process }) => ({
      id,
      kind,
      source,
      destination,
      process,
    })),
    git: report.git.map(({ id, kind, process }) => ({ id, kind, summary: kind, process })),
    network: report.network.map(({ id, host, port, via, process, outcome, bytesSent, bytesReceived, irreversible }) => {
      return { id, host, port, via, process, outcome, bytesSent, bytesReceived, irreversible };
    }),
    environment: [],
    stdout: NO_STREAM,
    stderr: NO_STREAM,
    cuts: report.cuts,
  };
}

export async function readReport(caller: Caller, id: string): Promise<CommandReport> {
  const withheld = !maySeeContent(caller, visibleTo(caller, await findCommand(id)));
  const [stored, row] = await Promise.all([
    db.commandReport.findUnique({ where: { commandId: id }, select: { report: true } }),
    db.assessment.findUnique({ where: { commandId: id } }),
  ]);
  const facts = stored && parseReport(stored.report);
  const report = facts ? appraise(facts) : null;
  const assessment = row && toAssessment(row);
  const call = withheld ? null : (assessment?.modelCall ?? null);
  return {
    report: report && withheld ? outline(report) : report,
    withheld,
    findings: assessment?.findings ?? [],
    policyVersion: row?.policyVersion ?? null,
    modelCall: call && (can(caller.role, "read") ? call : { ...call, error: undefined }),
  };
}
