import type { PersonRole } from "@/lib/domain/roles";
import type { User } from "@/lib/generated/prisma/client";
import { appendAudit } from "../../audit/append";
import { db } from "../../db";
import { query, sql } from "../../db/sql";
import { newId } from "../../ids";
import type { OidcSettings } from "../../settings";
import { findOpenInvitation } from "../../team/invitations";
import { addPerson } from "../../team/joining";
import { followGroups, shutOut } from "../../team/people";
import { personActor } from "../../team/person";
import type { SignInError } from "../errors";
import { type Identity, roleOf } from "./identity";

export const OIDC_PROVIDER = "oidc";

/** What the browser showed when the sign-in began. Either can stand in for a verified address. */
export interface Proof {
  invitationId?: string;
  /** Of someone who asked to connect their own account. */
  browserSessionId?: string;
}

type Admission = User | SignInError;

function whyNoRole({ groups }: Identity): SignInError {
  return groups === "too_many" ? "too_many_groups" : groups === "unknown" ? "no_groups" : "not_in_group";
}

function connect(person: User, { subject }: Identity, proof: "address" | "session"): Promise<Admission> {
  return db.$transaction(async (tx) => {
    const own = { providerId: OIDC_PROVIDER, userId: person.id };
    if (proof === "address") {
      // An address can be given to someone else, so it proves only a first identity. The lock orders two first ones.
      await query(sql`SELECT id FROM users WHERE id = ${person.id} FOR NO KEY UPDATE`, tx);
      if (await tx.account.findFirst({ where: { ...own, accountId: { not: subject } } })) return "address_taken";
    }
    if (person.disabledAt) return "disabled";
    const data = { ...own, id: newId(), accountId: subject };
    if ((await tx.account.createMany({ data, skipDuplicates: true })).count === 0) return person;
    await appendAudit(tx, { kind: "user.provider_connected", actor: personActor(person), data: { subject, proof } });
    return person;
  });
}

/** The member of the team that this identity is, if any. */
async function recognise(identity: Identity, { browserSessionId, invitationId }: Proof): Promise<Admission | null> {
  const accounts = { some: { providerId: OIDC_PROVIDER, accountId: identity.subject } };
  const known = await db.user.findFirst({ where: { accounts } });
  if (browserSessionId !== undefined) {
    const browserSessions = { some: { id: browserSessionId, expiresAt: { gt: new Date() } } };
    const viewer = await db.user.findFirst({ where: { browserSessions } });
    if (!viewer) return "signed_out";
    return known && known.id !== viewer.id ? "connected_elsewhere" : connect(viewer, identity, "session");
  }
  if (known || !identity.email) return known;
  const member = await db.user.findUnique({ where: { email: identity.email } });
  const found = member && (await connect(member, identity, "address"));
  // The address's new holder is a newcomer, and can join under the address of an invitation.
  return found === "address_taken" && invitationId && (await findOpenInvitation({ id: invitationId })) ? null : found;
}

async function welcome(identity: Identity, proof: Proof, role: PersonRole | undefined): Promise<Admission> {
  const { invitationId } = proof;
  const invitation =
    (invitationId && (await findOpenInvitation({ id: invitationId }))) ||
    (identity.email ? await findOpenInvitation({ email: identity.email }) : null);
  const email = invitation?.email ?? identity.email;
  if (!email) return invitationId ? "invitation_gone" : "unverified";
  const given = role ?? invitation?.role;
  if (!given) return "not_invited";
  const newcomer = { name: identity.name ?? email, email, role: given, roleFromGroups: role !== undefined };
  const wayIn = { providerId: OIDC_PROVIDER, accountId: identity.subject };
  return (await addPerson(newcomer, wayIn, invitation?.id)) ?? "invitation_gone";
}

/** Finds or adds the person whom the provider has signed in, and gives them their groups' role. */
export async function admit({ roleGroups }: OidcSettings, identity: Identity, proof: Proof): Promise<Admission> {
  const role = roleOf(identity, roleGroups);
  const member = await recognise(identity, proof);
  if (member === null) {
    const newcomer = await welcome(identity, proof, role);
    return newcomer === "not_invited" && roleGroups && identity.groups === "too_many" ? "too_many_groups" : newcomer;
  }
  if (typeof member === "string") return member;
  if (member.disabledAt) return "disabled";
  if (role) await followGroups(member.id, role);
  if (role || !roleGroups || !member.roleFromGroups) return member;
  // A missing list may be a mistake in the provider's settings, and a revoked token cannot be had back.
  await shutOut(member, { revokeTokens: Array.isArray(identity.groups) });
  return whyNoRole(identity);
}
