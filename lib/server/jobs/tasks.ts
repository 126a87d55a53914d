import type { TaskList } from "graphile-worker";
import { sendWebhook } from "./webhook";

/** What `enqueue` and the crontab can name. */
export const TASKS: TaskList = {
  webhook: sendWebhook,
};

/** Lines in graphile-worker's crontab format. Each runs on one replica. */
export const CRONTAB: string[] = [];
