import type { Decision } from "@/lib/domain/command";
import type { Policy } from "@/lib/domain/policy";
import { maskText } from "@/lib/domain/secrets/mask";
import { appendAudit } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { db, type Transaction } from "../db";
import { publish } from "../db/notifications";
import { storableText } from "../db/sql";
import { prepareAlwaysAllow } from "../network/always-allow";
import { settleConnection } from "../network/holds";
import { policyForReview } from "../policies/in-force";
import { Problem } from "../problem";
import type { CommandEvent } from "./events";
import { type CommandRecord, findCommand, isOwn, lockCommand, visibleTo } from "./record";
import { type Transition, transition } from "./transition";

export type DecisionResult = "decided" | "awaiting_second_reviewer";

async function whyNotHeld(tx: Transaction, { id, state, cause }: CommandRecord, reportHash: string): Promise<Problem> {
  const last = await tx.decision.findFirst({ where: { commandId: id, reportHash }, orderBy: { createdAt: "desc" } });
  const ended = cause === "expired" ? "The hold has expired." : cause === "cancelled" ? "It was cancelled." : undefined;
  const decided =
    last && `${last.deciderName} already decided to ${last.verdict === "commit" ? "commit" : "roll back"}.`;
  const message = `${ended ?? decided ?? "It does not wait for a decision."} The command is ${state.replace("_", " ")}.`;
  return new Problem("already-decided", message, { id });
}

function checkHold(caller: Caller, command: CommandRecord, decision: Decision, policy: Policy): void {
  const { id, reportHash, deadlineAt } = command;
  if (reportHash !== decision.reportHash) {
    const message = "This reportHash is not that of the report which is held now. Read the command again, then decide.";
    throw new Problem("stale-report", message, { id });
  }
  if (deadlineAt && deadlineAt < new Date()) throw new Problem("already-decided", "The hold has expired.", { id });
  if (decision.verdict === "commit" && policy.forbidSelfApproval && isOwn(caller, command)) {
    const message =
      "Policy forbids approving your own agent's commands. Ask another reviewer; you can still roll it back.";
    throw new Problem("self-approval", message, { id });
  }
}

function effectOf(command: CommandRecord, verdict: Decision["verdict"]): Pick<Transition, "to" | "set"> {
  const because = (verdictText: string): string => `${verdictText} ${command.reason ?? ""}`.trim();
  if (command.hold === "connection") {
    return verdict === "commit"
      ? { to: "running", set: { reason: null, score: null } }
      : { to: "rolling_back", set: { reason: because("A reviewer denied a connection and rolled this back.") } };
  }
  const set = { humanVerdict: verdict, decidedAt: new Date() };
  return verdict === "commit"
    ? { to: "committing", set: { ...set, reason: because("A reviewer approved this.") } }
    : { to: "rolling_back", set: { ...set, reason: because("A reviewer rolled this back.") } };
}

async function record(
  tx: Transaction,
  caller: Caller,
  id: string,
  decision: Decision,
  policy: Policy,
): Promise<DecisionResult> {
  const { verdict, reportHash } = decision;
  // The row lock puts two deciders in order, and the second then finds the command decided.
  const command = await lockCommand(tx, id);
  const { hold, score } = command;
  if (hold === null) throw await whyNotHeld(tx, command, reportHash);
  checkHold(caller, command, decision, policy);

  const key = { commandId: id, reportHash, deciderId: caller.userId ?? caller.id };
  const approvals = await tx.decision.findMany({ where: { commandId: id, reportHash, verdict: "commit" } });
  const needsTwo = verdict === "commit" && (score ?? 0) >= (policy.secondReviewerFrom ?? Number.POSITIVE_INFINITY);
  const isAlone = needsTwo && approvals.every(({ deciderId }) => deciderId === key.deciderId);
  if (isAlone && approvals.length > 0) {
    throw new Problem("already-decided", "You have approved this already. It waits for a second reviewer.", { id });
  }

  const comment = decision.comment?.trim() ? storableText(maskText(decision.comment.trim())) : undefined;
  const scope = hold === "connection" ? (decision.scope ?? "once") : undefined;
  const answer = { deciderName: caller.name, hold, verdict, scope, comment, createdAt: new Date() };
  await tx.decision.upsert({
    where: { commandId_reportHash_deciderId: key },
    create: { ...key, ...answer },
    update: answer,
  });

  const kind = hold === "connection" ? "network.decision" : "command.decision";
  const entry = { kind, actor: caller.actor, reason: comment, data: { verdict, reportHash, scope } };
  if (isAlone) {
    await appendAudit(tx, { ...entry, commandId: id });
    return "awaiting_second_reviewer";
  }
  const { to, set } = effectOf(command, verdict);
  const also = hold === "connection" ? [settleConnection(reportHash, decision)] : [];
  await transition({ ...entry, id, from: "held", to, set: { ...set, comment }, also }, tx);
  return "decided";
}

/** A person's answer to a hold, whether of a report or of a live connection. */
export async function decideCommand(caller: Caller, id: string, decision: Decision): Promise<DecisionResult> {
  authorize(caller, "decide");
  const command = visibleTo(caller, await findCommand(id));
  const { workerId, hold, reportHash } = command;
  const { policy } = await policyForReview(command);
  const isForGood = decision.verdict === "commit" && decision.scope === "project";
  const isCurrent = hold === "connection" && reportHash === decision.reportHash;
  const saveRules = isForGood && isCurrent ? await prepareAlwaysAllow(caller, id, reportHash) : undefined;
  const result = await db.$transaction((tx) => record(tx, caller, id, decision, policy));
  if (result === "decided") await saveRules?.();
  if (result === "awaiting_second_reviewer") {
    await publish("commands", { id, from: "held", state: "held", workerId, answered: false } satisfies CommandEvent);
  }
  return result;
}
