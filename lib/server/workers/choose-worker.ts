import type { Submission } from "@/lib/domain/command";
import { listOf } from "@/lib/domain/common/wording";
import type { Caller } from "../auth/caller";
import { query, type Sql, sql } from "../db/sql";
import { Problem } from "../problem";
import { IS_HOSTED, serves, servesUnasked } from "./serving";

export interface Candidate {
  workerId: string;
  machine: string;
  online: boolean;
  seenLately: boolean;
  isHosted: boolean;
  isOwn: boolean;
  /** False only for a session's hosted worker, which the session stays with whatever happens. */
  serving: boolean;
  sessionId: string | null;
  sessionWorkerId: string | null;
}

const WORKERS = sql`workers w JOIN tokens t ON t.id = w.token_id`;
const SESSION_WORKER = sql`(SELECT worker_id FROM named)`;

/** The workers that `found` selects, each with the caller's session. */
function withSessions(caller: Caller, session: string | null, found: Sql): Promise<Candidate[]> {
  return query<Candidate>(sql`
    WITH named AS (SELECT id, worker_id FROM sessions WHERE submitter_id = ${caller.id} AND name = ${session}::text),
    found AS (${found})
    SELECT found.id AS "workerId", machine, online_until > now() AS online, hosted AS "isHosted", serving,
      owner_id IS NOT DISTINCT FROM ${caller.userId}::text AS "isOwn",
      online_until > now() - interval '1 minute' AS "seenLately",
      coalesce(named.id, unnamed.id) AS "sessionId", coalesce(named.worker_id, unnamed.worker_id) AS "sessionWorkerId"
    FROM found LEFT JOIN named ON true LEFT JOIN sessions unnamed
      ON ${session === null}::boolean AND unnamed.name IS NULL
      AND unnamed.submitter_id = ${caller.id} AND unnamed.worker_id = found.id
    ORDER BY online_until DESC`);
}

function selectWorkers(caller: Caller, condition: Sql): Sql {
  return sql`
    SELECT w.id, w.machine, w.online_until, t.owner_id, ${IS_HOSTED} AS hosted, (${serves(caller)}) IS TRUE AS serving
    FROM ${WORKERS} WHERE ${condition}`;
}

/**
 * The session's own worker, else one on the caller's machine, else any that is online. The first two win even when
 * they are offline: the same path on another machine is another folder.
 */
async function bestWorker(caller: Caller, { session = null, machine }: Submission): Promise<Candidate | undefined> {
  const usual = selectWorkers(caller, servesUnasked(caller));
  const hosted = selectWorkers(caller, sql`w.id = ${SESSION_WORKER} AND ${IS_HOSTED}`);
  const found = sql`
    SELECT * FROM (${usual} UNION ALL ${hosted}) w
    ORDER BY id = ${SESSION_WORKER} DESC, machine = ${machine ?? ""} DESC, online_until > now() DESC,
      owner_id IS NOT DISTINCT FROM ${caller.userId}::text DESC, hashtext(id || ${`${caller.id}/${session}`}::text)
    LIMIT 1`;
  return (await withSessions(caller, session, found))[0];
}

/** A name means the caller's own worker before another's, and, as it can outlive a machine, the one that has it now. */
async function namedWorker(caller: Caller, name: string, session: string | null): Promise<Candidate | undefined> {
  const condition = sql`${serves(caller)} AND (w.id = ${name} OR lower(w.machine) = lower(${name}) OR w.id = ${SESSION_WORKER})`;
  const found = await withSessions(caller, session, selectWorkers(caller, condition));
  const byId = found.filter(({ workerId }) => workerId === name);
  const byName = found.filter(({ machine }) => machine.toLowerCase() === name.toLowerCase());
  const matches = [byId, byName.filter(({ isOwn }) => isOwn), byName].find((list) => list.length > 0) ?? [];
  const bound = found.find(({ workerId, sessionWorkerId }) => session !== null && workerId === sessionWorkerId);
  if (bound && matches.length > 0 && !matches.includes(bound)) {
    const message = `This session is on the worker ${bound.machine} (${bound.workerId}), so nothing ran. Use another session name for ${name}.`;
    throw new Problem("wrong-state", message);
  }
  const present = matches.filter(({ seenLately }) => seenLately);
  if (bound && present.includes(bound)) return bound;
  if (present.length < 2) return matches[0];
  const ids = listOf(present.map(({ workerId }) => workerId));
  throw new Problem("invalid-request", `Several workers are named ${name}, so nothing ran. Give one's id: ${ids}.`);
}

export function chooseWorker(caller: Caller, submission: Submission): Promise<Candidate | undefined> {
  const { worker, session = null } = submission;
  // An empty name is most likely a variable that was not set, and any other worker would be the wrong one.
  if (worker?.trim() === "") throw new Problem("invalid-request", "worker is empty; give a name, or leave it out.");
  return worker === undefined ? bestWorker(caller, submission) : namedWorker(caller, worker.trim(), session);
}
