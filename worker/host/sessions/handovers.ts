import { setTimeout as sleep } from "node:timers/promises";
import { listOf } from "@/lib/domain/common/wording";
import type { Outcome } from "@/lib/domain/worker-protocol";
import { statEntry } from "@/lib/entries/entries";
import type { Arrival } from "@/worker/channel/messages";

/** Quicker than a formatter that the agent runs after its edit. */
const LOOK_EVERY_MS = 25;
const FLUSH_AFTER_MS = 1000;
/** A tool that writes several files, or one in several steps, is done within this. */
const QUIET_MS = 3000;
/** The agent may first ask its user, who may be away. */
const PATIENCE_MS = 12 * 60 * 60_000;

/** An edit that the agent's own tool was cleared to make. */
export interface Handover {
  sessionId: string | undefined;
  adopt(): Promise<Arrival>;
  flush(): Promise<void>;
  commit(): Promise<Outcome>;
}

interface Watch extends Handover {
  since: number;
  isFlushed: boolean;
  isOutdated: boolean;
  seen?: { paths: string[]; differing: string[]; stamps: string; at: number };
  end(outcome: Outcome): void;
}

function stampsOf(paths: string[]): string {
  return paths
    .map((path) => statEntry(path))
    .map((stats) => `${stats?.ctimeNs}:${stats?.size}`)
    .join();
}

function notMade(because: string): Outcome {
  return { kind: "conflict", paths: [], obstacle: `${because}.` };
}

/** Watches for cleared edits to arrive, and ends each as committed only if the files hold exactly what was reviewed. */
export class Handovers {
  private readonly watches = new Set<Watch>();
  private readonly turns = new Map<string, string>();
  private looking = Promise.resolve();
  private isTicking = false;

  constructor(private readonly stopping: AbortSignal) {}

  watch(handover: Handover): Promise<Outcome> {
    return new Promise((resolve) => {
      const watch: Watch = {
        ...handover,
        ...{ since: Date.now(), isFlushed: false, isOutdated: false },
        end: (outcome) => {
          this.watches.delete(watch);
          resolve(outcome);
        },
      };
      this.watches.add(watch);
      if (!this.isTicking) void this.tick();
    });
  }

  /** Call it before each run, which must find the agent's earlier edits on record. A new turn ends the wait for them. */
  async catchUp(sessionId: string, turn: string | null | undefined): Promise<void> {
    const own = [...this.watches].filter((watch) => watch.sessionId === sessionId);
    const last = this.turns.get(sessionId);
    if (turn && last !== undefined && turn !== last) for (const watch of own) watch.isOutdated = true;
    if (turn) this.remember(sessionId, turn);
    if (this.watches.size > 0) await this.look();
  }

  private remember(sessionId: string, turn: string): void {
    this.turns.delete(sessionId);
    this.turns.set(sessionId, turn);
    if (this.turns.size > 5000) this.turns.delete(this.turns.keys().next().value as string);
  }

  private async tick(): Promise<void> {
    this.isTicking = true;
    while (this.watches.size > 0 && !this.stopping.aborted) {
      // The tool has yet to hear that it may go on.
      await sleep(LOOK_EVERY_MS, undefined, { ref: false });
      await this.look();
    }
    this.isTicking = false;
  }

  /** The newest comes first, since an edit that the user declined may have been asked for again. */
  private look(): Promise<void> {
    this.looking = this.looking.then(async () => {
      for (const watch of [...this.watches].reverse()) {
        await this.lookAt(watch).catch((error: Error) => {
          // After a stop, the next worker is told to look again.
          if (!this.stopping.aborted)
            watch.end({
              kind: "failed",
              message: `Caper could not see whether the agent's tool made the change: ${error.message}`,
            });
        });
      }
    });
    return this.looking;
  }

  private async lookAt(watch: Watch): Promise<void> {
    const stamps = watch.seen ? stampsOf(watch.seen.paths) : "";
    if (!watch.seen || stamps !== watch.seen.stamps) {
      const arrival = await watch.adopt();
      if (arrival.kind === "arrived") return watch.end(await watch.commit());
      if (arrival.kind === "lost") return watch.end(notMade(arrival.message));
      watch.seen = { ...arrival, stamps, at: Date.now() };
    }
    const { differing, at } = watch.seen;
    if (differing.length > 0 && Date.now() - at > QUIET_MS) {
      const message = `${listOf(differing)} changed, but the files are not as they were reviewed. The verdict does not cover that, and Caper has left them as they are.`;
      return watch.end({ kind: "failed", message });
    }
    const age = Date.now() - watch.since;
    if (differing.length === 0 && age > (watch.isOutdated ? QUIET_MS : PATIENCE_MS)) {
      return watch.end(notMade("the agent's tool did not make the change"));
    }
    if (!watch.isFlushed && age > FLUSH_AFTER_MS) {
      watch.isFlushed = true;
      await watch.flush();
    }
  }
}
