import { existsSync, realpathSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@/lib/domain/common/errors";
import { isWithin } from "@/lib/domain/common/paths";
import type { Places } from "@/lib/domain/policies/places";
import type { Errand } from "@/lib/domain/tool-call";
import type { Outcome, ReportUpload, RunInstruction } from "@/lib/domain/worker-protocol";
import type { CarriedState, Fault, Settlement } from "@/worker/channel/messages";
import { settingsFor, type WorkerConfig } from "@/worker/host/config";
import { warn } from "@/worker/host/log";
import { placesAtStart, placesOfReport } from "@/worker/host/places";
import type { RuntimeName } from "@/worker/host/runtimes/runtime";
import { identityOf, Refusal, resolveFolder, resolveWorkspace, type Workspace } from "@/worker/host/workspace";
import type { CallerEnvironments } from "./caller-environment";
import { findChangedReads } from "./changed-reads";
import { commandUser } from "./command-user";
import type { DiskRoom } from "./disk-room";
import { callerEnvironment } from "./environment";
import { placeErrand, realPlace, workspaceOfErrand } from "./errands";
import { Handovers } from "./handovers";
import type { Link } from "./link";
import type { Pool } from "./pool";
import type { Store } from "./store";
import { describeSetAside } from "./upgrade";

const RETRY_DELAYS_MS = [0, 200, 1000, 5000];
const COMMIT_WAIT_MS = 120_000;
const WITHOUT_ENVIRONMENT =
  "The command ran without your environment variables, which go only to a worker of your own on this machine.";

export interface SessionsOptions {
  home: string;
  config: WorkerConfig;
  runtime: RuntimeName;
  store: Store;
  pool: Pool;
  environments: CallerEnvironments;
  room: DiskRoom;
  stopping: AbortSignal;
}

interface Run {
  link?: Link;
  places?: Places;
  ending?: "stopped" | "cancelled";
}

/** Runs, commits, undoes and drops commands, each in its session's sandbox. It knows nothing of the app. */
export class Sessions {
  private readonly runs = new Map<string, Run>();
  private readonly settling = new Map<Promise<unknown>, string[]>();
  private readonly handovers: Handovers;

  constructor(private readonly options: SessionsOptions) {
    this.handovers = new Handovers(options.stopping);
  }

  /** Throws a Refusal if the folder cannot be served. */
  async run(instruction: RunInstruction): Promise<ReportUpload> {
    const { id, sessionId, command, task, timeoutMs, stdinBase64, background } = instruction;
    const { store, pool, config, runtime, environments, room } = this.options;
    const run: Run = {};
    this.runs.set(id, run);
    try {
      room.releaseReserveIfFull();
      const given = environments.open(instruction);
      const carried = instruction.carryState ? (store.carried(sessionId) ?? null) : undefined;
      const calledFrom = resolveFolder(instruction.cwd);
      // A caller that has moved since the last command means the folder that it names.
      const cwd = carried?.calledFrom === calledFrom && !instruction.pinCwd ? carried.cwd : calledFrom;
      const workspace = this.workspaceFor(calledFrom, cwd, instruction.errand);
      const { image } = settingsFor(config, workspace.path);
      if (image && runtime === "local") {
        throw new Refusal(
          `worker.json names the image ${image} for ${workspace.path}, which needs Docker. Start Docker, or remove the setting.`,
        );
      }
      const key = await store.addSandbox({ sessionId, runtime, workspace, image });
      await pool.renewIfStale(key);
      store.addPending(id, key);
      await this.handovers.catchUp(sessionId, instruction.turn);
      await this.awaitCommits(workspace);
      const errand = instruction.errand && placeErrand(instruction.errand, key, store);
      const { policyPaths } = instruction;
      run.places = policyPaths && placesAtStart(isWithin(cwd, workspace.path) ? cwd : calledFrom, policyPaths);
      const upload = await pool.use(key, (link) => {
        if (run.ending) throw new Error("it was stopped before it started");
        run.link = link;
        const env = carried === undefined ? undefined : (carried?.env ?? {});
        const { launched } = link;
        const setAside = store.takeUntold(key);
        return link.call("run", {
          callerEnv:
            given &&
            callerEnvironment(given, config, workspace.path, launched, commandUser(workspace.path, launched.root)),
          notes: [
            ...(instruction.sealedEnvironment && !given ? [WITHOUT_ENVIRONMENT] : []),
            ...(setAside ? [describeSetAside(setAside)] : []),
          ],
          id,
          command,
          errand,
          byPerson: errand?.effect.kind === "rewind",
          confinedTo: instruction.confinedTo?.map((entry) => entry.replace(/\/.*/s, (folder) => realPlace(folder))),
          task,
          taskByAgent: instruction.taskByAgent,
          cwd,
          calledFrom,
          git: workspace.git,
          env,
          timeoutMs,
          stdinBase64,
          background,
        });
      });
      return { ...upload, places: run.places && placesOfReport(run.places, upload.report) };
    } finally {
      this.runs.delete(id);
    }
  }

  /** Of a command that is running. */
  placesOf(id: string): Places | undefined {
    return this.runs.get(id)?.places;
  }

  /** Ends a running command, whose `run` then returns. */
  async end(id: string, ending: "stopped" | "cancelled"): Promise<void> {
    const run = this.runs.get(id);
    if (run) run.ending ??= ending;
    await run?.link?.call("stop", { id, ending }).catch(() => {});
  }

  async flush(id: string): Promise<void> {
    const { store, pool } = this.options;
    const key = store.pendingKey(id);
    if (!key) return;
    const [reads] = await Promise.all([pool.use(key, (link) => link.call("flush", { id })), store.flushPending()]);
    if (reads) store.saveReads(id, reads);
  }

  async commit(id: string, reportHash: string, fault?: Fault): Promise<Outcome> {
    const { store } = this.options;
    if (store.committed(id)) return { kind: "committed" };
    const key = store.pendingKey(id);
    if (!key) return { kind: "failed", message: "The worker no longer has this command's layer." };
    const changedReads = await findChangedReads(store.reads(id));
    const { outcome, shell, hasSetAside } = await this.settle(id, key, (link, first) =>
      link.call("commit", { id, reportHash, fault: first ? fault : undefined }),
    );
    if (outcome.kind === "failed" && outcome.canRetry) store.unmarkSettling(id);
    if (outcome.kind !== "committed") return outcome;
    let setAside: string | undefined;
    try {
      this.options.room.releaseReserveIfFull();
      const sessionId = store.sandbox(key)?.sessionId;
      if (shell && sessionId) this.carry(sessionId, shell);
      store.addCommitted(id, key);
      setAside = hasSetAside ? store.collectSetAside(key) && store.takeUntold(key) : undefined;
    } catch (error) {
      warn(`${id} is committed, but cannot be undone: ${messageOf(error)}`);
    }
    return {
      ...outcome,
      ...(changedReads.length > 0 && { changedReads }),
      ...(setAside && { note: describeSetAside(setAside) }),
    };
  }

  /** Resolves once the agent's tool has made the change that it was cleared to make, or will not. */
  adopt(id: string, reportHash: string): Promise<Outcome> {
    const { store, pool } = this.options;
    const key = store.pendingKey(id);
    if (!key || store.committed(id)) return this.commit(id, reportHash);
    return this.handovers.watch({
      sessionId: store.sandbox(key)?.sessionId,
      adopt: () => pool.use(key, (link) => link.call("adopt", { id, reportHash })),
      flush: () => this.flush(id),
      commit: () => this.commit(id, reportHash),
    });
  }

  async undo(id: string, fault?: Fault): Promise<Outcome> {
    const { store, config } = this.options;
    const key = store.committed(id)?.key ?? store.pendingKey(id);
    if (!key) {
      const { days, budgetMiB } = config.undo;
      return {
        kind: "failed",
        message: `It is past what the worker keeps for undo: ${days} days, and ${budgetMiB} MiB in all, and nothing large on a disk that is nearly full.`,
      };
    }
    if (store.committed(id)?.bytes === 0) return { kind: "undone" };
    if (!store.pendingKey(id)) store.addPending(id, key);
    const { outcome } = await this.settle(id, key, (link, first) =>
      link.call("undo", { id, fault: first ? fault : undefined }),
    );
    if (outcome.kind === "undone") store.removeCommitted(id);
    return outcome;
  }

  /** Once a command's outcome is safely with the app: deletes all of its layer that undo does not need. */
  async release(id: string): Promise<void> {
    const { store, pool, room } = this.options;
    const key = store.pendingKey(id);
    if (key) {
      await pool.withStore(key, async (link) => {
        const bytes = store.committed(id) && (await link.call("trim", { id }));
        if (bytes !== undefined && room.hasRoomToKeep(bytes)) return store.resizeCommitted(id, bytes);
        store.removeCommitted(id);
        await link.call("drop", { ids: [id] });
      });
    }
    store.removePending(id);
  }

  /** Finishes the commits and undos that a crash cut short. Commands in those workspaces wait for it. */
  async recover(): Promise<void> {
    const { store } = this.options;
    const neverBegan: Settlement = { outcome: { kind: "rolled_back" } };
    const recoveries = store.settlingIds().map((id) => {
      const key = store.pendingKey(id);
      return key && this.settle(id, key, async (link) => (await link.call("recover", { id })) ?? neverBegan);
    });
    await Promise.allSettled(recoveries);
  }

  /** After `cd` into another repository, that one is the workspace. */
  private workspaceFor(calledFrom: string, cwd: string, errand: Errand | undefined): Workspace {
    const { config } = this.options;
    const home = realpathSync.native(this.options.home);
    if (errand) return workspaceOfErrand(errand, calledFrom, (folder) => resolveWorkspace(folder, config, home));
    const own = resolveWorkspace(calledFrom, config, home);
    if (isWithin(cwd, own.path)) return own;
    try {
      const other = resolveWorkspace(resolveFolder(cwd), config, home);
      return existsSync(`${other.path}/.git`) ? other : own;
    } catch (error) {
      if (error instanceof Refusal) return own;
      throw error;
    }
  }

  private carry(sessionId: string, { cwd, env, calledFrom }: CarriedState): void {
    const { store } = this.options;
    store.carry(sessionId, { cwd, calledFrom, env: { ...store.carried(sessionId)?.env, ...env } });
  }

  private async awaitCommits({ folders }: Workspace): Promise<void> {
    const overlaps = (others: string[]): boolean =>
      others.some((other) => folders.some((folder) => isWithin(folder, other) || isWithin(other, folder)));
    const commits = [...this.settling].flatMap(([commit, others]) => (overlaps(others) ? [commit] : []));
    if (commits.length === 0) return;
    const finished = await Promise.race([Promise.allSettled(commits), sleep(COMMIT_WAIT_MS, false, { ref: false })]);
    if (!finished) throw new Error("an earlier commit to this workspace has not finished; see the worker's log");
  }

  private settle(
    id: string,
    key: string,
    attempt: (link: Link, first: boolean) => Promise<Settlement>,
  ): Promise<Settlement> {
    const workspace = this.options.store.sandbox(key)?.workspace;
    if (!workspace)
      return Promise.resolve({ outcome: { kind: "failed", message: "The worker no longer has this session." } });
    this.options.store.markSettling(id);
    const settled = this.persist(key, workspace, attempt).finally(() => this.settling.delete(settled));
    this.settling.set(settled, workspace.folders);
    return settled;
  }

  /** An error leaves it unknown how far the commit got. Only another attempt can tell, so there is always another. */
  private async persist(
    key: string,
    workspace: Workspace,
    attempt: (link: Link, first: boolean) => Promise<Settlement>,
  ): Promise<Settlement> {
    const { pool, stopping } = this.options;
    for (let tries = 0; ; tries++) {
      const gone = workspace.folders.filter((folder) => !identityOf(folder));
      if (identityOf(workspace.path) !== workspace.identity) gone.push(workspace.path);
      if (gone.length > 0) return { outcome: { kind: "conflict", paths: [...new Set(gone)] } };
      try {
        return await pool.use(key, (link) => attempt(link, tries === 0));
      } catch (error) {
        stopping.throwIfAborted();
        warn(`A commit to ${workspace.path} was interrupted, and will be finished: ${messageOf(error)}`);
        await sleep(RETRY_DELAYS_MS[tries] ?? RETRY_DELAYS_MS.at(-1), undefined, { signal: stopping });
      }
    }
  }
}
