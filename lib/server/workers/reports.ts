import type { Report } from "@/lib/domain/report";
import { parseReport } from "@/lib/domain/stored-report";
import type { Instruction, ProgressAnswer, ReportUpload } from "@/lib/domain/worker-protocol";
import { insertAudit } from "../audit/append";
import { outputHash, written } from "../audit/written";
import { abort } from "../commands/abort";
import type { CommandRecord } from "../commands/record";
import { isClearable, scoreReport, wouldCommit } from "../commands/scoring";
import { factsSoFar, finalFacts, saveReport } from "../commands/stored-report";
import { amend, type Step, transition } from "../commands/transition";
import { sql } from "../db/sql";
import { isOpenedByReviewer } from "../network/job-ports";
import { Problem } from "../problem";
import { verdictInstructions } from "./open-commands";
import { findAssigned, type KnownWorker } from "./route";

const AUDITED_TEXT = 2000;

function reportedEntry(
  worker: KnownWorker,
  upload: ReportUpload,
  report: Report,
  reportHash: string,
): Omit<Step, "to"> & { kind: string } {
  const data = {
    command: report.command.slice(0, AUDITED_TEXT),
    workspace: report.workspace,
    reportHash,
    outputHash: outputHash(Buffer.from(upload.stdoutBase64, "base64"), Buffer.from(upload.stderrBase64, "base64")),
  };
  return { kind: "command.reported", actor: worker.actor, data };
}

/** Null if the command moved meanwhile. */
async function takeFinalReport(
  worker: KnownWorker,
  { id, state, sessionId }: CommandRecord,
  upload: ReportUpload,
  report: Report,
): Promise<Instruction[] | null> {
  const set = finalFacts(report, upload.report);
  const reported: Step = { ...reportedEntry(worker, upload, report, set.reportHash), to: "scoring" };
  const resumed: Step[] = state === "held" ? [{ to: "running", kind: "network.withdrawn", actor: worker.actor }] : [];
  const arrival = { ...reported, id, from: state, via: resumed, set, also: [saveReport(upload)], answered: true };
  const next = await scoreReport(sessionId, { report, places: upload.places }, arrival);
  return next && verdictInstructions({ id, state: next, reportHash: set.reportHash, cleared: isClearable(report) });
}

/** The report of a command that was given up changes nothing, but it shows what the command had done by then. */
async function keepLateReport(
  worker: KnownWorker,
  command: CommandRecord,
  upload: ReportUpload,
  report: Report,
): Promise<void> {
  const set = finalFacts(report, upload.report);
  if (set.reportHash === command.reportHash) return;
  const { data, ...step } = reportedEntry(worker, upload, report, set.reportHash);
  const entry = { ...step, commandId: command.id, data: { ...data, wrote: written(set) } };
  await amend(command, set, [saveReport(upload), insertAudit([entry], sql`moved`)]);
}

export async function receiveReport(worker: KnownWorker, id: string, upload: ReportUpload): Promise<Instruction[]> {
  const report = parseReport(upload.report);
  for (;;) {
    const command = await findAssigned(worker, id);
    if (!command) return [{ kind: "rollback", id }];
    if (command.state !== "running" && command.hold !== "connection") {
      const instructions = verdictInstructions(command);
      const wasNeverJudged = instructions[0]?.kind === "rollback" && command.verdict === null;
      if (report && wasNeverJudged) await keepLateReport(worker, command, upload, report);
      return instructions;
    }
    if (!report || report.ending === "running") {
      const reason =
        "The worker's report could not be read, so the changes were discarded. Check that the worker and the server have the same version.";
      await abort(command, { to: "failed", actor: worker.actor, cause: "fault", reason });
    } else if (report.ending === "cancelled") {
      const set = { cause: "cancelled", reason: "The worker ended it early, and its changes were discarded." } as const;
      await transition({
        id,
        from: command.state,
        to: "rolling_back",
        kind: "command.cancelled",
        actor: worker.actor,
        set,
      });
    } else {
      const instructions = await takeFinalReport(worker, command, upload, report);
      if (instructions) return instructions;
    }
  }
}

/** Reviewers see any running command's output. A job's reaches its agent only while the rules would commit what the job has done so far. */
export async function receiveProgress(worker: KnownWorker, id: string, upload: ReportUpload): Promise<ProgressAnswer> {
  const command = await findAssigned(worker, id);
  if (command?.state !== "running") return {};
  const report = parseReport(upload.report);
  if (!report) throw new Problem("invalid-request", "The report could not be read. Use the server's version of Caper.");
  const placed = { report, places: upload.places };
  const released = command.background && (await wouldCommit(command.sessionId, placed));
  await amend(command, { ...factsSoFar(report), sealed: null }, [saveReport(upload, released)]);
  return { opensPorts: released || (await isOpenedByReviewer(command, placed)) };
}
