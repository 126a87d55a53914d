import { parseArgs } from "node:util";
import { CaperClient } from "@/sdk/client";
import { effectReport } from "../display/effect-report";
import { parseId } from "../options";
import { print, printJson } from "../terminal";

const OPTIONS = { "no-diff": { type: "boolean" }, all: { type: "boolean" }, json: { type: "boolean" } } as const;

export async function main(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const id = parseId(positionals, "caper show ID");
  const client = new CaperClient();
  const [command, report] = await Promise.all([client.get(id), client.report(id)]);
  if (values.json) printJson({ command, ...report });
  else print(effectReport(command, report, { diffs: !values["no-diff"], all: values.all === true }));
  return 0;
}
