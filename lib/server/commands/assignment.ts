import { setTimeout as sleep } from "node:timers/promises";
import type { Submission } from "@/lib/domain/command";
import type { Caller } from "../auth/caller";
import { query, sql } from "../db/sql";
import { newId } from "../ids";
import { Problem } from "../problem";
import { type Candidate, chooseWorker } from "../workers/choose-worker";
import { HEARTBEAT_MS } from "../workers/presence";

export interface Assignment {
  workerId: string;
  sessionId: string;
}

function whyNoWorker(candidate: Candidate | undefined, { session, worker }: Submission): string {
  if (!candidate) {
    return worker === undefined
      ? "No worker serves you, so nothing ran. Start one with `caper up`, or with `caper worker` and a worker token of the same owner as this token, or ask an admin to share one."
      : `No worker with the name or id ${worker} serves you, so nothing ran. It needs a token of the same owner as this token, or an admin must share it.`;
  }
  const { machine, isHosted, serving, workerId, sessionWorkerId } = candidate;
  if (!serving) {
    return `This session's worker, ${machine}, has left or no longer serves you, so nothing ran. Name another worker, or use a new session name.`;
  }
  const remedy = isHosted ? "Wake its machine, or check its network." : "Start it with `caper worker` or `caper up`.";
  const isBound = session && worker === undefined && sessionWorkerId === workerId;
  const hint = isBound ? " This session stays on that worker; a new session name may get another." : "";
  return `The worker on ${machine} is offline, so nothing ran. ${remedy}${hint}`;
}

/** Finds the worker for a submission, and its session there. */
export async function assign(caller: Caller, submission: Submission): Promise<Assignment> {
  // A worker that was here a moment ago may only be changing replicas, or waiting for the app to come back.
  const patience = Date.now() + HEARTBEAT_MS + 500;
  for (;;) {
    const candidate = await chooseWorker(caller, submission);
    if (!candidate?.online || !candidate.serving) {
      if (!candidate?.seenLately || !candidate.serving || Date.now() > patience) {
        throw new Problem("no-worker", whyNoWorker(candidate, submission), { retryAfterSeconds: 2 });
      }
      await sleep(200);
      continue;
    }
    const { workerId, sessionId, sessionWorkerId } = candidate;
    if (sessionId && sessionWorkerId === workerId) return { workerId, sessionId };
    // A session moves only when its worker no longer serves the caller at all, or has left its name to another.
    await query(
      sessionId
        ? sql`UPDATE sessions SET worker_id = ${workerId} WHERE id = ${sessionId} AND worker_id = ${sessionWorkerId}`
        : sql`INSERT INTO sessions (id, submitter_id, name, worker_id)
            VALUES (${newId()}, ${caller.id}, ${submission.session ?? null}, ${workerId}) ON CONFLICT DO NOTHING`,
    );
  }
}
