import { type PersonRole, type Role, tokenRolesFor } from "@/lib/domain/roles";
import type { User } from "@/lib/generated/prisma/client";
import { type Actor, appendAudit, SYSTEM } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { db, type Transaction } from "../db";
import { Problem, parseOrRefuse } from "../problem";
import { revokeInvitationsBy } from "./invitations";
import { personActor, personRoleSchema } from "./person";
import { revokeMatching } from "./tokens";

export function listPeople(): Promise<User[]> {
  return db.user.findMany({ orderBy: [{ disabledAt: { sort: "desc", nulls: "first" } }, { name: "asc" }] });
}

/** Returns the person as they were. Refuses a change that would leave the team without an admin. */
async function update(
  tx: Transaction,
  id: string,
  data: Partial<Pick<User, "role" | "roleFromGroups" | "disabledAt">>,
): Promise<User> {
  // Two admins who demote each other at once must not both succeed.
  await tx.$queryRaw`SELECT id FROM users WHERE role = 'admin' ORDER BY id FOR NO KEY UPDATE`;
  const before = await tx.user.findUnique({ where: { id } });
  if (!before) throw new Problem("not-found", "There is no such person. Reload the page.");
  await tx.user.update({ where: { id }, data });
  if ((await tx.user.count({ where: { role: "admin", disabledAt: null } })) === 0) {
    throw new Problem("wrong-state", "The team needs an admin. Make someone else an admin first.");
  }
  return before;
}

/** Revokes a person's open invitations, and their tokens but for those with a `kept` role. */
async function takeRights(
  tx: Transaction,
  actor: Actor,
  { userId, kept, cause }: { userId: string; kept: readonly Role[]; cause: string },
): Promise<void> {
  const invited = await revokeInvitationsBy(tx, userId);
  await revokeMatching(tx, actor, { ownerId: userId, role: { notIn: [...kept] } }, `Its owner${cause}.`);
  for (const email of invited) {
    await appendAudit(tx, { kind: "invitation.revoked", actor, reason: `Its maker${cause}.`, data: { email } });
  }
}

function setRole(actor: Actor, userId: string, role: PersonRole, roleFromGroups: boolean): Promise<void> {
  return db.$transaction(async (tx) => {
    const { email, role: previousRole } = await update(tx, userId, { role, roleFromGroups });
    if (previousRole === role) return;
    if (role !== "admin") await takeRights(tx, actor, { userId, kept: tokenRolesFor(role), cause: "'s role changed" });
    await appendAudit(tx, {
      kind: "user.role_changed",
      actor,
      reason: roleFromGroups ? "Their groups at the sign-in provider give this role." : undefined,
      data: { userId, email, previousRole, role },
    });
  });
}

export async function changeRole(caller: Caller, userId: string, role: string): Promise<void> {
  authorize(caller, "manageTeam");
  await setRole(caller.actor, userId, parseOrRefuse(personRoleSchema, role), false);
}

/** The last admin stays one, whatever their groups. */
export async function followGroups(userId: string, role: PersonRole): Promise<void> {
  await setRole(SYSTEM, userId, role, true).catch((error: unknown) => {
    if (!(error instanceof Problem && error.code === "wrong-state")) throw error;
  });
}

/** For someone whose groups no longer give a role. They are not disabled, so rejoining a group lets them back in. */
export function shutOut(person: User, { revokeTokens }: { revokeTokens: boolean }): Promise<void> {
  const userId = person.id;
  return db.$transaction(async (tx) => {
    await tx.browserSession.deleteMany({ where: { userId } });
    if (revokeTokens) await takeRights(tx, SYSTEM, { userId, kept: [], cause: " left Caper's groups" });
    const reason = "The sign-in provider named no group of theirs that gives a role.";
    await appendAudit(tx, { kind: "user.sign_in_failed", actor: personActor(person), reason });
  });
}

/** Disabling signs the person out everywhere and revokes their tokens and open invitations. */
export async function setDisabled(caller: Caller, userId: string, disabled: boolean): Promise<void> {
  authorize(caller, "manageTeam");
  await db.$transaction(async (tx) => {
    const { email } = await update(tx, userId, { disabledAt: disabled ? new Date() : null });
    if (disabled) {
      await tx.browserSession.deleteMany({ where: { userId } });
      await takeRights(tx, caller.actor, { userId, kept: [], cause: " was disabled" });
    }
    await appendAudit(tx, {
      kind: disabled ? "user.disabled" : "user.enabled",
      actor: caller.actor,
      data: { userId, email },
    });
  });
}
