import { messageOf } from "@/lib/domain/common/errors";
import {
  concludedSchema,
  type Instruction,
  instructionKey,
  instructionsSchema,
  type Outcome,
  type RunInstruction,
} from "@/lib/domain/worker-protocol";
import { type AppClient, AppRefusal } from "./app-client";
import { warn } from "./log";
import type { Sessions } from "./sessions/sessions";
import { Refusal } from "./workspace";

/** An instruction is only ever repeated while it is fresh, and the store guards against the rest. */
const REMEMBERED = 5000;

function isOpenEnded(instruction: Instruction): boolean {
  return instruction.kind === "run" ? instruction.background : instruction.kind === "commit" && !!instruction.isCleared;
}

function failureOf(error: unknown, { errand }: RunInstruction): Outcome {
  if (error instanceof Refusal) return { kind: "refused", message: error.message };
  const opening = errand ? "Nothing was changed" : "The sandbox failed, and nothing was changed";
  return { kind: "failed", message: `${opening}: ${messageOf(error)}` };
}

/** Carries out the app's instructions, each once, and tells the app how they ended. */
export class Dispatcher {
  private readonly active = new Map<string, { instruction: Instruction; done: Promise<void> }>();
  /** Finished runs and commits, with the outcome to give again. */
  private readonly finished = new Map<string, Outcome | undefined>();

  constructor(
    private readonly app: AppClient,
    private readonly sessions: Sessions,
    private readonly stopped: AbortSignal,
  ) {}

  activeKeys(): string[] {
    return [...this.active.keys()];
  }

  isActive(id: string): boolean {
    return [...this.active.values()].some(({ instruction }) => instruction.id === id);
  }

  foregroundRuns(): number {
    return [...this.active.values()].filter(({ instruction }) => instruction.kind === "run" && !instruction.background)
      .length;
  }

  /** Resolves once nothing but background jobs and cleared edits is under way. */
  async idle(): Promise<void> {
    for (;;) {
      const busy = [...this.active.values()].filter(({ instruction }) => !isOpenEnded(instruction));
      if (busy.length === 0) return;
      await Promise.all(busy.map(({ done }) => done));
    }
  }

  async drained(): Promise<void> {
    await Promise.all([...this.active.values()].map(({ done }) => done));
  }

  accept(answer: unknown): number {
    const { instructions } = instructionsSchema.parse(answer);
    for (const instruction of instructions) {
      const key = instructionKey(instruction);
      if (this.active.has(key)) continue;
      const done = this.carryOut(instruction, key)
        .catch((error: unknown) => {
          if (!this.stopped.aborted) warn(`Could not finish ${key}: ${messageOf(error)}`);
        })
        .finally(() => this.active.delete(key));
      this.active.set(key, { instruction, done });
    }
    return instructions.length;
  }

  private async carryOut(instruction: Instruction, key: string): Promise<void> {
    const { id } = instruction;
    if (this.finished.has(key)) {
      const outcome = this.finished.get(key);
      return outcome && this.conclude(id, outcome);
    }
    switch (instruction.kind) {
      case "run":
        this.remember(key, undefined);
        return this.run(instruction);
      case "commit": {
        const outcome = await this.sessions[instruction.isCleared ? "adopt" : "commit"](id, instruction.reportHash);
        const canRetry = outcome.kind === "failed" && outcome.canRetry;
        return this.conclude(id, canRetry ? outcome : this.remember(key, outcome));
      }
      case "undo":
        return this.conclude(id, await this.sessions.undo(id));
      case "stop":
        return this.end(id, "stopped");
      case "rollback":
        await this.end(id, "cancelled");
        return this.conclude(id, { kind: "rolled_back" });
    }
  }

  private remember<Kept extends Outcome | undefined>(key: string, outcome: Kept): Kept {
    this.finished.set(key, outcome);
    if (this.finished.size > REMEMBERED) this.finished.delete(this.finished.keys().next().value as string);
    return outcome;
  }

  private async end(id: string, ending: "stopped" | "cancelled"): Promise<void> {
    await this.sessions.end(id, ending);
    await this.active.get(instructionKey({ kind: "run", id }))?.done;
  }

  private async run(instruction: RunInstruction): Promise<void> {
    const { id } = instruction;
    try {
      const upload = await this.sessions.run(instruction);
      const verdicts = this.accept(
        await this.app.deliver(`/commands/${id}/report`, () => upload, { signal: this.stopped }),
      );
      // No verdict yet, so the layer may have to outlast the machine.
      if (verdicts === 0)
        this.sessions.flush(id).catch((error: unknown) => warn(`Could not flush ${id}: ${messageOf(error)}`));
    } catch (error) {
      if (this.active.has(instructionKey({ kind: "rollback", id }))) return;
      await this.conclude(id, this.remember(instructionKey(instruction), failureOf(error, instruction)));
    }
  }

  private async conclude(id: string, outcome: Outcome): Promise<void> {
    const answer = await this.app
      .deliver(`/commands/${id}/outcome`, () => outcome, { signal: this.stopped })
      .catch((error: unknown) => {
        // With any other refusal this worker is no longer the one to say, and its successor needs the layer.
        if (!(error instanceof AppRefusal && error.status === 404)) throw error;
      });
    if (!concludedSchema.safeParse(answer).data?.isHeldAgain) await this.sessions.release(id);
  }
}
