import type { TaskList } from "graphile-worker";
import { z } from "zod";
import { continueRescore } from "../tuning/rescore";
import { indexHistory } from "./indexer";
import { applyRetention } from "./retention";

export const HISTORY_TASKS: TaskList = {
  index_history: async () => void (await indexHistory(50_000)),
  apply_retention: async () => void (await applyRetention()),
  rescore: (payload) => continueRescore(z.object({ id: z.string() }).parse(payload).id),
};

// The next run makes good a failed one, so none is retried.
export const HISTORY_CRONTAB = ["* * * * * index_history ?max=1", "17 * * * * apply_retention ?max=1"];
