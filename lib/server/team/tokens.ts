import { z } from "zod";
import { sha256 } from "@/lib/domain/common/sha256";
import { can, ROLES, type Role, tokenRolesFor } from "@/lib/domain/roles";
import type { Prisma } from "@/lib/generated/prisma/client";
import { type Actor, appendAudit, CONSOLE } from "../audit/append";
import { authorize, type Caller, callerForToken } from "../auth/caller";
import { db, type Transaction } from "../db";
import { newId, newSecret } from "../ids";
import { Problem, parseOrRefuse } from "../problem";
import { findActivePerson, nameSchema } from "./person";

const requestSchema = z.object({ name: nameSchema, role: z.enum(ROLES, `role must be one of ${ROLES.join(", ")}`) });
const LISTED = { omit: { secretHash: true }, include: { owner: { select: { name: true, email: true } } } } as const;

export type TokenSummary = Prisma.TokenGetPayload<typeof LISTED>;

async function issue(actor: Actor, request: unknown, owner: { id: string; role: Role } | null): Promise<string> {
  const { name, role } = parseOrRefuse(requestSchema, request);
  if (owner && !tokenRolesFor(owner.role).includes(role)) {
    throw new Problem("forbidden", `Someone with the role ${owner.role} cannot own a token with the role ${role}.`);
  }
  const secret = `caper_${newSecret()}`;
  const token = { id: newId(), name, role, ownerId: owner?.id, prefix: secret.slice(0, 12) };
  await db.$transaction(async (tx) => {
    await tx.token.create({ data: { ...token, secretHash: sha256(secret) } });
    await appendAudit(tx, {
      kind: "token.created",
      actor,
      data: { tokenId: token.id, name, role, ownerId: owner?.id },
    });
  });
  return secret;
}

/** On the server's machine. Returns the secret, which is stored only as a hash. Without `email`, nobody owns it. */
export async function createToken(request: { role: Role; name?: string; email?: string }): Promise<string> {
  const { role, name = `${role} token`, email } = request;
  return issue(CONSOLE, { role, name }, email ? await findActivePerson(email) : null);
}

export async function createTokenFor(caller: Caller, request: { name: string; role: string }): Promise<string> {
  authorize(caller, "ownTokens");
  return issue(caller.actor, request, caller.userId ? { id: caller.userId, role: caller.role } : null);
}

export async function isTokenValid(secret: string): Promise<boolean> {
  return (await callerForToken(secret)) !== null;
}

/** An admin, like the server's console, manages every token, and anyone else their own. */
function managedBy(caller: Caller | undefined): Prisma.TokenWhereInput {
  if (!caller || can(caller.role, "manageTeam")) return {};
  authorize(caller, "ownTokens");
  return caller.userId ? { ownerId: caller.userId } : { id: caller.id };
}

export function listTokens(caller?: Caller): Promise<TokenSummary[]> {
  return db.token.findMany({
    ...LISTED,
    where: managedBy(caller),
    orderBy: [{ revokedAt: { sort: "desc", nulls: "first" } }, { id: "desc" }],
  });
}

export async function revokeMatching(
  tx: Transaction,
  actor: Actor,
  where: Prisma.TokenWhereInput,
  reason?: string,
): Promise<void> {
  const revoked = await tx.token.updateManyAndReturn({
    where: { ...where, revokedAt: null },
    data: { revokedAt: new Date() },
  });
  for (const { id: tokenId, name, role, ownerId } of revoked) {
    await appendAudit(tx, { kind: "token.revoked", actor, reason, data: { tokenId, name, role, ownerId } });
  }
}

async function revoke(id: string, caller?: Caller): Promise<void> {
  const token = await db.token.findFirst({ where: { AND: [{ id }, managedBy(caller)] } });
  if (!token) throw new Problem("not-found", "There is no such token. List the tokens to see their ids.");
  await db.$transaction((tx) => revokeMatching(tx, caller?.actor ?? CONSOLE, { id }));
}

/** On the server's machine. */
export function revokeToken(id: string): Promise<void> {
  return revoke(id);
}

export function revokeTokenAs(caller: Caller, id: string): Promise<void> {
  return revoke(id, caller);
}
