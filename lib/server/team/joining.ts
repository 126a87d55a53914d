import type { User } from "@/lib/generated/prisma/client";
import { appendAudit } from "../audit/append";
import { db } from "../db";
import { newId } from "../ids";
import { closeInvitationTo } from "./invitations";
import { claimName } from "./names";
import { personActor } from "./person";

export type Newcomer = Pick<User, "name" | "email" | "role" | "roleFromGroups">;

/** A password's hash, or an identity at the OIDC provider. */
type WayIn = { providerId: string } & ({ password: string } | { accountId: string });

/** Null if the address is on the team already, or if the person needs an invitation and it has been closed. */
export function addPerson(newcomer: Newcomer, wayIn: WayIn, invitationId: string | undefined): Promise<User | null> {
  const [id, { email, role }] = [newId(), newcomer];
  return db.$transaction(async (tx) => {
    const invitation = await closeInvitationTo(tx, email, invitationId);
    if (invitationId !== undefined && !invitation) return null;
    const name = await claimName(tx, { ...newcomer, id });
    const data = { ...newcomer, id, name, emailVerified: true };
    const [person] = await tx.user.createManyAndReturn({ data, skipDuplicates: true });
    if (!person) return null;
    await tx.account.create({ data: { id: newId(), userId: id, accountId: id, ...wayIn } });
    await appendAudit(tx, {
      kind: "user.created",
      actor: personActor(person),
      data: { userId: id, email, role, invitedBy: invitation?.invitedBy, fromGroups: person.roleFromGroups },
    });
    return person;
  });
}
