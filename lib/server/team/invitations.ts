import { z } from "zod";
import { sha256 } from "@/lib/domain/common/sha256";
import type { Invitation, Prisma } from "@/lib/generated/prisma/client";
import { appendAudit } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { db, type Transaction } from "../db";
import { newId, newSecret } from "../ids";
import { Problem, parseOrRefuse } from "../problem";
import { settings } from "../settings";
import { emailSchema, personActor, personRoleSchema } from "./person";

const LIFETIME_MS = 7 * 24 * 60 * 60_000;
const requestSchema = z.object({ email: emailSchema, role: personRoleSchema });

export type OpenInvitation = Omit<Invitation, "secretHash">;

function open(): Prisma.InvitationWhereInput {
  return { acceptedAt: null, revokedAt: null, expiresAt: { gt: new Date() } };
}

/** Caper sends no mail: the admin passes the link on. A new invitation replaces an earlier one to the same address. */
export async function invite(caller: Caller, request: { email: string; role: string }): Promise<{ url: string }> {
  authorize(caller, "manageTeam");
  const { email, role } = parseOrRefuse(requestSchema, request);
  if (await db.user.findUnique({ where: { email } })) {
    throw new Problem("wrong-state", `${email} is on the team already. Change their role instead.`);
  }
  const secret = newSecret();
  const expiresAt = new Date(Date.now() + LIFETIME_MS);
  await db.$transaction(async (tx) => {
    await tx.invitation.updateMany({ where: { email, ...open() }, data: { revokedAt: new Date() } });
    await tx.invitation.create({
      data: { id: newId(), email, role, secretHash: sha256(secret), invitedBy: caller.name, expiresAt },
    });
    await appendAudit(tx, { kind: "invitation.created", actor: caller.actor, data: { email, role } });
  });
  return { url: `${settings().publicUrl}/invite/${secret}` };
}

export async function revokeInvitation(caller: Caller, id: string): Promise<void> {
  authorize(caller, "manageTeam");
  await db.$transaction(async (tx) => {
    const [revoked] = await tx.invitation.updateManyAndReturn({
      where: { id, ...open() },
      data: { revokedAt: new Date() },
    });
    if (!revoked) throw new Problem("gone", "This invitation was accepted or revoked already. Reload the page.");
    await appendAudit(tx, { kind: "invitation.revoked", actor: caller.actor, data: { email: revoked.email } });
  });
}

export function listInvitations(): Promise<OpenInvitation[]> {
  return db.invitation.findMany({ where: open(), omit: { secretHash: true }, orderBy: { id: "desc" } });
}

export function findInvitation(secret: string): Promise<OpenInvitation | null> {
  return db.invitation.findFirst({ where: { secretHash: sha256(secret), ...open() }, omit: { secretHash: true } });
}

export function findInvitationTo(email: string): Promise<OpenInvitation | null> {
  return db.invitation.findFirst({ where: { email: email.toLowerCase(), ...open() }, omit: { secretHash: true } });
}

/** Closes the invitation that this new person came by. */
export async function recordJoining(
  tx: Transaction,
  person: { id: string; name: string; email: string },
): Promise<void> {
  const { id: userId, email } = person;
  const [used] = await tx.invitation.updateManyAndReturn({
    where: { email, ...open() },
    data: { acceptedAt: new Date() },
  });
  const data = { userId, email, role: used?.role, invitedBy: used?.invitedBy };
  await appendAudit(tx, { kind: "user.created", actor: personActor(person), data });
}
