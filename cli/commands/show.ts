import { CaperClient } from "@/sdk/client";
import { effectReport } from "../display/effect-report";
import { parseId } from "../options";
import { print, printJson } from "../terminal";
import type { Arguments } from "../usage/arguments";

export async function main({ values, positionals }: Arguments<"show">): Promise<number> {
  const id = parseId(positionals, "caper show ID");
  const client = new CaperClient();
  const [command, report] = await Promise.all([client.get(id), client.report(id)]);
  if (values.json) printJson({ command, ...report });
  else print(effectReport(command, report, { diffs: !values["no-diff"], all: values.all === true }));
  return 0;
}
