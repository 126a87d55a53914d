import type { CommandObject } from "@/lib/domain/command";
import { describeHold, describeProgress, outcomeOf } from "@/sdk/outcome";
import { printJson, tell } from "../terminal";

/** A command that ends within this is short, and Caper says nothing about it. */
const QUIET_MS = 3000;
/** Each line ends up in an agent's context. */
const REPEAT_MS = 55_000;

/** Shows a command's result, and gives the exit code that stands for it. */
export function present(command: CommandObject, asJson = false): number {
  const { exitCode, stdout, stderr, messages } = outcomeOf(command);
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

/** Announces each hold and a long run, and keeps up a heartbeat, because some agents end a call that stays silent. */
export function pendingReporter(): (command: CommandObject) => void {
  let announced: string | null | undefined;
  let quietUntil = Date.now() + QUIET_MS;
  return (command) => {
    if (command.state === "held") {
      tell(announced === command.reportHash ? `still waiting for a reviewer: ${command.url}` : describeHold(command));
      announced = command.reportHash;
    } else if (Date.now() >= quietUntil) {
      for (const message of [describeProgress(command), ...command.notes]) tell(message);
      quietUntil = Date.now() + REPEAT_MS;
    }
  };
}
