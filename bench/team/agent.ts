import { setTimeout as sleep } from "node:timers/promises";
import type { CommandObject, Submission } from "@/lib/domain/command";
import { isFinal } from "@/lib/domain/states";
import type { Answer, Api } from "@/tests/server/support/api";

const PATIENCE_MS = 10 * 60_000;

/** Repeats a call for as long as the app cannot take it, as the CLI does. */
async function persist(call: () => Promise<Answer<CommandObject>>): Promise<Answer<CommandObject>> {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const answer = await call().catch(() => undefined);
    if (answer && answer.status < 500 && answer.status !== 429) return answer;
    await sleep(500);
  }
  throw new Error("The app did not come back.");
}

/** Follows one command to its end. When it is held, two reviewers race to give opposite verdicts. */
export async function runToEnd(
  { agent, reviewer }: { agent: Api; reviewer: Api },
  key: string,
  submission: Submission,
): Promise<CommandObject> {
  const deadline = Date.now() + PATIENCE_MS;
  const submitted = await persist(() => agent.with({ "idempotency-key": key }).post("/commands?wait=20", submission));
  if (submitted.status !== 200) throw new Error(`Command ${key} was refused: ${submitted.body.detail}`);
  let command: CommandObject = submitted.body;
  while (!isFinal(command.state) && Date.now() < deadline) {
    const { id, state, reportHash } = command;
    if (state === "held") {
      const decide = (verdict: string): Promise<unknown> =>
        persist(() => reviewer.post(`/commands/${id}/decision`, { verdict, reportHash }));
      await Promise.all([decide("commit"), decide("rollback")]);
    }
    command = (await persist(() => agent.get(`/commands/${id}?wait=20&seen=none`))).body;
  }
  return command;
}
