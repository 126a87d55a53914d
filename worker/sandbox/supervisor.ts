import { mkdirSync } from "node:fs";
import type { Ending } from "@/lib/domain/report";
import type { ReportUpload } from "@/lib/domain/worker-protocol";
import { listNames } from "@/lib/entries/entries";
import type { SupervisorEnd } from "@/worker/channel/calls";
import type {
  Arrival,
  Fault,
  ReadFiles,
  RunRequest,
  SandboxSpec,
  Settlement,
  StoreSpec,
} from "@/worker/channel/messages";
import { SessionGate } from "./gate/session-gate";
import { System } from "./layers/system";
import { CommandRun } from "./run/command-run";
import { openSandbox, type Sandbox } from "./sandbox";
import { setSessionAside } from "./settle/set-aside";
import { Settler } from "./settle/settle";
import { trimForUndo } from "./settle/undo-store";
import { Cells } from "./view/cells";

const LAYER_GONE: Settlement = {
  outcome: { kind: "failed", message: "The worker no longer has this command's layer." },
};

/** Runs and settles the commands of one session in one workspace. */
export class Supervisor {
  private readonly system: System;
  private readonly state: string;
  private readonly running = new Map<string, { run: Promise<CommandRun | undefined>; done: Promise<unknown> }>();
  /** Commands that have ended and have no verdict yet. What they read is listed only if they have to wait. */
  private readonly unjudged = new Map<string, CommandRun>();
  private opened: Sandbox | undefined;
  private cells: Cells | undefined;
  private settling: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly channel: SupervisorEnd,
    { state, program }: StoreSpec,
  ) {
    this.state = state;
    this.system = new System(program, `${state}/memory`);
    // An earlier supervisor of this session may still be on its way out.
    this.system.lock(state);
  }

  async open(spec: SandboxSpec): Promise<void> {
    const { settings } = await SessionGate.of(this.channel);
    mkdirSync(`${this.state}/commands`, { recursive: true });
    for (const { source } of spec.disposable ? spec.real : []) mkdirSync(source);
    this.opened = openSandbox(this.system, this.channel, this.state, spec, settings.trust);
    this.cells = new Cells(this.opened);
  }

  run(request: RunRequest): Promise<ReportUpload> {
    const starting = this.start(request);
    const upload = starting.then(async (run) => {
      const finished = await run.run();
      this.unjudged.set(request.id, run);
      return finished;
    });
    this.running.set(request.id, { run: starting.catch(() => undefined), done: upload.catch(() => {}) });
    return upload.finally(() => {
      this.running.delete(request.id);
      if (this.running.size === 0) this.cells?.removeRetiredLayouts();
    });
  }

  async stop({ id, ending }: { id: string; ending: Ending }): Promise<void> {
    (await this.running.get(id)?.run)?.end(ending);
  }

  async flush({ id }: { id: string }): Promise<ReadFiles | null> {
    const reads = this.unjudged.get(id)?.readFiles() ?? null;
    await this.inTurn(id, (settler) => settler.flush());
    return reads;
  }

  async commit({ id, reportHash, fault }: { id: string; reportHash: string; fault?: Fault }): Promise<Settlement> {
    return (await this.inTurn(id, (settler) => settler.commit(reportHash, fault))) ?? LAYER_GONE;
  }

  async adopt({ id, reportHash }: { id: string; reportHash: string }): Promise<Arrival> {
    const arrival = await this.inTurn(id, (settler) => settler.adopt(reportHash));
    return arrival ?? { kind: "lost", message: "the worker no longer has its record" };
  }

  async undo({ id, fault }: { id: string; fault?: Fault }): Promise<Settlement> {
    return (await this.inTurn(id, (settler) => settler.undo(fault))) ?? LAYER_GONE;
  }

  async recover({ id }: { id: string }): Promise<Settlement | null> {
    return (await this.inTurn(id, (settler) => settler.recover())) ?? null;
  }

  async trim({ id }: { id: string }): Promise<number> {
    await this.settling;
    return trimForUndo(this.system, this.folderOf(id));
  }

  setAside({ targets, kept }: { targets: string[]; kept: string[] }): void {
    setSessionAside(this.state, targets, kept);
  }

  async drop({ ids }: { ids: string[] }): Promise<void> {
    await this.settling;
    await Promise.all(ids.map((id) => this.stop({ id, ending: "cancelled" })));
    await Promise.all(ids.map((id) => this.running.get(id)?.done));
    for (const id of ids) this.unjudged.delete(id);
    if (ids.length > 0) this.system.removeTrees(...ids.map((id) => this.folderOf(id)));
    this.cells?.prepareSpare();
  }

  async wipe({ commands }: { commands: boolean }): Promise<void> {
    const { cells } = this;
    this.cells = undefined;
    await cells?.close();
    if (commands) await this.drop({ ids: listNames(`${this.state}/commands`) });
    this.system.removeTrees(
      `${this.state}/session`,
      `${this.state}/spare`,
      `${this.state}/authorship.jsonl`,
      ...(commands ? [`${this.state}/commands`] : []),
    );
    this.opened = undefined;
  }

  /** Resolves once no commit is under way. */
  async quiet(): Promise<void> {
    await this.settling;
  }

  private get sandbox(): Sandbox {
    if (!this.opened) throw new Error("the sandbox is not open");
    return this.opened;
  }

  private async start(request: RunRequest): Promise<CommandRun> {
    // A command must not start on a commit that is half applied.
    await this.settling;
    const folder = this.folderOf(request.id);
    if (!this.cells) throw new Error("the sandbox is not open");
    return new CommandRun(this.sandbox, request, folder, await this.cells.take(folder, request.errand !== undefined));
  }

  private folderOf(id: string): string {
    return `${this.state}/commands/${id}`;
  }

  private inTurn<Result>(id: string, use: (settler: Settler) => Promise<Result>): Promise<Result | undefined> {
    this.unjudged.delete(id);
    const result = this.settling.then(async () => {
      const settler = Settler.load(this.sandbox, this.cells?.layout.volumes ?? [], this.folderOf(id));
      const settled = settler && (await use(settler));
      if (settler?.changesOutside) this.cells?.discardSpare();
      this.cells?.prepareSpare();
      for (const { run } of this.running.values()) void run.then((started) => started?.refresh());
      return settled;
    });
    this.settling = result.catch(() => {});
    return result;
  }
}
