import { Counter, Histogram, Registry } from "prom-client";
import { singleton } from "./singleton";

/** What this replica has done. The gauges that describe the whole installation are in `metrics-page.ts`. */
export const metrics = singleton("metrics", () => {
  const registry = new Registry();
  const registers = [registry];
  return {
    registry,
    transitions: new Counter({
      name: "caper_transitions_total",
      help: "Commands that entered a state.",
      labelNames: ["state"],
      registers,
    }),
    verdicts: new Counter({
      name: "caper_verdicts_total",
      help: "The approver's verdicts.",
      labelNames: ["verdict"],
      registers,
    }),
    problems: new Counter({
      name: "caper_problems_total",
      help: "Requests that were refused or failed.",
      labelNames: ["code"],
      registers,
    }),
    queueSeconds: new Histogram({
      name: "caper_queue_seconds",
      help: "Time from submission until a worker is told to run the command.",
      buckets: [0.005, 0.025, 0.1, 0.5, 2, 10, 60],
      registers,
    }),
    modelSeconds: new Histogram({
      name: "caper_model_seconds",
      help: "Duration of model calls.",
      labelNames: ["result"],
      buckets: [0.25, 1, 2, 5, 10, 30, 60],
      registers,
    }),
  };
});
