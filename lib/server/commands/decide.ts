import type { Decision } from "@/lib/domain/command";
import type { Policy } from "@/lib/domain/policy";
import { narrowest, type Scope } from "@/lib/domain/review/answers";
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
import { isSelfApproval, needsTwoReviewers, standingApprovals } from "../review/approvals";
import type { CommandEvent } from "./events";
import { type CommandRecord, findCommand, lockCommand, visibleTo } from "./record";
import { type Transition, transition } from "./transition";

export type DecisionResult = "decided" | "awaiting_second_reviewer";

/** A decision, and where the person gave it. */
type Answer = Decision & { via: "dashboard" | "token" | "prompt" };

const DEEDS = {
  report: { commit: "commit", rollback: "roll back" },
  connection: { commit: "allow the connection", rollback: "deny the connection" },
};

async function whyNotHeld(tx: Transaction, command: CommandRecord, reportHash: string): Promise<Problem> {
  const { id, state, cause } = command;
  const last = await tx.decision.findFirst({ where: { commandId: id, reportHash }, orderBy: { createdAt: "desc" } });
  const ended = cause === "expired" ? "The hold has expired." : cause === "cancelled" ? "It was cancelled." : undefined;
  const deed = last && DEEDS[last.hold][last.verdict === "commit" ? "commit" : "rollback"];
  const decided = last && `${last.deciderName} already decided to ${deed}.`;
  const message = `${ended ?? decided ?? "It does not wait for a decision."} The command is ${state.replace("_", " ")}.`;
  return new Problem("already-decided", message, { id });
}

function checkHold({ id, reportHash, deadlineAt }: CommandRecord, decision: Decision): void {
  if (reportHash !== decision.reportHash) {
    const message = "This reportHash is not that of the report which is held now. Read the command again, then decide.";
    throw new Problem("stale-report", message, { id });
  }
  if (deadlineAt && deadlineAt < new Date()) throw new Problem("already-decided", "The hold has expired.", { id });
}

/** The other people's approvals that this one joins, or "alone" if policy needs one and there is none. */
export async function joinedApprovals(
  caller: Caller,
  command: CommandRecord,
  policy: Policy,
  tx?: Transaction,
): Promise<Awaited<ReturnType<typeof standingApprovals>> | "alone"> {
  const { id } = command;
  if (policy.forbidSelfApproval && (await isSelfApproval(caller, command, tx))) {
    const message =
      "Policy forbids approving your own agent's commands. Ask another reviewer; you can still roll it back.";
    throw new Problem("self-approval", message, { id });
  }
  const standing = await standingApprovals(command, policy, tx);
  const others = standing.filter(({ deciderId }) => deciderId !== (caller.userId ?? caller.id));
  if (others.length > 0 || !needsTwoReviewers(command, policy)) return others;
  if (standing.length === 0) return "alone";
  throw new Problem("already-decided", "You have approved this already. It waits for a second reviewer.", { id });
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
  decision: Answer,
  policy: Policy,
): Promise<{ result: DecisionResult; granted?: Scope }> {
  const { verdict, reportHash, via } = decision;
  // The row lock puts two deciders in order, and the second then finds the command decided.
  const command = await lockCommand(tx, id);
  const { hold } = command;
  if (hold === null) throw await whyNotHeld(tx, command, reportHash);
  checkHold(command, decision);
  const joined = verdict === "commit" ? await joinedApprovals(caller, command, policy, tx) : [];

  const key = { commandId: id, reportHash, deciderId: caller.userId ?? caller.id };
  const comment = decision.comment?.trim() ? storableText(maskText(decision.comment.trim())) : null;
  const scope = hold === "connection" && verdict === "commit" ? (decision.scope ?? "once") : undefined;
  const answer = { deciderName: caller.name, hold, verdict, scope: scope ?? null, comment, createdAt: new Date() };
  await tx.decision.upsert({
    where: { commandId_reportHash_deciderId: key },
    create: { ...key, ...answer },
    update: answer,
  });

  const subject = hold === "connection" ? "network" : "command";
  const entry = { actor: caller.actor, reason: comment };
  if (joined === "alone") {
    const data = { reportHash, scope, via, deciderId: key.deciderId };
    await appendAudit(tx, { ...entry, kind: `${subject}.first_approval`, commandId: id, data });
    return { result: "awaiting_second_reviewer" };
  }
  const granted = scope && narrowest([scope, ...joined.map((approval) => approval.scope)]);
  const approvers = joined.map(({ deciderId, deciderName }) => ({ id: deciderId, name: deciderName }));
  const data = {
    ...{ verdict, reportHash, scope: granted, via, deciderId: key.deciderId },
    ...(scope !== granted && { chosenScope: scope }),
    ...(approvers.length > 0 && { approvers }),
  };
  const words = [...joined.map((approval) => approval.comment), comment].filter(Boolean).join("\n") || null;
  const { to, set } = effectOf(command, verdict);
  // Words about a connection that was let through are none about the verdict that the command has yet to get.
  const also = hold === "connection" ? [settleConnection(reportHash, { verdict, scope: granted, comment: words })] : [];
  const told = { ...set, comment: granted ? null : words };
  await transition({ ...entry, kind: `${subject}.decision`, data, id, from: "held", to, set: told, also }, tx);
  return { result: "decided", granted };
}

/** A person's answer to a hold, whether of a report or of a live connection. */
export async function decideCommand(
  caller: Caller,
  id: string,
  decision: Decision,
  via: Answer["via"] = caller.tokenId ? "token" : "dashboard",
): Promise<DecisionResult> {
  authorize(caller, "decide");
  const command = visibleTo(caller, await findCommand(id));
  const { workerId, hold, reportHash } = command;
  const { policy } = await policyForReview(command);
  const isForGood = decision.verdict === "commit" && decision.scope === "project";
  const isCurrent = hold === "connection" && reportHash === decision.reportHash;
  const saveRules = isForGood && isCurrent ? await prepareAlwaysAllow(caller, id, reportHash) : undefined;
  const { result, granted } = await db.$transaction((tx) => record(tx, caller, id, { ...decision, via }, policy));
  if (granted === "project") await saveRules?.();
  if (result === "awaiting_second_reviewer") {
    await publish("commands", { id, from: "held", state: "held", workerId, answered: false } satisfies CommandEvent);
  }
  return result;
}
