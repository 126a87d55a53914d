import { isWithin } from "@/lib/domain/common/paths";
import { shortHash } from "@/lib/domain/common/sha256";
import type { ToolLocations } from "@/lib/domain/files/tool-folders";
import { below } from "@/lib/entries/paths";
import type { RunRequest, ShellState } from "@/worker/channel/messages";
import type { Performance } from "@/worker/sandbox/errands/performance";
import type { Gate } from "@/worker/sandbox/gate/sandbox-gate";
import type { Observation } from "@/worker/sandbox/report/observation";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import type { Effects } from "@/worker/sandbox/settle/effects";
import type { Cell } from "@/worker/sandbox/view/cells";
import { carriedFacts } from "./carried-facts";
import { notesOn } from "./notes";
import type { ShownVariables } from "./shown-variables";

const TIMEOUT_EXIT_CODE = 124;

/** A command as it stands, while it runs or after it. */
export interface RunState {
  sandbox: Sandbox;
  request: RunRequest;
  folder: string;
  cell: Cell;
  cwd: string;
  env: Record<string, string>;
  locations: ToolLocations;
  variables: ShownVariables;
  startedAt: number;
  gate?: Gate;
  errand?: Performance;
  errandNotes: string[];
}

/** Gathers the facts from which the report is built. */
export function observe(run: RunState, effects: Effects, shell?: ShellState, reachNotes: string[] = []): Observation {
  const { request, gate } = run;
  const { execution, snapshot } = run.cell;
  const { spec, authorship } = run.sandbox;
  const { trace, ending } = execution;
  const view = snapshot.view();
  const ownGit = below(spec.workspace, ".git");
  // A disposable sandbox stands for the machine.
  const inSession = new Set(spec.disposable ? [] : effects.inSession);
  return {
    command: request.command,
    tool: run.errand?.tool,
    confinedTo: request.confinedTo,
    task: request.task,
    taskByAgent: request.taskByAgent,
    workspace: spec.workspace,
    home: run.locations.home,
    git: request.git ?? (view.before(ownGit)?.type === "directory" ? { directory: ownGit, common: ownGit } : undefined),
    cwd: run.cwd,
    finalCwd: shell?.cwd ?? run.cwd,
    ending,
    exitCode: ending === "timeout" ? TIMEOUT_EXIT_CODE : execution.exitCode,
    durationMs: Math.round(performance.now() - run.startedAt),
    ...carriedFacts(shell?.env ?? {}, run.env, view),
    secretVariables: run.variables.all,
    shownVariables: run.variables.shown(),
    changes: effects.changes,
    view,
    relocations: run.locations.relocations,
    authorship,
    action: {
      request: shortHash(request.taskByAgent ? "" : (request.task ?? "")),
      // Two edits of one file have the same description, and are not the same command.
      command: shortHash(run.errand ? request.id : request.command),
      fromNs: `${execution.startedNs}`,
    },
    staysInSandbox: (path) => inSession.has(path) || effects.discarded.some((folder) => isWithin(path, folder)),
    processes: trace.processes,
    opened: trace.opened,
    moves: trace.moves,
    connections: gate?.connections() ?? [],
    stdout: execution.stdout.read({ unfinished: ending === "running" }),
    stderr: execution.stderr.read({ unfinished: ending === "running" }),
    conflicts: effects.conflicts,
    refusals: effects.refusals.length > 0 ? effects.refusals : undefined,
    notes: [
      ...(request.notes ?? []),
      ...run.errandNotes,
      ...notesOn(execution, spec.limits, request.timeoutMs),
      ...reachNotes,
      ...(gate?.notes() ?? []),
    ],
    gaps: [...trace.gaps],
    scratch: `${run.folder}/scratch`,
  };
}
