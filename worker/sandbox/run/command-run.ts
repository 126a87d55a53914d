import { existsSync, realpathSync, rmSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { errorCode } from "@/lib/domain/common/errors";
import { isWithin } from "@/lib/domain/common/paths";
import { sha256 } from "@/lib/domain/common/sha256";
import { isToolFile, relocationsIn, type ToolLocations } from "@/lib/domain/files/tool-folders";
import type { Ending } from "@/lib/domain/report";
import type { ReportUpload } from "@/lib/domain/worker-protocol";
import { listNames } from "@/lib/entries/entries";
import { toBytes } from "@/lib/entries/raw-path";
import type { ReadFiles, RunRequest, SandboxSpec } from "@/worker/channel/messages";
import { performanceOf } from "@/worker/sandbox/errands/perform";
import type { Performance } from "@/worker/sandbox/errands/performance";
import { linesWritten } from "@/worker/sandbox/gate/agent-lines";
import { type Gate, type GateHost, openGate } from "@/worker/sandbox/gate/sandbox-gate";
import { MACHINE_BOOT } from "@/worker/sandbox/layers/machine-boot";
import { buildReport } from "@/worker/sandbox/report/build-report";
import type { BuiltReport, Observation } from "@/worker/sandbox/report/observation";
import type { Sandbox } from "@/worker/sandbox/sandbox";
import { type Effects, findEffects, listEffects } from "@/worker/sandbox/settle/effects";
import { keepEarlier } from "@/worker/sandbox/settle/handover";
import { writeStaged } from "@/worker/sandbox/settle/staged";
import type { Cell } from "@/worker/sandbox/view/cells";
import type { VolumeComparison } from "@/worker/sandbox/view/snapshot";
import { isReal } from "@/worker/sandbox/view/volumes";
import { Databases } from "./databases";
import { Deadline } from "./deadline";
import { EarlyFlush } from "./early-flush";
import { markMoment } from "./file-clock";
import { JoinedLinks } from "./joined-links";
import { launchPlan, launchVariables } from "./launch";
import { notesOnReach } from "./notes";
import { observe, type RunState } from "./observe";
import { reportProgress, toUpload } from "./progress";
import { readFilesOf } from "./read-files";
import { applyVariables, parseShellState, STATE_PATH } from "./shell-state";
import { ShownVariables } from "./shown-variables";

/** How soon a job sees edits made outside Caper. */
const REFRESH_INTERVAL_MS = 1000;

const TOO_DEEP =
  "it made or changed a path that is too long to review. The limit is about 3,800 bytes, so use fewer levels of folders";

/** Paths in the report have their links resolved, so the home folder that they are compared with must too. */
function homeIn({ HOME }: Record<string, string>, { root, user }: SandboxSpec): string {
  const isOther = root.kind === "host" && HOME !== user.home && HOME?.startsWith("/") && existsSync(HOME);
  return isOther && HOME ? realpathSync(HOME) : user.home;
}

/** One command, from its mounts to its staged layer. */
export class CommandRun {
  private readonly startedAt = performance.now();
  private readonly cwd: string;
  /** Before the session's own variables are applied. */
  private readonly givenEnv: Record<string, string>;
  private readonly locations: ToolLocations;
  private readonly databases: Databases;
  private readonly links: JoinedLinks;
  private readonly variables: ShownVariables;
  private readonly errand: Performance | undefined;
  private errandNotes: string[] = [];
  private env: Record<string, string>;
  private changes: Effects["changes"] = [];
  private deadline: Deadline | undefined;
  private gate: Gate | undefined;
  private earlyEnding: Ending | undefined;
  private stopReporting = (): void => {};

  constructor(
    private readonly sandbox: Sandbox,
    private readonly request: RunRequest,
    private readonly folder: string,
    private readonly cell: Cell,
  ) {
    const { snapshot, layout, execution } = cell;
    const startable = request.cwd === request.calledFrom || snapshot.view().before(request.cwd)?.type === "directory";
    this.cwd = startable ? request.cwd : request.calledFrom;
    this.givenEnv = request.callerEnv ?? sandbox.spec.env;
    this.env = applyVariables(this.givenEnv, request.env);
    const home = homeIn(this.givenEnv, sandbox.spec);
    // From the caller alone, or one command could declare any folder a cache for the next.
    this.locations = { home, relocations: relocationsIn(this.givenEnv, home) };
    this.databases = new Databases(sandbox.system, snapshot, layout.volumes);
    this.links = new JoinedLinks(sandbox.system, snapshot, layout.volumes);
    this.variables = new ShownVariables(this.env, execution.trace, snapshot.view());
    this.errand =
      request.errand &&
      performanceOf(request.errand, { sandbox, cell, links: this.links, folder, openGate: () => this.openGate() });
  }

  async run(): Promise<ReportUpload> {
    const { request, sandbox } = this;
    const { execution, snapshot } = this.cell;
    const refresher = request.background ? setInterval(() => this.refresh(), REFRESH_INTERVAL_MS) : undefined;
    const earlyFlush = new EarlyFlush(() => sandbox.system.syncInBackground(this.folder));
    execution.trace.onTouch = (path, existed) => {
      if (!existed && isWithin(path, sandbox.spec.workspace)) earlyFlush.noteNewEntry();
      this.variables.noteWritten(path);
    };
    try {
      await (this.errand ? this.perform(this.errand) : this.execute());
      await this.gate?.close();
      this.databases.close();
      const onlyRead = this.unwrittenCopies();
      for (const path of onlyRead) rmSync(toBytes(path), { force: true });
      const comparisons = snapshot.compare(onlyRead);
      const leftInMemory = this.leftInMemory();
      execution.unmount();
      const sizes = comparisons.map(({ volume, comparison }) => (isReal(volume) ? comparison.size : 0));
      const [, upload] = await Promise.all([
        earlyFlush.finish(Math.max(0, ...sizes)),
        this.stage(comparisons, leftInMemory),
      ]);
      return upload;
    } catch (error) {
      execution.abort();
      await this.gate?.close();
      throw errorCode(error) === "ENAMETOOLONG" ? new Error(TOO_DEEP) : error;
    } finally {
      this.stopReporting();
      clearInterval(refresher);
      this.databases.close();
      this.deadline?.cancel();
    }
  }

  readFiles(): ReadFiles {
    const changed = new Set(this.changes.map(({ path }) => path));
    return readFilesOf(this.cell, (path) => changed.has(path) || isToolFile(path, this.locations));
  }

  /** An order sent before the start would be read as part of the plan. */
  end(ending: Ending): void {
    if (this.deadline) this.cell.execution.end(ending);
    else this.earlyEnding = ending;
  }

  refresh(): void {
    if (this.deadline && this.request.background) this.cell.execution.refresh();
  }

  private async execute(): Promise<void> {
    const { request, sandbox } = this;
    const { execution } = this.cell;
    const gate = await this.openGate();
    this.start(gate);
    if (this.earlyEnding) execution.end(this.earlyEnding);
    const build = request.background ? () => this.reportSoFar() : () => this.outputSoFar();
    this.stopReporting = reportProgress(sandbox.channel, request, execution, gate, build);
    await execution.finished;
  }

  private async perform({ act }: Performance): Promise<void> {
    this.cell.execution.startNothing(await markMoment(`${this.folder}/scratch`));
    this.errandNotes = (await act?.()) ?? [];
  }

  private async openGate(): Promise<Gate> {
    const { sandbox, cell } = this;
    const { execution, snapshot } = cell;
    const upstreamTrust =
      sandbox.trust?.upstreamFor(this.givenEnv, execution.root) ?? (() => createSecureContext({ ca: [] }));
    const host: GateHost = {
      command: this.request.command,
      cwd: this.cwd,
      givenEnv: this.givenEnv,
      view: snapshot.view(),
      upstreamTrust,
      commandId: this.request.id,
      channel: sandbox.channel,
      workspace: sandbox.spec.workspace,
      processChain: (id) => execution.trace.chain(id),
      snapshot: () => this.reportSoFar(),
      variables: this.variables,
      opened: () => execution.trace.opened,
      moves: () => execution.trace.moves,
      sync: () => execution.whilePaused(() => {}),
      pauseTimeout: () => this.deadline?.pause() ?? (() => {}),
    };
    this.gate = await openGate(host, { isJob: this.request.background });
    return this.gate;
  }

  private start(gate: Gate): void {
    const { sandbox, request, cell, cwd } = this;
    const { execution } = cell;
    const launch = {
      sandbox,
      request,
      cell,
      gate,
      cwd,
      home: this.locations.home,
      callerProfile: this.givenEnv.BASH_ENV,
    };
    this.env = launchVariables(launch, this.env);
    const input = request.stdinBase64 === undefined ? undefined : Buffer.from(request.stdinBase64, "base64");
    execution.start(launchPlan(launch, this.env), {
      folder: this.folder,
      input,
      network: gate.events,
      onDatabase: (path) => this.databases.noteOpening(path, execution.root),
      onLinkedFile: (path) => this.links.noteOpening(path, execution.root),
      onOutput: (chunk) => this.variables.seeOutput(chunk),
    });
    this.deadline = new Deadline(request.timeoutMs, () => execution.end("timeout"));
  }

  private unwrittenCopies(): Set<string> {
    return new Set([...this.databases.unwritten(), ...this.links.unwritten()]);
  }

  /** `/dev/shm` is each command's own. */
  private leftInMemory(): string[] {
    const paths = listNames(`${this.cell.execution.root}/dev/shm`).map((name) => `/dev/shm/${name}`);
    return paths.filter((path) => path !== STATE_PATH);
  }

  private state(): RunState {
    const { sandbox, request, folder, cell, cwd, env, locations, variables, startedAt, gate, errand, errandNotes } =
      this;
    return { sandbox, request, folder, cell, cwd, env, locations, variables, startedAt, gate, errand, errandNotes };
  }

  private reportSoFar(): Promise<BuiltReport> {
    const { execution, snapshot } = this.cell;
    const soFar = (): Observation => ({
      ...observe(this.state(), listEffects(this.cell, snapshot.compare(this.unwrittenCopies()))),
      // An errand has no process that could still run.
      ...(this.errand && { ending: "running" }),
    });
    return execution.whilePaused(() => buildReport(soFar()));
  }

  /** Listing a build's changes again and again would slow it, so this leaves them out. */
  private async outputSoFar(): Promise<BuiltReport> {
    const { execution } = this.cell;
    const streams = { stdout: execution.stdout.readEnd(), stderr: execution.stderr.readEnd() };
    // Every secret file that was read before this output must be known.
    await execution.whilePaused(() => {});
    const built = await buildReport({
      ...observe(this.state(), listEffects(this.cell, [])),
      ...streams,
      ending: "running",
    });
    built.report.filesPending = true;
    return built;
  }

  /** A host that an agent wrote beside a credential is not that credential's own, now or in any later session. */
  private async noteAgentLines(): Promise<void> {
    const { opened, moves } = this.cell.execution.trace;
    const sources = (): string[] => [...opened.keys(), ...moves.map(({ from }) => from)];
    const lines = linesWritten(this.changes, sources, this.cell.snapshot.view());
    if (lines.length > 0) await this.sandbox.channel.call("noteAgentLines", lines);
  }

  private async stage(comparisons: VolumeComparison[], leftInMemory: string[]): Promise<ReportUpload> {
    const { request, sandbox, cell, databases, locations, folder } = this;
    const { execution } = cell;
    const ended = parseShellState(execution.shellDump, this.env, this.givenEnv);
    const carries = request.env !== undefined && !request.background;
    const shell = ended && { cwd: ended.cwd, env: carries ? ended.env : {} };
    const effects = findEffects({ sandbox, cell, databases, locations, folder }, comparisons);
    this.changes = effects.changes;
    if (effects.refusals.length === 0) effects.conflicts.push(...(this.errand?.check?.(effects) ?? []));
    const handover = effects.conflicts.length + effects.refusals.length === 0 ? this.errand?.handover : undefined;
    if (handover) keepEarlier(sandbox, folder, effects.plans);
    if (!request.byPerson) await this.noteAgentLines();
    const notes = sandbox.spec.disposable ? [] : notesOnReach(effects, leftInMemory);
    const built = await buildReport(observe(this.state(), effects, shell, notes));
    const upload = toUpload(built);
    const { plans, conflicts, refusals } = effects;
    writeStaged(this.folder, {
      ...{ plans, conflicts, refusals, handover },
      deeds: request.byPerson ? [] : built.deeds,
      reportHash: sha256(upload.report),
      startedNs: `${execution.startedNs}`,
      sessionTargets: comparisons.flatMap(({ volume }) => (volume.kind === "session" ? [volume.target] : [])),
      locations,
      shell: carries && shell ? { ...shell, calledFrom: request.calledFrom } : undefined,
      overlayPrefix: sandbox.system.overlayPrefix,
      machineBoot: MACHINE_BOOT,
    });
    return upload;
  }
}
