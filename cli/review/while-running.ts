import type { CommandObject } from "@/lib/domain/command";
import { messageOf } from "@/lib/domain/common/errors";
import { CaperClient } from "@/sdk/client";
import { tell } from "../terminal";
import { ENTER, Keyboard, say } from "./keyboard";
import { putQuestion } from "./question";
import { proveReviewer } from "./sign-in";

/** Asks whoever waits for a command about each of its holds, while the wait goes on: the queue may answer first. */
export class TerminalQuestions {
  private readonly agent = new CaperClient();
  private reviewer: CaperClient | undefined;
  private current: { reportHash: string | null; stop: AbortController } | undefined;
  private wasOvertaken = false;
  private asking = Promise.resolve();

  follow({ id, state, reportHash }: CommandObject): void {
    if (state === "held" && reportHash === this.current?.reportHash) return;
    this.current?.stop.abort();
    this.current = state === "held" ? { reportHash, stop: new AbortController() } : undefined;
    const signal = this.current?.stop.signal;
    if (signal) this.asking = this.asking.then(() => this.ask(id, signal)).catch((error) => tell(messageOf(error)));
  }

  /** Resolves when the terminal is free again. */
  close(): Promise<void> {
    this.current?.stop.abort();
    return this.asking;
  }

  private async ask(id: string, signal: AbortSignal): Promise<void> {
    const keyboard = new Keyboard();
    const reviewer = async (): Promise<CaperClient> => {
      this.reviewer ??= new CaperClient(await proveReviewer(keyboard, this.agent.url));
      return this.reviewer;
    };
    try {
      if (this.wasOvertaken) {
        say("The question has changed. Press Enter to look at the new one.");
        if (!(await keyboard.key([ENTER], signal))) return;
      }
      const exits = { w: "leave it to the queue" };
      const reader = this.reviewer ?? this.agent;
      const { kind } = await putQuestion({ keyboard, id, reader, reviewer, exits, signal });
      this.wasOvertaken = kind === "gone";
    } finally {
      keyboard.close();
    }
  }
}
