import { setTimeout as sleep } from "node:timers/promises";
import type { Submission } from "@/lib/domain/command";
import type { Caller } from "../auth/caller";
import { query, sql } from "../db/sql";
import { newId } from "../ids";
import { Problem } from "../problem";
import { HEARTBEAT_MS } from "../workers/presence";
import { serves } from "../workers/serving";

export interface Assignment {
  workerId: string;
  sessionId: string;
}

interface Candidate {
  workerId: string;
  machine: string;
  online: boolean;
  seenLately: boolean;
  sessionId: string | null;
  sessionWorkerId: string | null;
}

/**
 * The session's own worker, else one on the caller's machine, else any that is online. The first two win even when
 * they are offline: the same path on another machine is another folder.
 */
async function bestWorker(caller: Caller, { session = null, machine }: Submission): Promise<Candidate | undefined> {
  const [best] = await query<Candidate>(sql`
    WITH named AS (SELECT id, worker_id FROM sessions WHERE submitter_id = ${caller.id} AND name = ${session}::text),
    best AS (
      SELECT w.id, w.machine, w.online_until FROM workers w JOIN tokens t ON t.id = w.token_id
      WHERE ${serves(caller)}
      ORDER BY w.id = (SELECT worker_id FROM named) DESC, w.machine = ${machine ?? ""} DESC,
        w.online_until > now() DESC, t.owner_id IS NOT DISTINCT FROM ${caller.userId}::text DESC,
        hashtext(w.id || ${`${caller.id}/${session}`}::text)
      LIMIT 1
    )
    SELECT best.id AS "workerId", machine, online_until > now() AS online,
      online_until > now() - interval '1 minute' AS "seenLately",
      coalesce(named.id, unnamed.id) AS "sessionId", coalesce(named.worker_id, unnamed.worker_id) AS "sessionWorkerId"
    FROM best LEFT JOIN named ON true LEFT JOIN sessions unnamed
      ON ${session === null}::boolean AND unnamed.name IS NULL
      AND unnamed.submitter_id = ${caller.id} AND unnamed.worker_id = best.id`);
  return best;
}

function noWorker(candidate: Candidate | undefined, { session }: Submission): Problem {
  const cause = candidate
    ? `The worker on ${candidate.machine} is offline, so nothing ran. Start it with \`caper worker\` or \`caper up\`.`
    : "No worker serves you, so nothing ran. Start one with `caper up`, or with `caper worker` and a worker token of the same owner as this token, or ask an admin to share one.";
  const isBound = session && candidate?.sessionWorkerId === candidate?.workerId && candidate;
  const hint = isBound ? " This session stays on that worker; a new session name may get another." : "";
  return new Problem("no-worker", cause + hint, { retryAfterSeconds: 2 });
}

/** Finds the worker for a submission, and its session there. */
export async function assign(caller: Caller, submission: Submission): Promise<Assignment> {
  // A worker that was here a moment ago may only be changing replicas, or waiting for the app to come back.
  const patience = Date.now() + HEARTBEAT_MS + 500;
  for (;;) {
    const candidate = await bestWorker(caller, submission);
    if (!candidate?.online) {
      if (!candidate?.seenLately || Date.now() > patience) throw noWorker(candidate, submission);
      await sleep(200);
      continue;
    }
    const { workerId, sessionId, sessionWorkerId } = candidate;
    if (sessionId && sessionWorkerId === workerId) return { workerId, sessionId };
    // A session moves only when its worker no longer serves the caller at all.
    await query(
      sessionId
        ? sql`UPDATE sessions SET worker_id = ${workerId} WHERE id = ${sessionId} AND worker_id = ${sessionWorkerId}`
        : sql`INSERT INTO sessions (id, submitter_id, name, worker_id)
            VALUES (${newId()}, ${caller.id}, ${submission.session ?? null}, ${workerId}) ON CONFLICT DO NOTHING`,
    );
  }
}
