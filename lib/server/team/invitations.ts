import { z } from "zod";
import { sha256 } from "@/lib/domain/common/sha256";
import type { Invitation, Prisma } from "@/lib/generated/prisma/client";
import { appendAudit } from "../audit/append";
import { authorize, type Caller } from "../auth/caller";
import { db, type Transaction } from "../db";
import { newId, newSecret } from "../ids";
import { Problem, parseOrRefuse } from "../problem";
import { settings } from "../settings";
import { emailSchema, personRoleSchema } from "./person";

const LIFETIME_MS = 7 * 24 * 60 * 60_000;
const requestSchema = z.object({ email: emailSchema, role: personRoleSchema });

export type OpenInvitation = Omit<Invitation, "secretHash">;

function open(): Prisma.InvitationWhereInput {
  return { acceptedAt: null, revokedAt: null, expiresAt: { gt: new Date() } };
}

/** A demotion that is under way would miss the new invitation, so one of the two waits. */
async function holdAdmin(tx: Transaction, id: string): Promise<void> {
  const found = await tx.$queryRaw<unknown[]>`
    SELECT id FROM users WHERE id = ${id} AND role = 'admin' AND disabled_at IS NULL FOR SHARE`;
  if (found.length === 0) throw new Problem("forbidden", "You are no longer an admin.");
}

/** Caper sends no mail: the admin passes the link on. A new invitation replaces an earlier one to the same address. */
export async function invite(caller: Caller, request: { email: string; role: string }): Promise<{ url: string }> {
  authorize(caller, "manageTeam");
  const { email, role } = parseOrRefuse(requestSchema, request);
  const member = await db.user.findUnique({ where: { email } });
  if (member) {
    const remedy = member.disabledAt ? "Enable their account" : "Change their role";
    throw new Problem("wrong-state", `${email} is on the team already. ${remedy} instead.`);
  }
  const secret = newSecret();
  const expiresAt = new Date(Date.now() + LIFETIME_MS);
  await db.$transaction(async (tx) => {
    if (caller.userId) await holdAdmin(tx, caller.userId);
    await tx.invitation.updateMany({ where: { email, ...open() }, data: { revokedAt: new Date() } });
    await tx.invitation.create({
      data: {
        id: newId(),
        email,
        role,
        secretHash: sha256(secret),
        invitedBy: caller.name,
        inviterId: caller.userId,
        expiresAt,
      },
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

export function findOpenInvitation(
  key: { id: string } | { email: string } | { secretHash: string },
): Promise<OpenInvitation | null> {
  return db.invitation.findFirst({ where: { ...key, ...open() }, omit: { secretHash: true } });
}

export function findInvitation(secret: string): Promise<OpenInvitation | null> {
  return findOpenInvitation({ secretHash: sha256(secret) });
}

/** Marks as accepted the address's open invitation, or only the one with this id. */
export async function closeInvitationTo(tx: Transaction, email: string, id?: string): Promise<Invitation | undefined> {
  const where = { id, email, ...open() };
  return (await tx.invitation.updateManyAndReturn({ where, data: { acceptedAt: new Date() } }))[0];
}

/** An invitation is worth no more than its maker's right to invite. Returns the invited addresses. */
export async function revokeInvitationsBy(tx: Transaction, inviterId: string): Promise<string[]> {
  const where = { inviterId, ...open() };
  const revoked = await tx.invitation.updateManyAndReturn({ where, data: { revokedAt: new Date() } });
  return revoked.map(({ email }) => email);
}
