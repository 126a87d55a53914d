import { CaperClient } from "@/sdk/client";
import { parseId, parseSeconds } from "../options";
import { pendingReporter, present } from "../run/present";
import type { Arguments } from "../usage/arguments";

export async function main({ values, positionals }: Arguments<"wait">): Promise<number> {
  const id = parseId(positionals, "caper wait ID");
  const maxWaitMs = parseSeconds("--max-wait", values["max-wait"]);
  const command = await new CaperClient().wait(id, { maxWaitMs, onPending: pendingReporter() });
  return present(command, values.json);
}
