import { setTimeout as sleep } from "node:timers/promises";
import { type SupervisorCalls, type WorkerEnd, workerEnd } from "@/worker/channel/calls";
import { ChannelClosedError, type Params, type Result } from "@/worker/channel/channel";
import type { Launched } from "@/worker/host/runtimes/runtime";

const CLOSE_GRACE_MS = 5000;

/** The worker's end of one running supervisor. */
export class Link {
  readonly channel: WorkerEnd;

  constructor(readonly launched: Launched) {
    this.channel = workerEnd(launched.input, launched.output);
  }

  async call<Method extends keyof SupervisorCalls>(
    method: Method,
    params: Params<SupervisorCalls, Method>,
  ): Promise<Result<SupervisorCalls, Method>> {
    try {
      return await this.channel.call(method, params);
    } catch (error) {
      if (!(error instanceof ChannelClosedError)) throw error;
      await this.close();
      if (this.channel.isGarbled) {
        throw new Error(
          "the sandbox's supervisor wrote something other than its messages to its output, and was stopped",
        );
      }
      const said = (await this.launched.ended).trim();
      throw new Error(`the sandbox's supervisor ended${said && `: ${said}`}`);
    }
  }

  async close(): Promise<void> {
    this.launched.output.end();
    const inTime = await Promise.race([
      this.launched.ended.then(() => true),
      sleep(CLOSE_GRACE_MS, false, { ref: false }),
    ]);
    if (!inTime) await this.launched.kill();
    await this.launched.ended;
  }
}
