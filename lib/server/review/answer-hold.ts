import type { Decision } from "@/lib/domain/command";
import type { DecisionOutcome } from "@/lib/domain/review/command-view";
import type { Caller } from "../auth/caller";
import { decideCommand } from "../commands/decide";
import { findCommand } from "../commands/record";
import { waitForCommand } from "../commands/wait";

/** Long enough to learn of a conflict before the reviewer moves on, and short enough not to keep them. */
const COMMIT_WAIT_SECONDS = 3;

export async function answerHold(viewer: Caller, id: string, decision: Decision): Promise<DecisionOutcome> {
  const before = await findCommand(id);
  const result = await decideCommand(viewer, id, decision);
  if (result === "awaiting_second_reviewer") return result;
  if (before?.hold === "connection") return decision.verdict === "commit" ? "allowed" : "denied";
  if (decision.verdict === "rollback") return "rolled_back";
  const { state } = await waitForCommand(viewer, id, { seconds: COMMIT_WAIT_SECONDS });
  return state === "committed" || state === "committing" ? state : "not_applied";
}
