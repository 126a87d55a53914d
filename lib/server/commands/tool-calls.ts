import { describeCall, type ToolCall } from "@/lib/domain/tool-call";
import { insertAudit } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { query, sql } from "../db/sql";
import { fingerprint } from "../secret";
import { assign } from "./assignment";
import { type Idempotency, idempotencyOf, submitCommand } from "./submit";

const APPROVAL_LASTS = "1 hour";

/**
 * Spends a person's approval of this very call, which the agent could not wait for. The command takes over the key, since
 * one call can reach Caper twice.
 */
async function clearApproved(
  caller: Caller,
  sessionId: string,
  callHash: string,
  repeat?: Idempotency,
): Promise<string | undefined> {
  const [approved] = await query<{ id: string }>(sql`
    SELECT id FROM commands
    WHERE session_id = ${sessionId} AND call_hash = ${callHash} AND NOT cleared AND state = 'committed'
      AND finished_at > now() - ${APPROVAL_LASTS}::interval
      AND NOT EXISTS (SELECT FROM commands WHERE idempotency_key = ${repeat?.key ?? null})
    ORDER BY id LIMIT 1`);
  if (!approved) return undefined;
  const entry = { kind: "command.cleared", actor: caller.actor, commandId: approved.id };
  const [spent] = await query<{ id: string }>(sql`
    WITH spent AS (
      UPDATE commands SET cleared = true, idempotency_key = ${repeat?.key ?? null}, fingerprint = ${repeat?.fingerprint ?? null}
      WHERE id = ${approved.id} AND NOT cleared RETURNING id
    ),
    audited AS (${insertAudit([entry], sql`spent`)})
    SELECT id FROM spent`);
  return spent?.id;
}

/** Queues the call as a command, and returns its id. */
export async function submitToolCall(caller: Caller, call: ToolCall, idempotencyKey?: string): Promise<string> {
  authorize(caller, "submit");
  const { tool, effect, ...context } = call;
  const action = { ...context, command: describeCall(call), errand: { tool, effect } };
  if (effect.kind === "edit") return submitCommand(caller, action, idempotencyKey);
  const [assignment, callHash] = [await assign(caller, action), fingerprint(JSON.stringify(effect))];
  const repeat = idempotencyKey ? idempotencyOf(caller, idempotencyKey, action) : undefined;
  const approved = await clearApproved(caller, assignment.sessionId, callHash, repeat);
  return approved ?? submitCommand(caller, { ...action, assignment, callHash }, idempotencyKey);
}
