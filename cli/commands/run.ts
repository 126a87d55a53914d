import { statSync } from "node:fs";
import type { CommandObject } from "@/lib/domain/command";
import { CaperClient } from "@/sdk/client";
import { commandLine } from "@/sdk/shell-quote";
import { commandEnvironment, writableFolders } from "../agents/agent-shell";
import { type Caller, THIS_PROCESS } from "../caller";
import { fromCurrentFolder } from "../current-folder";
import { parseSeconds } from "../options";
import { pendingReporter, present } from "../run/present";
import { readInput } from "../run/stdin";
import { tell } from "../terminal";
import type { Arguments } from "../usage/arguments";

/** One word is a line of shell. Several are a program and its arguments, which the caller's shell has already split. */
function commandFrom(words: string[], caller: Caller): string {
  const command = words.length > 1 ? commandLine(words) : (words[0] ?? "");
  if (command.trim() === "") throw new Error("The command is empty. Give one after `--`: caper run -- 'make build'");
  // Node has replaced such bytes, and a command must never run altered.
  if (command.includes("\uFFFD") && !caller.argsAreUtf8()) {
    throw new Error("The command holds bytes that are not UTF-8. Write them as escapes, like $'\\xff'. Nothing ran.");
  }
  return command;
}

/** Tells the caller's shell where to follow. Outside the workspace, the sandbox's folders are not the host's. */
function reportFolder(caller: Caller, descriptor: number, { state, finalCwd, workspace }: CommandObject): void {
  if (state !== "committed" || !finalCwd || !`${finalCwd}/`.startsWith(`${workspace}/`)) return;
  if (statSync(finalCwd, { throwIfNoEntry: false })?.isDirectory()) caller.write(descriptor, finalCwd);
}

export async function main({ values, positionals }: Arguments<"run">, caller: Caller = THIS_PROCESS): Promise<number> {
  const command = commandFrom(positionals, caller);
  const timeoutMs = parseSeconds("--timeout", values.timeout);
  const maxWaitMs = parseSeconds("--max-wait", values["max-wait"]);
  const cwd = fromCurrentFolder(values.cwd);
  const client = new CaperClient({ env: commandEnvironment() });
  const stdin = values["no-stdin"] ? undefined : await readInput(values.stdin === true);
  const interruption = caller.interruption();
  const onPending = pendingReporter({ mayAsk: !values["no-stdin"] && !values.json });
  const result = await client
    .run(command, {
      ...{ cwd, timeoutMs, maxWaitMs, stdin },
      task: values.task || undefined,
      taskByAgent: values["task-by-agent"],
      session: values.session || undefined,
      turn: values.turn || undefined,
      worker: values.worker || undefined,
      pinCwd: values["pin-cwd"],
      confinedTo: values.worker ? undefined : writableFolders(caller.mounts),
      background: values.background,
      untilHeld: values["no-wait"],
      onPending,
      signal: interruption.signal,
    })
    .finally(onPending.close);
  if (values["cwd-fd"]) reportFolder(caller, Number(values["cwd-fd"]), result);
  const exitCode = present(result, values.json);
  if (result.background && result.state === "running" && !values.json) {
    tell(`\`caper jobs read ${result.id}\` shows its output, and \`caper jobs stop ${result.id}\` ends it.`);
  }
  if (!interruption.signal.aborted) return exitCode;
  if (result.state !== "committed") return interruption.exitCode();
  tell("too late to cancel: the command was committed.");
  return exitCode;
}
