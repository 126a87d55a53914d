import { buffer } from "node:stream/consumers";
import { parseAgentName } from "../agents/agent";
import { AGENTS } from "../agents/agents";
import { answerHook } from "../agents/hook";
import { print } from "../terminal";

/** Well within the agent's own limit, after which most agents run the command unchecked. */
const INPUT_TIMEOUT_MS = 10_000;

async function readInput(): Promise<unknown> {
  setTimeout(() => process.stdin.destroy(new Error("the hook's input did not arrive")), INPUT_TIMEOUT_MS).unref();
  const bytes = await buffer(process.stdin);
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw new Error("the hook's input is not valid JSON");
  }
}

export async function main(args: string[]): Promise<number> {
  const agent = AGENTS[parseAgentName(args[0])];
  try {
    const answer = answerHook(agent, await readInput());
    if (answer) print(JSON.stringify(answer));
    return 0;
  } catch (cause) {
    throw new Error(`the command was not run, because Caper could not check it: ${(cause as Error).message}`, {
      cause,
    });
  }
}
