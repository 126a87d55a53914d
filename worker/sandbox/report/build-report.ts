import { sha256 } from "@/lib/domain/common/sha256";
import { counted } from "@/lib/domain/common/wording";
import { ProcessTree } from "@/lib/domain/processes/process-tree";
import { type Process, REPORT_VERSION, type Report } from "@/lib/domain/report";
import { toDisplay } from "@/lib/entries/raw-path";
import { Budget } from "./budget";
import { Classifier } from "./classify";
import { addDiffs } from "./diffs";
import { type Draft, draftOf, fileChangeOf, type ReportContext } from "./draft";
import { foldNoise, foldOverflow, foldsOf, withoutImpliedFolders } from "./folding";
import { describeArchives } from "./formats/archive-changes";
import { gitEvents } from "./git/events";
import { Repositories } from "./git/repositories";
import { inspect } from "./inspect";
import { carriedFiles, pairMoves } from "./moves";
import type { BuiltReport, Observation, ObservedStream } from "./observation";
import { markPrivateCopies } from "./private-copies";
import { markRecoverability } from "./recoverability";
import { maskReport } from "./secrets/mask-report";
import { SecretFlow } from "./secrets/secret-flow";

const MAX_PROCESSES = 2000;

function classifiedDrafts(context: ReportContext): Draft[] {
  const { observation } = context;
  const observed = observation.changes.map((change) => draftOf(change, observation));
  const drafts = observed.concat(carriedFiles(observed, context));
  const classifier = new Classifier(context);
  for (const draft of drafts) classifier.classify(draft);
  return pairMoves(withoutImpliedFolders(drafts), context);
}

/** The first processes, and every later one that did something, with its ancestors. */
function listedProcesses(
  actors: (string | undefined)[],
  { observation: { processes }, tree, budget }: ReportContext,
): Process[] {
  if (processes.length <= MAX_PROCESSES) return processes;
  const needed = new Set([...new Set(actors)].flatMap((id) => tree.chain(id)));
  const listed = processes.filter((process, index) => index < MAX_PROCESSES / 2 || needed.has(process));
  budget.cut(`${processes.length - listed.length} processes that made none of the listed changes were left out.`);
  return listed;
}

function streamOf({ bytes }: ObservedStream, masked: Buffer): Report["stdout"] {
  return { bytes, keptBytes: masked.length, sha256: sha256(masked) };
}

/** Turns what the supervisor saw into evidence, with every secret masked. */
export async function buildReport(observation: Observation): Promise<BuiltReport> {
  const budget = new Budget();
  const context = {
    observation,
    budget,
    tree: new ProcessTree(observation),
    repositories: new Repositories(observation),
  };

  const drafts = classifiedDrafts(context);
  const secrets = new SecretFlow(drafts, context);
  secrets.followIntoFiles(drafts);
  const folded = foldNoise(drafts, context);
  for (const draft of folded.listed) inspect(draft, context);
  markPrivateCopies(folded.listed, context);
  markRecoverability(folded.listed, describeArchives(folded.listed, context), context);
  const { listed, groups } = foldOverflow(folded, context);
  secrets.findTokensIn(listed);
  const stdout = secrets.maskStream("stdout");
  const stderr = secrets.maskStream("stderr");
  addDiffs(listed, secrets.known, context);

  const files = listed.map((draft, index) => fileChangeOf(draft, `f${index + 1}`));
  const folds = foldsOf(groups);
  const git = gitEvents(drafts, context);
  const actors = [...files, ...folds, ...git, ...secrets.events, ...observation.connections].map(
    ({ process }) => process,
  );
  const processes = listedProcesses(actors, context);
  const { masked } = secrets;
  const maskNote = `Caper masked ${counted(masked, "secret")} in the output. The files themselves are unchanged.`;

  const report: Report = {
    version: REPORT_VERSION,
    command: observation.command,
    task: observation.task,
    workspace: toDisplay(observation.workspace),
    home: toDisplay(observation.home),
    cwd: toDisplay(observation.cwd),
    finalCwd: toDisplay(observation.finalCwd),
    ending: observation.ending,
    exitCode: observation.exitCode,
    durationMs: observation.durationMs,
    files,
    folds,
    processes,
    secrets: secrets.events,
    git,
    network: observation.connections,
    environment: observation.environment,
    functions: observation.functions,
    stdout: streamOf(observation.stdout, stdout),
    stderr: streamOf(observation.stderr, stderr),
    masked,
    conflicts: observation.conflicts.map(toDisplay),
    refusals: observation.refusals,
    notes: masked > 0 ? [...observation.notes, maskNote] : observation.notes,
    cuts: [...budget.cuts],
    gaps: [...observation.gaps, ...budget.gaps],
  };
  return { report: maskReport(report, secrets.known), stdout, stderr };
}
