import { messageOf } from "@/lib/domain/common/errors";
import { parseAgentName } from "../agents/agent";
import { answerHook } from "../agents/hook";
import { type Caller, THIS_PROCESS } from "../caller";
import { print } from "../terminal";
import type { Arguments } from "../usage/arguments";

/** Before `bin/relay` gives up, and that before the agent does, after which most agents run the tool unchecked. */
const DEADLINE_MS = 23_000;

function parseInput(bytes: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw new Error("the hook's input is not valid JSON");
  }
}

export async function main({ positionals }: Arguments<"hook">, caller: Caller = THIS_PROCESS): Promise<number> {
  const name = parseAgentName(positionals[0]);
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error("no answer came in time")), DEADLINE_MS);
  });
  const work = async (): Promise<unknown> =>
    answerHook(name, parseInput(await caller.input()), { pid: caller.pid, signal: caller.interruption().signal });
  try {
    const answer = await Promise.race([work(), deadline]);
    if (answer) print(JSON.stringify(answer));
    return 0;
  } catch (cause) {
    throw new Error(`the tool was not run, because Caper could not check it: ${messageOf(cause)}`, { cause });
  } finally {
    clearTimeout(timer);
  }
}
