import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, type Submission } from "@/lib/domain/command";
import { sha256 } from "@/lib/domain/common/sha256";
import { pathsNamedBy } from "@/lib/domain/policies/coverage";
import { maskText } from "@/lib/domain/secrets/mask";
import type { Errand } from "@/lib/domain/tool-call";
import type { RunInstruction } from "@/lib/domain/worker-protocol";
import { insertAudit } from "../audit/append";
import { submitted } from "../audit/written";
import { authorize, type Caller } from "../auth/caller";
import { query, sql, violates } from "../db/sql";
import { newId } from "../ids";
import { metrics } from "../metrics";
import { activePolicies } from "../policies/in-force";
import { Problem } from "../problem";
import { fingerprint, seal } from "../secret";
import { settings } from "../settings";
import { type Assignment, assign } from "./assignment";
import { announceExpression, announceLocally } from "./events";
import { countSubmission, SESSIONS_PER_SUBMITTER } from "./rate-limit";
import { THIS_TRANSACTION } from "./record";

/** A submission, or a tool's call in the shape of one. */
export interface Action extends Submission {
  errand?: Errand;
  /** Of a call that changes no file. */
  callHash?: string;
  /** In place of the session that the caller would get. */
  assignment?: Assignment;
}

export interface Idempotency {
  key: string;
  fingerprint: string;
}

export function idempotencyOf(caller: Caller, key: string, action: Action): Idempotency {
  const { command, cwd, task, session, timeoutMs, stdinBase64, background = false, pinCwd = false, errand } = action;
  const parts = [command, cwd, task, session, timeoutMs, stdinBase64, background, pinCwd, ...(errand ? [errand] : [])];
  if (action.worker !== undefined) parts.push(action.worker);
  return { key: sha256(`${caller.id}/${key}`), fingerprint: fingerprint(JSON.stringify(parts)) };
}

async function findEarlier(idempotency: Idempotency): Promise<string | undefined> {
  const [earlier] = await query<{ id: string; fingerprint: string }>(
    sql`SELECT id, fingerprint FROM commands WHERE idempotency_key = ${idempotency.key}`,
  );
  if (earlier && earlier.fingerprint !== idempotency.fingerprint) {
    const message = "This Idempotency-Key was used for a different command, so nothing ran. Use a new key.";
    throw new Problem("idempotency-mismatch", message, { id: earlier.id });
  }
  return earlier?.id;
}

async function queue(caller: Caller, submission: Action, idempotency?: Idempotency): Promise<string> {
  const { command, cwd, stdinBase64, errand, task = null, session = null, background = false } = submission;
  const { turn = null, callHash = null } = submission;
  countSubmission(caller.id, session);
  const [{ workerId, sessionId }, policies] = await Promise.all([
    submission.assignment ?? assign(caller, submission),
    activePolicies(),
  ]);
  const id = newId();
  const timeoutMs = submission.timeoutMs ?? (background ? MAX_TIMEOUT_MS : DEFAULT_TIMEOUT_MS);
  const run: RunInstruction = {
    kind: "run",
    id,
    sessionId,
    carryState: session !== null && !errand,
    pinCwd: submission.pinCwd,
    command,
    errand,
    turn,
    task,
    taskByAgent: submission.taskByAgent,
    cwd,
    timeoutMs,
    stdinBase64,
    sealedEnvironment: submission.sealedEnvironment,
    background,
    confinedTo: submission.confinedTo,
    policyPaths: pathsNamedBy(policies),
  };
  const tool = errand?.tool ?? null;
  const stored = { command: maskText(command), task: task && maskText(task), cwd, background, sessionName: session };
  const ownerId = caller.enrolled?.ownerId ?? caller.userId;
  const wrote = submitted({
    ...stored,
    tool,
    turn,
    tokenId: caller.tokenId,
    ownerId,
    submitterName: caller.name,
  });
  // Only the report can tell which words of the command are secrets, so none of them is in this entry.
  const entry = {
    kind: "command.submitted",
    actor: caller.actor,
    commandId: id,
    data: { to: "queued", sessionId, workerId, wrote },
  };
  const { queueLimit } = settings();
  const queued = await query(sql`
    WITH added AS (
      INSERT INTO commands (id, state, command, task, cwd, session_id, worker_id, token_id, owner_id, submitter_name,
        background, sealed, idempotency_key, fingerprint, written_by, tool, turn, call_hash)
      SELECT ${id}, 'queued', ${stored.command}, ${stored.task}, ${cwd}, ${sessionId}, ${workerId},
        ${caller.tokenId}, ${ownerId}, ${caller.name}, ${background}, ${seal(JSON.stringify(run), id)},
        ${idempotency?.key ?? null}, ${idempotency?.fingerprint ?? null}, ${THIS_TRANSACTION},
        ${tool}, ${turn}, ${callHash}
      FROM commands WHERE worker_id = ${workerId} AND state = 'queued'
      HAVING count(*) FILTER (WHERE session_id = ${sessionId}) < ${queueLimit}
        AND count(*) FILTER (WHERE coalesce(token_id, owner_id) = ${caller.id}) < ${queueLimit * SESSIONS_PER_SUBMITTER}
      RETURNING id, state, worker_id
    ), audited AS (${insertAudit([entry], sql`added`)})
    SELECT ${announceExpression(null, false, true)} FROM added c`);
  if (queued.length === 0) {
    throw new Problem(
      "queue-full",
      `Too many commands are waiting to start: the limit is ${queueLimit} for a session and ${queueLimit * SESSIONS_PER_SUBMITTER} for a token. Wait for some to finish.`,
      { retryAfterSeconds: 1 },
    );
  }
  announceLocally({ id, from: null, state: "queued", workerId, answered: false });
  metrics().transitions.inc({ state: "queued" });
  return id;
}

/** Queues a command and returns its id. With a key that was seen before, it returns the first command's id instead. */
export async function submitCommand(caller: Caller, submission: Action, idempotencyKey?: string): Promise<string> {
  authorize(caller, "submit");
  if (!idempotencyKey) return queue(caller, submission);
  const idempotency = idempotencyOf(caller, idempotencyKey, submission);
  try {
    return await queue(caller, submission, idempotency);
  } catch (error) {
    // A retry gets its first command even when a new one would be refused.
    const mayBeRetry = error instanceof Problem || violates(error, "commands_idempotency_key");
    const earlier = mayBeRetry ? await findEarlier(idempotency) : undefined;
    if (!earlier) throw error;
    return earlier;
  }
}
