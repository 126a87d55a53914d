import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@/lib/domain/common/errors";
import {
  type ConnectionAnswer,
  type ConnectionCall,
  type ConnectionRequest,
  connectionAnswerSchema,
  type FinalAnswer,
  type OpenAnswer,
} from "@/lib/domain/network/protocol";
import type { Evidence } from "@/worker/channel/gate-messages";

export type Post = (path: string, body: unknown, options?: { signal: AbortSignal }) => Promise<unknown>;

const RULING_TIMEOUT_MS = 15_000;
/** Longer than a model's deadline, and than the app's long poll. */
const ANSWER_TIMEOUT_MS = 180_000;
const WITHDRAW_TIMEOUT_MS = 3000;
const RETRY_MS = 500;

function isFinal(answer: ConnectionAnswer): answer is FinalAnswer {
  return answer.kind === "allowed" || answer.kind === "denied";
}

function final(answer: ConnectionAnswer): FinalAnswer {
  if (!isFinal(answer)) throw new Error("it left the question open");
  return answer;
}

/** Puts one command's connections to the app. The worker decides nothing, so without the app nothing passes. */
export class AppRulings {
  private readonly ending = new AbortController();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly commandId: string,
    private readonly post: Post,
  ) {
    // Each of the command's connections listens for its end.
    setMaxListeners(0, this.signal);
  }

  get signal(): AbortSignal {
    return this.ending.signal;
  }

  /** `gather` makes a report of the effects so far, which costs too much to send with every question. Without it, the question may stay open. */
  async ask(
    request: ConnectionRequest,
    gather?: (reason: string) => Promise<Evidence>,
  ): Promise<FinalAnswer | OpenAnswer> {
    try {
      const answer = await this.call({ kind: "ask", request }, RULING_TIMEOUT_MS);
      if (isFinal(answer)) return answer;
      if (!gather) return answer.kind === "needs_report" ? answer : final(answer);
      // A command is held for one connection at a time, and that one's answer may settle those behind it.
      const settled = this.turn.then(() => this.askWithEvidence(request, gather));
      this.turn = settled.catch(() => {});
      return await settled;
    } catch (error) {
      if (this.signal.aborted) return { kind: "denied", reason: "It had not been allowed when the command ended." };
      const cause = messageOf(error);
      return { kind: "denied", reason: `Caper's app gave no verdict, and nothing passes without one (${cause}).` };
    }
  }

  async end(): Promise<void> {
    this.ending.abort();
    await this.turn;
  }

  private async askWithEvidence(
    request: ConnectionRequest,
    gather: (reason: string) => Promise<Evidence>,
  ): Promise<FinalAnswer> {
    const first = await this.call({ kind: "ask", request }, RULING_TIMEOUT_MS);
    if (first.kind !== "needs_report") return final(first);
    const { report, secrets } = await gather(first.reason);
    const informed = { ...request, secrets };
    try {
      const answer = await this.call({ kind: "ask", request: informed, report }, ANSWER_TIMEOUT_MS);
      if (isFinal(answer)) return answer;
      if (answer.kind === "held") await this.awaitPerson(answer);
      return final(await this.call({ kind: "ask", request: informed }, RULING_TIMEOUT_MS));
    } catch (error) {
      // If this fails too, the app lifts the hold when it expires or the final report arrives.
      await this.send({ kind: "withdraw" }, AbortSignal.timeout(WITHDRAW_TIMEOUT_MS)).catch(() => {});
      throw error;
    }
  }

  /** The hold is in the app's database, so the wait outlasts a restart of the app. */
  private async awaitPerson(held: Extract<ConnectionAnswer, { kind: "held" }>): Promise<void> {
    const deadline = Date.now() + held.expiresInMs;
    for (;;) {
      try {
        const answer = await this.call({ kind: "wait", reportHash: held.reportHash }, ANSWER_TIMEOUT_MS);
        if (answer.kind !== "held") return;
      } catch (error) {
        if (Date.now() > deadline) throw error;
        await sleep(RETRY_MS, undefined, { signal: this.signal });
      }
    }
  }

  private async call(call: ConnectionCall, timeoutMs: number): Promise<ConnectionAnswer> {
    this.signal.throwIfAborted();
    const attempt = new AbortController();
    const abort = (): void => attempt.abort(new Error("no answer in time"));
    const timer = setTimeout(abort, timeoutMs);
    this.signal.addEventListener("abort", abort);
    try {
      return connectionAnswerSchema.parse(await this.send(call, attempt.signal));
    } finally {
      clearTimeout(timer);
      this.signal.removeEventListener("abort", abort);
    }
  }

  private send(call: ConnectionCall, signal: AbortSignal): Promise<unknown> {
    return this.post(`/commands/${encodeURIComponent(this.commandId)}/connections`, call, { signal });
  }
}
