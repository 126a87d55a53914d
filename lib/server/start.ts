import { setTimeout as sleep } from "node:timers/promises";
import { sendFetchThroughProxy } from "@/lib/machine/proxy/fetch";
import { approverModel } from "./commands/model";
import { wakeAllListeners } from "./db/notifications";
import { expressLane, type LaneRoutes } from "./http/express-lane";
import { laneSlot } from "./http/lane-slot";
import { startBackgroundWork } from "./jobs/background";
import { lifecycle } from "./lifecycle";
import { log } from "./log";
import { deriveKey } from "./secret";

const SHUTDOWN_MS = 8000;
/** For the last answers to leave the process. */
const FLUSH_MS = 100;

async function shutDown(stopBackgroundWork: () => Promise<void>): Promise<void> {
  const state = lifecycle();
  if (state.draining) return;
  state.draining = true;
  log.info("shutting down");
  // Long polls answer with what they have, and their callers go on at another replica.
  wakeAllListeners();
  const finish = async (): Promise<void> => {
    await stopBackgroundWork();
    while (state.unfinished.size > 0) await Promise.allSettled(state.unfinished);
  };
  await Promise.race([finish(), sleep(SHUTDOWN_MS)]);
  await sleep(FLUSH_MS);
  process.exit(0);
}

/** Runs once in each replica, before its first request. A bad setting stops it here. */
export function startServer(laneRoutes: LaneRoutes): void {
  try {
    sendFetchThroughProxy();
    deriveKey("seal");
    approverModel();
    laneSlot().open(expressLane(laneRoutes));
    const stop = startBackgroundWork();
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => shutDown(stop));
  } catch (err) {
    log.fatal({ err }, "cannot start");
    process.exit(1);
  }
}
