import { setTimeout as sleep } from "node:timers/promises";
import { median } from "@/lib/domain/common/lists";
import { makeWorkspace } from "@/tests/support/workspace";
import { printRatio } from "../support/measure";
import { peakDuring, residentMb, workerProcesses } from "../support/processes";
import type { Subject } from "./fixtures";

const COMMANDS = 10_000;
const SETTLED_AFTER = 2000;
const BUDGET_MB = 200;
const REST_MS = 3000;

/** Needs an installation that has run nothing yet. */
export async function memory({ runtime, submit, caper }: Subject): Promise<void> {
  const print = (measure: string, sizes: [number, number], against: string, target?: number): void =>
    printRatio(`${measure}, ${runtime}`, sizes, against, target, "MB");
  const { path } = makeWorkspace();
  await submit("true", path);
  await sleep(REST_MS);
  const pids = workerProcesses(caper);
  print("Worker and one idle session", [residentMb(pids), BUDGET_MB], "the budget", 1);

  const sample = (): [number, number] => [residentMb(pids), residentMb([caper.pid("app")])];
  let early = sample();
  for (let count = 1; count <= COMMANDS; count++) {
    await submit(`echo ${count} > counter`, path);
    if (count === SETTLED_AFTER) early = sample();
  }
  const late = sample();
  print("Worker and session after 10,000 commands", [late[0], early[0]], "after 2,000");
  print("App after 10,000 commands", [late[1], early[1]], "after 2,000");

  const peaks = { "100MB": [] as number[], "1GB": [] as number[] };
  for (let round = 0; round < 3; round++) {
    for (const [size, found] of Object.entries(peaks)) {
      found.push(await peakDuring(pids, () => submit(`yes 'a line of output' | head -c ${size}`, path)));
      await sleep(REST_MS);
    }
  }
  const [whole = 0, tenth = 0] = [median(peaks["1GB"]), median(peaks["100MB"])];
  print("Worker and session, peak with 1 GB of output", [whole, tenth], "with 100 MB");
  print("Worker and session, idle after all that", [residentMb(pids), BUDGET_MB], "the budget", 1);
}
