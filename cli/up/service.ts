import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { withShortage } from "@/lib/machine/disk";
import { hasExited, stopChild } from "@/lib/machine/processes";
import { tell } from "../terminal";

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 15_000;
const STABLE_MS = 10_000;
const STOP_GRACE_MS = 30_000;

export interface ServiceSpec {
  name: string;
  launch(isRestart: boolean): ChildProcess | Promise<ChildProcess>;
  stopSignal: NodeJS.Signals;
}

/** One child process that is started again whenever it ends, more slowly if it keeps ending. */
export class Service {
  private launching: Promise<ChildProcess> | undefined;
  private readonly stopping = new AbortController();

  constructor(
    private readonly spec: ServiceSpec,
    private readonly onLaunch: (child: ChildProcess) => void,
  ) {}

  /** A failure before `ready` resolves is the caller's to report, and is not retried. */
  async start<T>(ready: (child: ChildProcess) => Promise<T>): Promise<T> {
    const child = await this.launch(false);
    const result = await ready(child);
    this.keepAlive(child);
    return result;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    const child = await this.launching?.catch(() => undefined);
    if (child) await stopChild(child, this.spec.stopSignal, STOP_GRACE_MS);
  }

  private async launch(isRestart: boolean): Promise<ChildProcess> {
    this.stopping.signal.throwIfAborted();
    this.launching = Promise.resolve(this.spec.launch(isRestart));
    const child = await this.launching;
    child.on("error", (error) => tell(`the ${this.spec.name} could not be started: ${error.message}`));
    this.onLaunch(child);
    return child;
  }

  private async keepAlive(first: ChildProcess): Promise<void> {
    const { signal } = this.stopping;
    let child: ChildProcess | undefined = first;
    let delayMs = FIRST_DELAY_MS;
    while (!signal.aborted) {
      const since = Date.now();
      if (child && !hasExited(child)) await new Promise((resolve) => child?.once("exit", resolve));
      if (signal.aborted) return;
      if (child)
        tell(`the ${this.spec.name} ended (${child.signalCode ?? `exit code ${child.exitCode}`}); starting it again`);
      delayMs = Date.now() - since > STABLE_MS ? FIRST_DELAY_MS : Math.min(delayMs * 2, LONGEST_DELAY_MS);
      child = await sleep(delayMs, undefined, { signal })
        .then(() => this.launch(true))
        .catch((error: Error) => {
          if (!signal.aborted) tell(withShortage(error.message));
          return undefined;
        });
    }
  }
}
