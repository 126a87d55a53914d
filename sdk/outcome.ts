import type { CommandObject } from "@/lib/domain/command";
import { canTransition } from "@/lib/domain/states";

/** From sysexits.h, so that they rarely collide with a command's own. */
export const EXIT_CODES = { failed: 69, pending: 75, rolledBack: 77 } as const;

/** A command's result in a shell's terms, the same through the CLI, the MCP server and the adapters. */
export interface Outcome {
  exitCode: number;
  /** The command's own bytes, which are empty unless it was committed or is a running job. */
  stdout: Buffer;
  stderr: Buffer;
  /** What Caper itself has to say. Nothing, for an ordinary commit. */
  messages: string[];
}

/** How the reader waits for, or cancels, a command that has not ended. */
export type Advice = (action: "wait" | "cancel", id: string) => string;

const withCli: Advice = (action, id) => `run \`caper ${action} ${id}\``;

function bytes(text: string | null, base64: string | undefined): Buffer {
  return base64 === undefined ? Buffer.from(text ?? "") : Buffer.from(base64, "base64");
}

function withReason(headline: string, { reason }: CommandObject): string {
  return reason ? `${headline} ${reason}` : headline;
}

export function describeHold(command: CommandObject): string {
  const what = command.hold === "connection" ? "paused at a network connection, and held" : "held";
  return `${withReason(`${what} for review (${command.id}).`, command)}\nA reviewer can decide at ${command.url}`;
}

function nextSteps({ id, state }: CommandObject, advise: Advice): string {
  const canCancel = state === "queued" || canTransition(state, "rolling_back");
  const cancel = canCancel ? `, or ${advise("cancel", id)} to roll it back` : "";
  return `Do not run it again: ${advise("wait", id)} to get its result${cancel}.`;
}

/** For a command that is neither final nor held. */
export function describeProgress(command: CommandObject, advise: Advice = withCli): string {
  const { id, state } = command;
  const output = state === "running" ? ", and its output comes after the verdict" : "";
  return `${id} is still ${state.replace("_", " ")}${output}. ${nextSteps(command, advise)}`;
}

function verdict(command: CommandObject, advise: Advice): [exitCode: number, ...messages: string[]] {
  const { id, state } = command;
  switch (state) {
    case "committed":
    case "undoing":
      return [command.exitCode ?? 1];
    case "undone":
      return [EXIT_CODES.rolledBack, `${id} was committed, and a reviewer has since undone it.`];
    case "rolled_back":
      return [EXIT_CODES.rolledBack, withReason(`rolled back (${id}).`, command)];
    case "failed":
      return [EXIT_CODES.failed, withReason(`failed (${id}).`, command)];
    case "held":
      return [EXIT_CODES.pending, describeHold(command), nextSteps(command, advise)];
    default:
      if (command.background && state === "running") return [0, `job ${id} is running in the background.`];
      return [EXIT_CODES.pending, describeProgress(command, advise)];
  }
}

export function outcomeOf(command: CommandObject, advise: Advice = withCli): Outcome {
  const [exitCode, ...messages] = verdict(command, advise);
  const untold = command.conflicts.filter((path) => !command.reason?.includes(path));
  if (untold.length > 0) messages.push(`changed by someone else meanwhile: ${untold.slice(0, 20).join(", ")}`);
  if (command.comment) messages.push(`the reviewer says: ${command.comment}`);
  // A reviewer's token is sent withheld output too, which must not pass for a result.
  const released =
    ["committed", "undoing"].includes(command.state) || (command.background && command.state === "running");
  return {
    exitCode,
    stdout: released ? bytes(command.stdout, command.stdoutBase64) : Buffer.alloc(0),
    stderr: released ? bytes(command.stderr, command.stderrBase64) : Buffer.alloc(0),
    messages: [...messages, ...command.notes],
  };
}

/** What came of asking to cancel a command. Only a rollback is a success. */
export function cancellationOf(
  command: CommandObject,
  advise: Advice = withCli,
): { exitCode: number; message: string } {
  const { id, state } = command;
  const tooLate = (what: string): { exitCode: number; message: string } => ({
    exitCode: EXIT_CODES.failed,
    message: `too late to cancel: ${id} ${what}`,
  });
  switch (state) {
    case "rolled_back":
      return { exitCode: 0, message: withReason(`rolled back (${id}).`, command) };
    case "committing":
      return tooLate(`is being committed. ${nextSteps(command, advise)}`);
    case "committed":
      return tooLate("was committed. A reviewer can undo it.");
    case "undoing":
      return tooLate("was committed, and a reviewer is undoing it.");
    case "undone":
      return tooLate("was committed, and a reviewer has since undone it.");
    case "failed":
      return tooLate(withReason("had failed.", command));
    default:
      return { exitCode: EXIT_CODES.pending, message: [describeProgress(command, advise), ...command.notes].join(" ") };
  }
}

/** The command's stderr as text, followed by Caper's messages. */
export function stderrWithMessages({ stderr, messages }: Outcome): string {
  const text = stderr.toString();
  const gap = text === "" || text.endsWith("\n") || messages.length === 0 ? "" : "\n";
  return text + gap + messages.map((message) => `caper: ${message}\n`).join("");
}
