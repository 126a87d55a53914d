import { messageOf } from "@/lib/domain/common/errors";
import { CaperClient } from "@/sdk/client";
import { parseId, parseSeconds } from "../options";
import { answerQuestion } from "../review/prompt/open-question";
import { pendingReporter, present } from "../run/present";
import { tell } from "../terminal";
import type { Arguments } from "../usage/arguments";

/** The agent runs a line with a grant only after the user's yes. False if the hold is still the queue's to decide. */
async function approve(id: string, name: string): Promise<boolean> {
  try {
    const { command, isSettled } = await answerQuestion(name, id, { verdict: "commit" });
    if (!isSettled) tell(`the user approved it, and policy needs a second reviewer: ${command.url}`);
    return isSettled;
  } catch (error) {
    tell(`the user's answer was not recorded. ${messageOf(error)}`);
    return false;
  }
}

export async function main({ values, positionals }: Arguments<"wait">): Promise<number> {
  const id = parseId(positionals, "caper wait ID");
  const maxWaitMs = parseSeconds("--max-wait", values["max-wait"]);
  const isSettled = values.grant === undefined || (await approve(id, values.grant));
  const onPending = pendingReporter({ mayAsk: !values.json && values["max-wait"] === undefined });
  const untilHeld = values["until-held"] && isSettled;
  const command = await new CaperClient().wait(id, { maxWaitMs, untilHeld, onPending }).finally(onPending.close);
  return present(command, values.json);
}
