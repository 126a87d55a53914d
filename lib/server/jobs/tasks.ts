import type { TaskList } from "graphile-worker";
import { z } from "zod";
import { indexHistory } from "../history/indexer";
import { applyRetention } from "../history/retention";
import { continueRescore } from "../tuning/rescore";
import { sendWebhook } from "./webhook";

/** What `enqueue` and the crontab can name. */
export const TASKS: TaskList = {
  webhook: sendWebhook,
  index_history: async () => void (await indexHistory(50_000)),
  apply_retention: async () => void (await applyRetention()),
  rescore: (payload) => continueRescore(z.object({ id: z.string() }).parse(payload).id),
};

/** Each line runs on one replica. The next run makes good a failed one, so none is retried. */
export const CRONTAB = "* * * * * index_history ?max=1\n17 * * * * apply_retention ?max=1";
