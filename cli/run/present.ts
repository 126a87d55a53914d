import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { CommandObject } from "@/lib/domain/command";
import { installRoot } from "@/lib/machine/install-root";
import { describeHold, describeProgress, outcomeOf } from "@/sdk/outcome";
import { hasKeyboard } from "../review/keyboard";
import { notifyOfHold } from "../review/notify";
import type { TerminalQuestions } from "../review/while-running";
import { printJson, tell } from "../terminal";

/** A command that ends within this is short, and Caper says nothing about it. */
const QUIET_MS = 3000;
/** Each line ends up in an agent's context. */
const REPEAT_MS = 55_000;

/** Shows a command's result, and gives the exit code that stands for it. */
export function present(command: CommandObject, asJson = false): number {
  const { exitCode, stdout, stderr, messages } = outcomeOf(command);
  notifyOfHold(command);
  if (asJson) {
    printJson(command);
    return exitCode;
  }
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  if (messages.length > 0 && stderr.length > 0 && stderr.at(-1) !== 0x0a) process.stderr.write("\n");
  for (const message of messages) tell(message);
  return exitCode;
}

/** They come with `caper review`, so that `caper run` stays small. */
async function loadQuestions(): Promise<TerminalQuestions> {
  const file = pathToFileURL(join(installRoot(), "dist/commands/review.js"));
  const review: typeof import("../commands/review") = await import(file.href);
  return new review.TerminalQuestions();
}

export interface PendingReporter {
  (command: CommandObject): void;
  /** Ends any question, and resolves when the terminal is free. */
  close(): Promise<void>;
}

/**
 * Announces each hold and a long run, and keeps up a heartbeat, because some agents end a call that stays silent.
 * With `mayAsk`, a person at the terminal is asked about each hold instead.
 */
export function pendingReporter({ mayAsk = false } = {}): PendingReporter {
  let announced: string | null | undefined;
  let quietUntil = Date.now() + QUIET_MS;
  let questions: Promise<TerminalQuestions> | undefined;

  function report(command: CommandObject): void {
    if (command.state === "held") {
      if (mayAsk && hasKeyboard()) questions ??= loadQuestions();
      if (announced !== command.reportHash) tell(describeHold(command));
      else if (!questions) tell(`still waiting for a reviewer: ${command.url}`);
      announced = command.reportHash;
      notifyOfHold(command);
    } else if (Date.now() >= quietUntil) {
      for (const message of [describeProgress(command), ...command.notes]) tell(message);
      quietUntil = Date.now() + REPEAT_MS;
    }
    void questions?.then((asker) => asker.follow(command));
  }
  return Object.assign(report, { close: async () => (await questions)?.close() });
}
