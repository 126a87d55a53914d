import type { TaskList } from "graphile-worker";
import { HISTORY_CRONTAB, HISTORY_TASKS } from "../history/tasks";
import { sendWebhook } from "./webhook";

/** What `enqueue` and the crontab can name. */
export const TASKS: TaskList = {
  webhook: sendWebhook,
  ...HISTORY_TASKS,
};

/** Lines in graphile-worker's crontab format. Each runs on one replica. */
export const CRONTAB: string[] = HISTORY_CRONTAB;
