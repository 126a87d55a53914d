import type { Policy } from "@/lib/domain/policy";
import type { Person } from "@/lib/domain/review/live";
import { rolesWith } from "@/lib/domain/roles";
import type { Decision } from "@/lib/generated/prisma/client";
import type { Caller } from "../auth/caller";
import { type CommandRecord, isOwn } from "../commands/record";
import { db, type Transaction } from "../db";

type Owned = Pick<CommandRecord, "ownerId">;

/**
 * The person whose agent this is. A token that nobody owns, such as the one that `caper up` writes, was made on the
 * server's machine, and so is that of the admin whom that machine's sign-in link names.
 */
export async function personBehind({ ownerId }: Owned, tx: Transaction = db): Promise<string | undefined> {
  if (ownerId !== null) return ownerId;
  const where = { role: "admin", disabledAt: null } as const;
  return (await tx.user.findFirst({ where, orderBy: { createdAt: "asc" }, select: { id: true } }))?.id;
}

/** A reviewer's token that nobody owns is that same admin's. */
export async function isSelfApproval(caller: Caller, command: CommandRecord, tx?: Transaction): Promise<boolean> {
  if (isOwn(caller, command)) return true;
  return (await personBehind({ ownerId: caller.userId }, tx)) === (await personBehind(command, tx));
}

export function needsTwoReviewers({ score }: Pick<CommandRecord, "score">, { secondReviewerFrom }: Policy): boolean {
  return secondReviewerFrom !== null && (score ?? 0) >= secondReviewerFrom;
}

/** The approvals of the held report by those who could still give them, oldest first. */
export async function standingApprovals(
  command: Owned & Pick<CommandRecord, "id" | "reportHash">,
  { forbidSelfApproval }: Policy,
  tx: Transaction = db,
): Promise<Decision[]> {
  const given = await tx.decision.findMany({
    where: { commandId: command.id, reportHash: command.reportHash ?? "", verdict: "commit" },
    orderBy: { createdAt: "asc" },
  });
  if (given.length === 0) return [];
  const deciders = { id: { in: given.map(({ deciderId }) => deciderId) }, role: { in: [...rolesWith("decide")] } };
  const people = await tx.user.findMany({ where: { ...deciders, disabledAt: null }, select: { id: true } });
  const tokens = await tx.token.findMany({ where: { ...deciders, revokedAt: null }, select: { id: true } });
  const [author, firstAdmin] = [await personBehind(command, tx), await personBehind({ ownerId: null }, tx)];
  const able = [
    ...people.filter(({ id }) => !forbidSelfApproval || id !== author),
    ...(forbidSelfApproval && author === firstAdmin ? [] : tokens),
  ].map(({ id }) => id);
  return given.filter(({ deciderId }) => able.includes(deciderId));
}

/** The approval that waits for a second one. */
export async function firstApproval(
  command: Parameters<typeof standingApprovals>[0] & Pick<CommandRecord, "score">,
  policy: Policy,
): Promise<Person | null> {
  const [first, second] = needsTwoReviewers(command, policy) ? await standingApprovals(command, policy) : [];
  return first && !second ? { id: first.deciderId, name: first.deciderName } : null;
}
