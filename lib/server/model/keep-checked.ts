import { setTimeout as sleep } from "node:timers/promises";
import type { Model } from "@/lib/approver/model";
import { isOutage } from "../db/outage";
import { newId } from "../ids";
import { log } from "../log";
import { advanceCheck, releaseClaim } from "./advance-check";

const IDLE_MS = 1000;

/** Works on the model's check whenever that is unfinished. Stopping does not wait for the model: another replica goes on. */
export function keepChecked(model: Model): () => Promise<void> {
  let claim = newId();
  let isStopped = false;
  const work = async (): Promise<void> => {
    // A restart often brings the corrected key, so the first try does not wait for its turn.
    for (let isUrgent = true; !isStopped; isUrgent = false) {
      claim = newId();
      const hasAdvanced = await advanceCheck({ model }, { isUrgent, claim }).catch((err: unknown) => {
        log[isOutage(err) ? "debug" : "error"]({ err }, "the model's check failed to run");
      });
      if (!hasAdvanced) await sleep(IDLE_MS);
    }
  };
  void work();
  return async () => {
    isStopped = true;
    await releaseClaim(claim);
  };
}
