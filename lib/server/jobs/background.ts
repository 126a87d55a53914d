import { Logger, run } from "graphile-worker";
import pg from "pg";
import { auditStreamer } from "../audit/stream/stream";
import { approverModel } from "../commands/model";
import { connectionOptions, tolerateLostConnections } from "../db";
import { isOutage } from "../db/outage";
import { sweepFleet } from "../fleet/sweep";
import { log } from "../log";
import { keepChecked } from "../model/keep-checked";
import { settings } from "../settings";
import { HEARTBEAT_MS, heartbeat } from "../workers/presence";
import { sweepDeadlines, sweepLostWorkers } from "./sweep";
import { CRONTAB, TASKS } from "./tasks";
import { releaseAbandonedJobs } from "./webhook";

type Stop = () => Promise<void>;

function repeat(name: string, ms: number, work: () => Promise<void>): Stop {
  let running: Promise<void> | undefined;
  const timer = setInterval(() => {
    running ??= work()
      .catch((err: unknown) => log[isOutage(err) ? "debug" : "error"]({ err, work: name }, "background work failed"))
      .finally(() => {
        running = undefined;
      });
  }, ms);
  return async () => {
    clearInterval(timer);
    await running;
  };
}

/** No worker could check in while the app or the database was down, so that time is not held against them. */
function watchWorkers(): () => Promise<void> {
  let reachableSince = Date.now();
  return async () => {
    try {
      await heartbeat();
      if (Date.now() - reachableSince >= settings().workerGraceSeconds * 1000) await sweepLostWorkers();
    } catch (error) {
      reachableSince = Date.now();
      throw error;
    }
  };
}

/** Starts the job runner, and starts it again whenever it has ended, as it may when the database restarts. */
function keepRunnerAlive(): Stop {
  const pgPool = tolerateLostConnections(new pg.Pool({ ...connectionOptions(), max: 3 }));
  const logger = new Logger(() => (level, message) => {
    log[level === "error" || level === "warning" ? "warn" : "debug"]({ source: "jobs" }, message.split("\n", 1)[0]);
  });
  let stopRunner: Stop | undefined;
  const stopWatching = repeat("jobs", 1000, async () => {
    if (stopRunner) return;
    const options = { pgPool, logger, concurrency: 3, noHandleSignals: true };
    const runner = await run({ ...options, taskList: TASKS, crontab: CRONTAB });
    const forget = (): void => {
      stopRunner = undefined;
    };
    stopRunner = () => runner.stop();
    runner.promise.then(forget, forget);
  });
  return async () => {
    await stopWatching();
    await stopRunner?.();
    await pgPool.end();
  };
}

/** The work that every replica does besides answering requests. */
export function startBackgroundWork(): Stop {
  const model = approverModel();
  const streamAudit = auditStreamer(process.env);
  const stops = [
    repeat("workers", HEARTBEAT_MS, watchWorkers()),
    repeat("deadlines", 1000, sweepDeadlines),
    repeat("fleet", 60_000, sweepFleet),
    repeat("abandoned jobs", 30_000, releaseAbandonedJobs),
    keepRunnerAlive(),
    ...(streamAudit ? [repeat("audit stream", 1000, streamAudit)] : []),
    ...(model ? [keepChecked(model)] : []),
  ];
  return async () => {
    await Promise.allSettled(stops.map((stop) => stop()));
  };
}
