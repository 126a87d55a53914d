import { buffer } from "node:stream/consumers";
import { runInNewContext } from "node:vm";
import { parseAgentName } from "../agents/agent";
import { AGENTS } from "../agents/agents";
import { answerHook } from "../agents/hook";
import { print } from "../terminal";
import type { Arguments } from "../usage/arguments";

/** Well within the agent's own limit, after which most agents run the command unchecked. */
const STEP_TIMEOUT_MS = 10_000;

async function readInput(): Promise<unknown> {
  setTimeout(() => process.stdin.destroy(new Error("the hook's input did not arrive")), STEP_TIMEOUT_MS).unref();
  const bytes = await buffer(process.stdin);
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw new Error("the hook's input is not valid JSON");
  }
}

export async function main({ positionals }: Arguments<"hook">): Promise<number> {
  const agent = AGENTS[parseAgentName(positionals[0])];
  try {
    const input = await readInput();
    // No timer could interrupt a user's rule that backtracks for ever, but this can.
    const answer = runInNewContext("work()", { work: () => answerHook(agent, input) }, { timeout: STEP_TIMEOUT_MS });
    if (answer) print(JSON.stringify(answer));
    return 0;
  } catch (cause) {
    throw new Error(`the command was not run, because Caper could not check it: ${(cause as Error).message}`, {
      cause,
    });
  }
}
