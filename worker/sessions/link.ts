import { setTimeout as sleep } from "node:timers/promises";
import { Channel, ChannelClosedError } from "@/worker/channel/channel";
import type { Launched } from "@/worker/launchers/launcher";
import type { SupervisorCalls } from "@/worker/supervisor/protocol";

const CLOSE_GRACE_MS = 5000;

/** The worker's end of one running supervisor. */
export class Link {
  readonly channel: Channel;

  constructor(readonly launched: Launched) {
    this.channel = new Channel(launched.input, launched.output, "worker");
  }

  async call<Method extends keyof SupervisorCalls>(
    method: Method,
    params: Parameters<SupervisorCalls[Method]>[0],
  ): Promise<ReturnType<SupervisorCalls[Method]>> {
    try {
      return await this.channel.call(method, params);
    } catch (error) {
      if (!(error instanceof ChannelClosedError)) throw error;
      await this.close();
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
