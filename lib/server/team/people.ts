import { tokenRolesFor } from "@/lib/domain/roles";
import type { User } from "@/lib/generated/prisma/client";
import { appendAudit } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { db, type Transaction } from "../db";
import { Problem, parseOrRefuse } from "../problem";
import { personRoleSchema } from "./person";
import { revokeMatching } from "./tokens";

export function listPeople(): Promise<User[]> {
  return db.user.findMany({ orderBy: [{ disabledAt: { sort: "desc", nulls: "first" } }, { name: "asc" }] });
}

/** Returns the person as they were. Refuses a change that would leave the team without an admin. */
async function update(tx: Transaction, id: string, data: Partial<Pick<User, "role" | "disabledAt">>): Promise<User> {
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

export async function changeRole(caller: Caller, userId: string, newRole: string): Promise<void> {
  authorize(caller, "manageTeam");
  const role = parseOrRefuse(personRoleSchema, newRole);
  await db.$transaction(async (tx) => {
    const { email, role: previousRole } = await update(tx, userId, { role });
    if (previousRole === role) return;
    const tooStrong = { ownerId: userId, role: { notIn: [...tokenRolesFor(role)] } };
    await revokeMatching(tx, caller.actor, tooStrong, "Its owner's role changed.");
    await appendAudit(tx, {
      kind: "user.role_changed",
      actor: caller.actor,
      data: { userId, email, previousRole, role },
    });
  });
}

/** Disabling signs the person out everywhere and revokes their tokens. */
export async function setDisabled(caller: Caller, userId: string, disabled: boolean): Promise<void> {
  authorize(caller, "manageTeam");
  await db.$transaction(async (tx) => {
    const { email } = await update(tx, userId, { disabledAt: disabled ? new Date() : null });
    if (disabled) {
      await tx.browserSession.deleteMany({ where: { userId } });
      await revokeMatching(tx, caller.actor, { ownerId: userId }, "Its owner was disabled.");
    }
    await appendAudit(tx, {
      kind: disabled ? "user.disabled" : "user.enabled",
      actor: caller.actor,
      data: { userId, email },
    });
  });
}
