import type { CommandObject } from "@/lib/domain/command";
import { describeHold, outcomeOf } from "@/sdk/outcome";
import { printJson, tell } from "../terminal";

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

/** Announces each hold once, and then keeps up a heartbeat, because some agents end a call that stays silent. */
export function holdReporter(): (command: CommandObject) => void {
  let announced: string | null | undefined;
  return (command) => {
    if (command.state !== "held") return;
    tell(announced === command.reportHash ? `still waiting for a reviewer: ${command.url}` : describeHold(command));
    announced = command.reportHash;
  };
}
