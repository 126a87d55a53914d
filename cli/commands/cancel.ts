import { cancellationOf } from "@/sdk/outcome";
import { parseId, parseSeconds } from "../options";
import { cancelAndWait } from "../run/cancel";
import { pendingReporter } from "../run/present";
import { printJson, tell } from "../terminal";
import type { Arguments } from "../usage/arguments";

export async function main({ values, positionals }: Arguments<"cancel">): Promise<number> {
  const id = parseId(positionals, "caper cancel ID");
  const maxWaitMs = parseSeconds("--max-wait", values["max-wait"]);
  const command = await cancelAndWait(id, { maxWaitMs, onPending: pendingReporter() });
  const { exitCode, message } = cancellationOf(command);
  if (values.json) printJson(command);
  else tell(message);
  return exitCode;
}
