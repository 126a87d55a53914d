import type { CommandObject } from "@/lib/domain/command";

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

/** How the reader gets the result of a command that has not ended. */
export type WaitAdvice = (id: string) => string;

const waitWithCli: WaitAdvice = (id) => `run \`caper wait ${id}\``;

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

function verdict(command: CommandObject, advise: WaitAdvice): [exitCode: number, ...messages: string[]] {
  const { id, state } = command;
  const next = `Do not run it again: ${advise(id)} to get its result.`;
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
      return [EXIT_CODES.pending, describeHold(command), next];
    default:
      if (command.background && state === "running") return [0, `job ${id} is running in the background.`];
      return [EXIT_CODES.pending, `${id} is still ${state.replace("_", " ")}. ${next}`];
  }
}

export function outcomeOf(command: CommandObject, advise: WaitAdvice = waitWithCli): Outcome {
  const [exitCode, ...messages] = verdict(command, advise);
  const untold = command.conflicts.filter((path) => !command.reason?.includes(path));
  if (untold.length > 0) messages.push(`changed by someone else meanwhile: ${untold.slice(0, 20).join(", ")}`);
  if (command.comment && !command.reason?.includes(command.comment))
    messages.push(`the reviewer says: ${command.comment}`);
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

/** The command's stderr as text, followed by Caper's messages. */
export function stderrWithMessages({ stderr, messages }: Outcome): string {
  const text = stderr.toString();
  const gap = text === "" || text.endsWith("\n") || messages.length === 0 ? "" : "\n";
  return text + gap + messages.map((message) => `caper: ${message}\n`).join("");
}
