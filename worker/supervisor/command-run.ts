import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isWithin } from "@/lib/domain/common/paths";
import { sha256 } from "@/lib/domain/common/sha256";
import type { Ending } from "@/lib/domain/report";
import type { ReportUpload } from "@/lib/domain/worker-protocol";
import { readContent } from "@/worker/files/entries";
import { below } from "@/worker/files/paths";
import { WORKER_HOST_ADDRESS } from "@/worker/gate/environment";
import { type Gate, openGate } from "@/worker/gate/sandbox-gate";
import { planCommit } from "@/worker/layers/plan";
import { buildReport } from "@/worker/report/build-report";
import type { BuiltReport, Observation } from "@/worker/report/observation";
import { Deadline } from "./deadline";
import { PROFILE_PATH } from "./devices";
import { EarlyFlush } from "./early-flush";
import type { Execution } from "./execution";
import { notesOn } from "./notes";
import { PROGRESS_METHOD, type Progress, type RunRequest, type ShellState } from "./protocol";
import type { Sandbox } from "./sandbox";
import { applyVariables, parseShellState, STATE_PATH } from "./shell-state";
import type { Snapshot, VolumeComparison } from "./snapshot";
import { listingPath, MACHINE_BOOT, writeStaged } from "./staged";

/** chown, dac_override, fowner, fsetid, kill, setgid, setuid and net_bind_service: what root needs for its own files. */
const ROOT_CAPABILITIES = [0, 1, 3, 4, 5, 6, 7, 10].reduce((mask, bit) => mask | (1 << bit), 0);
const TIMEOUT_EXIT_CODE = 124;
const PROGRESS_INTERVAL_MS = 100;
/** How soon a job sees edits made outside Caper. */
const REFRESH_INTERVAL_MS = 1000;
const MAX_GATE_READ_BYTES = 1024 * 1024;
/** Room above the watchdog's limit, so that it is the watchdog that notices, and says why. */
const PROCESS_MARGIN = 128;

function toUpload({ report, stdout, stderr }: BuiltReport): ReportUpload {
  return {
    report: JSON.stringify(report),
    stdoutBase64: stdout.toString("base64"),
    stderrBase64: stderr.toString("base64"),
  };
}

/** One command, from its mounts to its staged layer. */
export class CommandRun {
  private readonly startedAt = performance.now();
  private readonly cwd: string;
  private deadline: Deadline | undefined;
  private gate: Gate | undefined;
  private earlyEnding: Ending | undefined;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly request: RunRequest,
    private readonly folder: string,
    private readonly execution: Execution,
    private readonly snapshot: Snapshot,
  ) {
    const startable = request.cwd === request.calledFrom || snapshot.view().before(request.cwd)?.type === "directory";
    this.cwd = startable ? request.cwd : request.calledFrom;
  }

  async run(): Promise<ReportUpload> {
    const { execution, request } = this;
    const refresher = request.background ? setInterval(() => this.refresh(), REFRESH_INTERVAL_MS) : undefined;
    const earlyFlush = new EarlyFlush(() => this.sandbox.system.syncInBackground(this.folder));
    execution.trace.onNewPath = (path) => isWithin(path, this.sandbox.spec.workspace) && earlyFlush.noteNewEntry();
    try {
      const env = this.start(await this.openGate());
      if (this.earlyEnding) execution.end(this.earlyEnding);
      if (request.background) void this.reportProgress();
      await execution.finished;
      await this.gate?.close();
      const comparisons = this.snapshot.compare();
      execution.unmount();
      const shell = parseShellState(execution.shellDump, env);
      const sizes = comparisons.map(({ volume, comparison }) => (volume.kind === "real" ? comparison.size : 0));
      const [, upload] = await Promise.all([earlyFlush.finish(Math.max(0, ...sizes)), this.stage(comparisons, shell)]);
      return upload;
    } catch (error) {
      execution.abort();
      await this.gate?.close();
      throw error;
    } finally {
      clearInterval(refresher);
      this.deadline?.cancel();
    }
  }

  /** An order sent before the start would be read as part of the plan. */
  end(ending: Ending): void {
    if (this.deadline) this.execution.end(ending);
    else this.earlyEnding = ending;
  }

  refresh(): void {
    if (this.deadline && this.request.background) this.execution.refresh();
  }

  private async openGate(): Promise<Gate> {
    const { execution, snapshot, sandbox } = this;
    this.gate = await openGate({
      commandId: this.request.id,
      channel: sandbox.channel,
      workspace: sandbox.spec.workspace,
      processChain: (id) => execution.trace.chain(id),
      snapshot: () => this.reportSoFar(),
      opened: () => execution.trace.opened,
      moves: () => execution.trace.moves,
      readBefore: (path) => {
        const entry = snapshot.view().before(path);
        return entry?.type === "file" && entry.size <= MAX_GATE_READ_BYTES ? readContent(entry.storedAt) : undefined;
      },
      sync: () => execution.whilePaused(() => {}),
      pauseTimeout: () => this.deadline?.pause() ?? (() => {}),
    });
    return this.gate;
  }

  private start(gate: Gate): Record<string, string> {
    const { request, execution } = this;
    const { spec, owner } = this.sandbox;
    const env = { ...applyVariables(spec.env, request.env), ...gate.env, PWD: this.cwd, BASH_ENV: PROFILE_PATH };
    const input = request.stdinBase64 === undefined ? undefined : Buffer.from(request.stdinBase64, "base64");
    // Outside a user namespace the kernel counts all of a user's processes on the machine, so a cgroup does it there.
    const processCap = this.sandbox.system.privileged ? 0 : spec.limits.processes + PROCESS_MARGIN;
    const plan = [
      ["env", ...Object.entries(env).map(([name, value]) => `${name}=${value}`)],
      ["user", owner.uid, owner.gid, owner.uid === 0 ? ROOT_CAPABILITIES : 0, processCap],
      ["await", WORKER_HOST_ADDRESS],
      ["exec", +(input !== undefined), this.cwd, STATE_PATH, this.sandbox.bash, "bash", "-c", request.command],
    ];
    execution.start(plan, { folder: this.folder, input, onAttempt: gate.noteAttempt });
    this.deadline = new Deadline(request.timeoutMs, () => execution.end("timeout"));
    return env;
  }

  private observe(comparisons: VolumeComparison[], shell: ShellState | undefined, conflicts: string[]): Observation {
    const { request, execution, snapshot, gate } = this;
    const { spec } = this.sandbox;
    const { trace, ending } = execution;
    const view = snapshot.view();
    const ownGit = below(spec.workspace, ".git");
    return {
      command: request.command,
      task: request.task,
      workspace: spec.workspace,
      home: spec.user.home,
      git:
        request.git ?? (view.before(ownGit)?.type === "directory" ? { directory: ownGit, common: ownGit } : undefined),
      cwd: this.cwd,
      finalCwd: shell?.cwd ?? this.cwd,
      ending,
      exitCode: ending === "timeout" ? TIMEOUT_EXIT_CODE : execution.exitCode,
      durationMs: Math.round(performance.now() - this.startedAt),
      environment: Object.entries(shell?.env ?? {}).map(([name, value]) => ({ name, value })),
      changes: snapshot.changes(comparisons, (path) => trace.changerOf(path)),
      view,
      processes: trace.processes,
      opened: trace.opened,
      moves: trace.moves,
      connections: gate?.connections() ?? [],
      stdout: execution.stdout.read({ unfinished: ending === "running" }),
      stderr: execution.stderr.read({ unfinished: ending === "running" }),
      conflicts,
      notes: [...notesOn(execution, spec.limits, request.timeoutMs), ...(gate?.notes() ?? [])],
      gaps: [...trace.gaps],
      scratch: `${this.folder}/scratch`,
    };
  }

  private reportSoFar(): Promise<BuiltReport> {
    return this.execution.whilePaused(() => buildReport(this.observe(this.snapshot.compare(), undefined, [])));
  }

  private async reportProgress(): Promise<void> {
    const { execution, request } = this;
    for (let reportedBytes = -1; execution.isAlive; ) {
      const bytes = execution.stdout.bytes + execution.stderr.bytes;
      const began = performance.now();
      if (bytes !== reportedBytes) {
        try {
          const progress: Progress = { id: request.id, upload: toUpload(await this.reportSoFar()) };
          await this.sandbox.channel.call(PROGRESS_METHOD, progress);
          reportedBytes = bytes;
        } catch {
          // Its output stays withheld until a later report gets through.
        }
      }
      // Reporting may take a tenth of the job's time at most.
      const rest = Math.max(PROGRESS_INTERVAL_MS, (performance.now() - began) * 10);
      await sleep(rest);
    }
  }

  private async stage(comparisons: VolumeComparison[], ended: ShellState | undefined): Promise<ReportUpload> {
    const { request, execution } = this;
    const { startedNs } = execution;
    const { system } = this.sandbox;
    const carries = request.env !== undefined && !request.background;
    const shell = ended && { cwd: ended.cwd, env: carries ? ended.env : {} };
    const planned = comparisons.flatMap(({ volume: { kind, target }, comparison }) => {
      const existed = (path: string): boolean | undefined => execution.trace.existed(below(target, path));
      if (kind !== "real") return [];
      const { plan, conflicts } = planCommit({ system, startedNs, existed }, comparison, target);
      if (plan.needsListing) writeFileSync(listingPath(this.folder, plan), comparison.listing, { mode: 0o600 });
      return { plan, conflicts };
    });
    const conflicts = planned.flatMap(({ plan, conflicts: paths }) => paths.map((path) => below(plan.target, path)));
    const upload = toUpload(await buildReport(this.observe(comparisons, shell, conflicts)));
    writeStaged(this.folder, {
      reportHash: sha256(upload.report),
      startedNs: `${startedNs}`,
      plans: planned.map(({ plan }) => plan),
      sessionTargets: comparisons.flatMap(({ volume }) => (volume.kind === "session" ? [volume.target] : [])),
      conflicts,
      shell: carries && shell ? { ...shell, calledFrom: request.calledFrom } : undefined,
      overlayPrefix: system.overlayPrefix,
      machineBoot: MACHINE_BOOT,
    });
    return upload;
  }
}
