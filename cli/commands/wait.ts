import { parseArgs } from "node:util";
import { CaperClient } from "@/sdk/client";
import { parseId, parseSeconds } from "../options";
import { holdReporter, present } from "../run/present";

export async function main(args: string[]): Promise<number> {
  const options = { "max-wait": { type: "string" }, json: { type: "boolean" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const id = parseId(positionals, "caper wait ID");
  const maxWaitMs = parseSeconds("--max-wait", values["max-wait"]);
  const command = await new CaperClient().wait(id, { maxWaitMs, onPending: holdReporter() });
  return present(command, values.json);
}
