import { isFinal } from "@/lib/domain/states";
import { CaperClient } from "@/sdk/client";
import { commandTable } from "../display/command-table";
import { parseChoice, parseId, parseSeconds } from "../options";
import { pendingReporter, present } from "../run/present";
import { print, printJson, tell } from "../terminal";
import type { Arguments } from "../usage/arguments";

export async function main({ values, positionals }: Arguments<"jobs">): Promise<number> {
  const action = parseChoice("The action", positionals[0] ?? "list", ["list", "read", "stop"]);
  const client = new CaperClient();
  if (action === "list") {
    const { commands } = await client.list({ background: true, session: values.session, limit: 100 });
    const jobs = commands.filter((job) => values.all || !isFinal(job.state));
    if (values.json) printJson(jobs);
    else print(jobs.length > 0 ? commandTable(jobs) : "No jobs. Start one with: caper run --background -- 'COMMAND'");
    return 0;
  }
  const id = parseId(positionals.slice(1), `caper jobs ${action} ID`);
  if (action === "read") return present(await client.get(id), values.json);
  const maxWaitMs = parseSeconds("--max-wait", values["max-wait"]);
  const job = await client.stop(id, { maxWaitMs, onPending: pendingReporter() });
  const exitCode = present(job, values.json);
  if (job.state !== "committed") return exitCode;
  // The job's own exit code only says that it was stopped.
  tell(`job ${id} has ended, and its changes are committed.`);
  return 0;
}
