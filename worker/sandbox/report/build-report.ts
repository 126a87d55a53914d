import { sha256 } from "@/lib/domain/common/sha256";
import { counted } from "@/lib/domain/common/wording";
import { ProcessTree } from "@/lib/domain/processes/process-tree";
import { type Process, REPORT_VERSION, type Report } from "@/lib/domain/report";
import { toDisplay } from "@/lib/entries/raw-path";
import { Budget } from "./budget";
import { type Change, fileChangeOf, type ReportContext } from "./change";
import { Copies } from "./copies";
import { deedsOf } from "./deeds";
import { withDiffs } from "./diffs";
import { foldNoise, foldOverflow, withoutImpliedFolders } from "./folding";
import { foldsOf } from "./folds";
import { describeArchive } from "./formats/archive-changes";
import { gitEvents } from "./git/events";
import { Repositories } from "./git/repositories";
import { inspect } from "./inspect";
import { withInstalled } from "./installed";
import { findKeeper } from "./keepers";
import { carriedFiles, pairMoves } from "./moves";
import type { BuiltReport, Observation, ObservedStream } from "./observation";
import { withPrivateCopies } from "./private-copies";
import { withProvenance } from "./provenance";
import { maskReport } from "./secrets/mask-report";
import { SecretFlow } from "./secrets/secret-flow";
import { Surroundings } from "./surroundings";

const MAX_PROCESSES = 2000;

/** The changes with what their content shows, and the files that are now the only copy of what they took away. */
function examine(listed: Change[], copies: Copies, context: ReportContext): { changes: Change[]; heirs: Set<string> } {
  const inspected = listed.map((change) => ({ ...change, ...inspect(change, context) }));
  const kept = withPrivateCopies(inspected, context).map((change) => ({
    change,
    ...findKeeper(change, copies, context),
  }));
  return {
    changes: kept.map(({ change, facts }) => ({ ...change, ...facts, ...describeArchive(change, context) })),
    heirs: new Set(kept.flatMap(({ heirs = [] }) => heirs)),
  };
}

/** The first processes, and every later one that did something, with its ancestors. */
function listedProcesses(
  actors: (string | undefined)[],
  processes: Process[],
  { tree, budget }: ReportContext,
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

/** Turns what the supervisor saw into facts, with every secret masked. It draws no conclusions: the rules do. */
export async function buildReport(observation: Observation): Promise<BuiltReport> {
  const budget = new Budget();
  const repositories = new Repositories(observation);
  const surroundings = new Surroundings(observation);
  const allProcesses = withInstalled(observation, surroundings, repositories);
  const context = {
    observation,
    budget,
    repositories,
    tree: new ProcessTree({ ...observation, processes: allProcesses }),
  };

  const observed = observation.changes.concat(carriedFiles(context));
  const all = pairMoves(withProvenance(observed, surroundings, context), context);
  const changes = withoutImpliedFolders(all);
  const secrets = new SecretFlow(changes, context);
  secrets.followIntoFiles(changes);
  const noise = foldNoise(changes, secrets.leaks, context);
  const copies = new Copies(changes, context);
  const { changes: examined, heirs } = examine(noise.listed, copies, context);
  const { listed, groups } = foldOverflow({ listed: examined, groups: noise.groups }, secrets.leaks, context);
  secrets.findTokensIn(listed);
  const stdout = secrets.maskStream("stdout");
  const stderr = secrets.maskStream("stderr");

  const files = withDiffs(listed, secrets.known, context).map((change, index) => fileChangeOf(change, `f${index + 1}`));
  const folds = foldsOf(groups, context);
  const git = gitEvents(examined.concat(...noise.groups.map((group) => group.changes)), context);
  const samples = folds.flatMap((fold) => fold.samples);
  const actors = [...files, ...folds, ...samples, ...git, ...secrets.events, ...observation.connections].map(
    ({ process }) => process,
  );
  const processes = listedProcesses(actors, allProcesses, context);
  const { masked } = secrets;
  const maskNote = `Caper masked ${counted(masked, "secret")} in the output. The files themselves are unchanged.`;

  const report: Report = {
    version: REPORT_VERSION,
    command: observation.command,
    task: observation.task,
    taskByAgent: observation.taskByAgent,
    tool: observation.tool,
    confinedTo: observation.confinedTo,
    workspace: toDisplay(observation.workspace),
    home: toDisplay(observation.home),
    gitFolder: observation.git && toDisplay(observation.git.common),
    relocations: observation.relocations,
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
  const deeds =
    observation.ending === "running" ? [] : deedsOf({ listed: examined, all, heirs, copies, surroundings }, context);
  return { report: maskReport(report, secrets.known), stdout, stderr, deeds };
}
